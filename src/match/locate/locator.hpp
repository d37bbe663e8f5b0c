// Finds one rule's matches in one record, from left to right, on either device.
#pragma once

#include "match/locate/backtracker.hpp"
#include "match/locate/pike.hpp"
#include "match/walk/dfa_walk.hpp"

namespace headrace::match {

class Locator {
 public:
  // With the searches' `most_words` of scratch memory it never gives up.
  HEADRACE_HD Locator(const ProgramView& program, const SearchesView& searches, Index rule, Bytes record,
                      Count* scratch, Count words)
      : program_(program),
        rule_(program.rules[rule]),
        subject_(searches, searches.rules[rule], record),
        is_utf8_(searches.is_utf8),
        scratch_(scratch),
        words_(words),
        effort_(subject_.search.may_backtrack && record.size() < endless
                    ? least_effort + effort_per_byte * record.size()
                    : 0) {}

  // Of the last match: the whole, and each group.
  HEADRACE_HD Index span_count() const { return subject_.search.slots / 2; }
  HEADRACE_HD Span span(Count group) const { return {scratch_[2 * group], scratch_[2 * group + 1]}; }

  // As in RE2, an empty match that touches the one before it does not count.
  HEADRACE_HD Sought next() {
    const Count last_end = end_;
    for (Count from = larger<Count>(last_end, 0); from <= subject_.record.size();) {
      if (const Sought sought = seek(from); sought != Sought::found) return sought;
      end_ = scratch_[1];
      if (end_ != last_end) return Sought::found;
      from += length_of_rune(from);
    }
    return Sought::absent;
  }

 private:
  static constexpr Count least_effort = 1 << 16;
  static constexpr Count effort_per_byte = 128;
  // A match is known to be there, and is as soon found in a record of this length as the DFA could point to
  // it.
  static constexpr Count short_record = 256;

  HEADRACE_HD Count length_of_rune(Count at) const {
    if (!is_utf8_ || at == subject_.record.size()) return 1;
    const unsigned lead = subject_.record.begin[at];
    const int length = lead < 0xC2 || lead > 0xF4 ? 1 : lead < 0xE0 ? 2 : lead < 0xF0 ? 3 : 4;
    for (int i = 1; i < length; ++i) {
      if (!subject_.is_within_rune(at + i)) return 1;
    }
    return length;
  }

  HEADRACE_HD Sought seek(Count from) {
    const Count size = subject_.record.size();
    for (Span starts = {from, from - 1}; starts.end < size;) {
      starts = from == 0 && size <= short_record ? Span{0, size} : possible_starts(starts.end + 1);
      if (starts.begin == no_place) break;
      if (effort_ > 0 && subject_.search.slots < words_) {
        Backtracker backtracker(subject_, scratch_, words_, effort_);
        const Sought sought = backtracker.seek(starts.begin, starts.end);
        effort_ = sought == Sought::given_up ? 0 : backtracker.effort_left();
        if (sought == Sought::found) return sought;
        if (sought == Sought::absent) continue;
      }
      if (subject_.search.slots + subject_.search.thread_words() > words_) return Sought::given_up;
      return Pike(subject_, scratch_).seek(starts.begin) ? Sought::found : Sought::absent;
    }
    return Sought::absent;
  }

  // The first and the last of the places around the DFA's next match. No match starts between `from` and
  // those.
  HEADRACE_HD Span possible_starts(Count from) const {
    const Bytes record = subject_.record;
    Bytes rest = {record.begin + from, record.end};
    DfaWalk dfa(program_, rule_, rule_.start(record.side_before(rest.begin)));
    while (rest.size() > 0 && !dfa.is_settled()) dfa.take(Stride(rest));
    if (dfa.verdict() == Verdict::no) return {no_place, no_place};
    const Search& search = subject_.search;
    const Count last = rest.begin - record.begin;
    Count first = last - dfa.busy_bytes();
    const Count least = search.longest_front == endless ? from : larger(from, first - search.longest_front);
    while (first > least && search.front_bytes.has(record.begin[first - 1])) --first;
    return {first, last};
  }

  const ProgramView& program_;
  const Rule& rule_;
  Subject subject_;
  bool is_utf8_;
  Count* scratch_;
  Count words_;
  // What backtracking may still take.
  Count effort_;
  Count end_ = no_place;
};

HEADRACE_HD inline bool is_ascii(Bytes record) {
  unsigned all = 0;
  for_each_byte(record, [&](unsigned byte) { all |= byte; });
  return all < 0x80;
}

}  // namespace headrace::match
