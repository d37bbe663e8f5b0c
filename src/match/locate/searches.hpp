// The programs that find where a rule matches, and its groups. Unlike the automata they keep the order in
// which a pattern prefers its choices. They are made from the patterns when a matcher needs them, and never
// saved.
#pragma once

#include "match/rule_set_data.hpp"
#include "match/syntax/regex.hpp"

namespace headrace::match {

struct ByteBits {
  Word words[4] = {};

  void add(unsigned byte) { words[byte / word_bits] |= Word{1} << byte % word_bits; }
  HEADRACE_HD bool has(unsigned byte) const { return (words[byte / word_bits] >> byte % word_bits & 1) != 0; }
};

struct Step {
  enum class Op : std::uint8_t {
    take,    // a character of the class `operand`
    fork,    // to `next`, or failing that to `operand`
    branch,  // by the next byte, to a step in the row `operand` of `branches`; at the record's end to `next`
    fail,
    save,   // the place, in the slot `operand`
    check,  // that the surroundings are among `operand`
    run,    // `next` starts a repeat of one class, which `least` to `most` characters also lead past, to
            // `operand`
    after_no_word,
    before_no_word,
    match
  };

  Op op;
  // Of a run.
  bool is_lazy = false;
  bool takes_runes = false;
  Index next = 0;
  Index operand = 0;
  Index least = 0;
  Index most = 0;
  Index run_class = 0;
  // In `byte_sets`: the bytes with which the search can go on past it.
  Index followers = 0;
};

// A class is a row of 256 entries in `classes`, for a character's first byte.
struct ClassEntry {
  static constexpr unsigned refused = 0;
  // A higher entry is the row of the next byte, counted from the class's first row as 1.
  static constexpr unsigned complete = 1;
};

struct Search {
  Count steps = 0;
  Index step_count = 0;
  Index entry = 0;
  // Two for the match, and for each group.
  Index slots = 2;
  // That can be under way at one place.
  Index most_threads = 0;
  // A match may have up to so many of these bytes in front of the one that its DFA finds.
  Count longest_front = endless;
  ByteBits front_bytes;
  // A loop whose body can match nothing would never end without a memory of where it has been.
  bool may_backtrack = true;
  // The bytes at which a match can start, other than at the record's beginning.
  ByteBits first_bytes;

  // In which its threads can run side by side.
  HEADRACE_HD Count thread_words() const {
    return Count{slots} + 3 * Count{step_count} + 2 * Count{most_threads} * (slots + 1);
  }
};

template <template <class> class Array>
struct SearchesOf {
  Array<Search> rules;
  Array<Step> steps;
  Array<std::uint16_t> classes;
  // Rows of 256 steps.
  Array<Index> branches;
  Array<ByteBits> byte_sets;
};

template <class Visit, class... Sets>
void for_each_search_array(const Visit& visit, Sets&... sets) {
  visit(sets.rules...);
  visit(sets.steps...);
  visit(sets.classes...);
  visit(sets.branches...);
  visit(sets.byte_sets...);
}

struct SearchesView : SearchesOf<ArrayStart> {
  bool is_utf8 = false;
};

// Of scratch memory. That is room to backtrack through most rules.
inline constexpr Count usual_search_words = 256;

// With whole words in UTF-8, the first class is that of a word's characters.
struct Searches : SearchesOf<OwnedArray> {
  bool is_utf8 = false;
  // Of scratch memory, for any rule.
  Count most_words = usual_search_words;

  SearchesView view() const {
    return {{rules.data(), steps.data(), classes.data(), branches.data(), byte_sets.data()}, is_utf8};
  }
  Count bytes() const {
    Count bytes = 0;
    for_each_search_array([&](const auto& array) { bytes += array.size() * sizeof array[0]; }, *this);
    return bytes;
  }
};

// Throws InputError where they need more than `memory`, which is 0 for the default.
Searches compile_searches(const RuleSetData& rules, Count memory);

// With its groups.
ParsedPattern parse_compiled(const RuleSource& source, Index rule);

}  // namespace headrace::match
