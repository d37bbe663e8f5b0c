// A compiled rule set: flat arrays that go as they are to a GPU or into a file. A change to any of these
// types, or to their meaning, needs a new `program_version`.
#pragma once

#include <cstdint>
#include <limits>

#include "headrace/host_array.hpp"
#include "match/surroundings.hpp"

namespace headrace::match {

inline constexpr std::uint32_t program_version = 3;

using Word = std::uint64_t;
inline constexpr int word_bits = 64;

// Every rule's DFA has these two states, and never leaves them.
inline constexpr unsigned dead_state = 0;
inline constexpr unsigned matched_state = 1;

inline constexpr Count any_span = std::numeric_limits<Count>::max();

// A DFA that accepts what the rule does, or a superset. It enters `matched_state` on the byte after a match,
// which is the first moment that $ and \b are known.
struct Rule {
  Count table = 0;    // in `narrow`: a row for each state, whose last column is the end of the record
  Count classes = 0;  // in `byte_classes`: the column of each byte
  // A match that the DFA finds within this many bytes is real. Otherwise the NFA decides.
  Count sure_span = any_span;
  Index nfa = -1;
  Index columns = 0;
  Index states = 0;
  // So many states after `matched_state` have no match under way.
  Index idle_states = 0;
  // Where a search starts, by the Side that lies before it.
  std::uint16_t starts[4] = {};

  HEADRACE_HD unsigned start(Side before = Side::edge) const { return starts[static_cast<int>(before)]; }
};

// Takes the positions of `from` that are active, to those of `to`. Where `to` is 0, each goes to the position
// `turn` bits further round the word instead.
struct Move {
  Word from;
  Word to;
  Index word;  // that they arrive in
  Surroundings surroundings;
  std::uint16_t turn;
};

// Position 0 is the match. One further word, after the positions', stands for the start of a match.
struct Nfa {
  Count classes;  // in `byte_classes`
  // In `masks`: for each class and then the end of the record, the positions that take it, in words + 1.
  Count masks;
  Count first_moves;  // in `first_moves`: where each word's moves start in `moves`, in words + 2
  Index words;
  Index columns;
};

// What a record is known to hold, with a bit shared by several literals.
struct Signature {
  Word low = 0;
  Word high = 0;

  HEADRACE_HD void operator|=(const Signature& other) {
    low |= other.low;
    high |= other.high;
  }
  HEADRACE_HD bool has(const Signature& other) const {
    return ((other.low & ~low) | (other.high & ~high)) == 0;
  }
  HEADRACE_HD static constexpr Signature full() { return {~Word{0}, ~Word{0}}; }
};

// The rule is worth running, provided that the record's signature has these bits.
struct Trigger {
  // Leads that say nothing of where a match starts, and nothing of where it lies at all.
  static constexpr Index any_lead = std::numeric_limits<Index>::max();
  static constexpr Index whole_record = -1;

  Signature needs;
  Index rule = 0;
  // Every match has a trigger that ends within so many bytes of its start.
  Index lead = whole_record;
};

// What a filter's state tells. Finding 0 is nothing.
struct Finding {
  Signature signature;
  Index first_trigger = 0;
  Index last_trigger = 0;
  // A lower finding whose triggers also fire, as those of a literal's suffix do.
  Count also = 0;

  HEADRACE_HD bool has_triggers() const { return ((last_trigger - first_trigger) | also) != 0; }
};

// An automaton that reads every record. A state is the offset of its row, and a row has the next state for
// each class, then its finding, then its finding at the end of the record.
struct Filter {
  Count table;    // in `wide`
  Count classes;  // in `byte_classes`
  std::uint32_t class_count;
  std::uint32_t entries;
  std::uint32_t start;
  // States are in the order of these two.
  std::uint32_t first_with_finding;
  std::uint32_t first_with_trigger;
  // A state depends on no more bytes than these. 0 where there is no such bound.
  Index reach;
};

// A user's DFA, with its accepting states numbered last.
struct RawTable {
  Count table;  // in `narrow` or `wide`, as its states fit
  Count states;
  Index start;
  Index first_accepting;

  HEADRACE_HD bool is_wide() const { return states > 1 << 16; }
  HEADRACE_HD bool accepts(Count state) const { return state >= first_accepting; }
  Count bytes() const { return states * 256 * (is_wide() ? 4 : 2); }
};

template <template <class> class Array>
struct ProgramOf {
  Array<Rule> rules;
  Array<RawTable> raw_tables;
  Array<std::uint8_t> byte_classes;
  Array<std::uint16_t> narrow;
  Array<std::uint32_t> wide;

  Array<Nfa> nfas;
  Array<Word> masks;
  Array<Count> first_moves;
  Array<Move> moves;

  Array<Filter> filters;
  Array<Finding> findings;
  Array<Trigger> triggers;
  // Those that no filter of bounded reach triggers.
  Array<Index> rules_without_literals;
};

// Calls visit with the same array of each program, for every array.
template <class Visit, class... Programs>
void for_each_array(const Visit& visit, Programs&... programs) {
  visit(programs.rules...);
  visit(programs.raw_tables...);
  visit(programs.byte_classes...);
  visit(programs.narrow...);
  visit(programs.wide...);
  visit(programs.nfas...);
  visit(programs.masks...);
  visit(programs.first_moves...);
  visit(programs.moves...);
  visit(programs.filters...);
  visit(programs.findings...);
  visit(programs.triggers...);
  visit(programs.rules_without_literals...);
}

template <class T>
using OwnedArray = HostArray<T>;
template <class T>
using ArrayStart = const T*;

using Program = ProgramOf<OwnedArray>;

// For loops on either device.
struct ProgramView : ProgramOf<ArrayStart> {
  Index filter_count = 0;
};

inline ProgramView view_of(const Program& program) {
  ProgramView view;
  for_each_array([](auto& start, const auto& array) { start = array.data(); }, view, program);
  view.filter_count = static_cast<Index>(program.filters.size());
  return view;
}

inline Count bytes_of(const Program& program) {
  Count bytes = 0;
  for_each_array([&](const auto& array) { bytes += array.size() * sizeof array[0]; }, program);
  return bytes;
}

// Returns where the items start.
template <class T, class Items>
Count append(HostArray<T>& array, const Items& items) {
  const Count start = std::ssize(array);
  array.insert(array.end(), std::begin(items), std::end(items));
  return start;
}

}  // namespace headrace::match
