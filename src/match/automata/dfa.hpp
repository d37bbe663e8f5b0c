// A rule's DFA, by the subset construction and Hopcroft's minimisation.
#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "match/automata/nfa.hpp"

namespace headrace::match {

// Laid out as `Rule` describes.
struct Dfa {
  ByteClasses classes;
  std::vector<std::uint16_t> next;
  std::uint16_t start = dead_state;
  // With no match under way, by the Side of the last byte. Unless they are dead, they follow `matched_state`.
  std::array<std::uint16_t, 4> idle{};
  // Whether states past the limit were taken as matches, which makes it a superset.
  bool is_cut = false;

  int columns() const { return classes.count + 1; }
  int states() const { return static_cast<int>(next.size() / columns()); }
};

enum class AtLimit { give_up, cut };

// Where it gives up, the result is cut and its table is of no use.
Dfa determinize(const BuiltNfa& nfa, Count most_states, Count most_bytes, AtLimit at_limit);

// Keeps the moment of a match, so no other state merges with `matched_state`. Nor does one with a match under
// way merge with an idle one.
Dfa minimize(const Dfa& dfa);

}  // namespace headrace::match
