// What the steps of a search can ask of a record.
#pragma once

#include "match/locate/searches.hpp"
#include "match/walk/stride.hpp"

namespace headrace::match {

inline constexpr Count no_place = -1;

class Subject {
 public:
  HEADRACE_HD Subject(const SearchesView& searches, const Search& own, Bytes text)
      : search(own), record(text), steps_(searches.steps + own.steps), searches_(searches) {}

  const Search& search;
  Bytes record;

  HEADRACE_HD const Step& step(Count number) const { return steps_[number]; }
  HEADRACE_HD bool is_within_rune(Count at) const {
    return at < record.size() && (record.begin[at] & 0xC0) == 0x80;
  }

  // Of the character there, or 0 where it is not of that class.
  HEADRACE_HD int length_at(Count at, Index class_row) const {
    const std::uint16_t* rows = searches_.classes + Count{256} * class_row;
    unsigned entry = ClassEntry::complete;
    for (int length = 0; at + length < record.size();) {
      entry = rows[256 * (entry - ClassEntry::complete) + record.begin[at + length++]];
      if (entry <= ClassEntry::complete) return entry == ClassEntry::refused ? 0 : length;
    }
    return 0;
  }

  HEADRACE_HD Index branch_at(const Step& step, Count at) const {
    return at < record.size() ? searches_.branches[Count{256} * step.operand + record.begin[at]] : step.next;
  }
  HEADRACE_HD bool may_follow(const Step& run, Count at) const {
    return at == record.size() || searches_.byte_sets[run.followers].has(record.begin[at]);
  }

  // For a step that only looks around.
  HEADRACE_HD bool passes(const Step& step, Count at) const {
    if (step.op == Step::Op::fail) return false;
    if (step.op == Step::Op::check) {
      const Side after = at < record.size() ? side_of(record.begin[at]) : Side::edge;
      return (step.operand & between(record.side_before(record.begin + at), after)) != 0;
    }
    if (is_within_rune(at) && rune_start(at) + length_at(rune_start(at), 0) > at) return false;
    if (step.op == Step::Op::before_no_word) return length_at(at, 0) == 0;
    return at == 0 || rune_start(at - 1) + length_at(rune_start(at - 1), 0) != at;
  }

  // The first place from there on, the end included, at which a match may start; or one past `last`.
  HEADRACE_HD Count next_start(Count at, Count last = any_span) const {
    while (at > 0 && at <= last && at < record.size() && !search.first_bytes.has(record.begin[at])) ++at;
    return at;
  }

  // Of the character of UTF-8 that has this byte.
  HEADRACE_HD Count rune_start(Count at) const {
    for (int back = 0; back < 3 && at > 0 && is_within_rune(at); ++back) --at;
    return at;
  }

 private:
  const Step* steps_;
  const SearchesView& searches_;
};

}  // namespace headrace::match
