// The automata of one rule: its exact DFA where that is small, or else a looser DFA and the exact NFA.
#pragma once

#include <optional>

#include "match/automata/dfa.hpp"

namespace headrace::match {

struct RuleAutomata {
  Dfa dfa;
  // As in `Rule`.
  Count sure_span = any_span;
  std::optional<BuiltNfa> nfa;

  Count bytes() const {
    return sizeof *this + dfa.next.size() * sizeof dfa.next[0] + (nfa ? nfa->bytes() : 0);
  }
};

RuleAutomata build_automata(const Regex& regex, const Budget& budget, Room room);

}  // namespace headrace::match
