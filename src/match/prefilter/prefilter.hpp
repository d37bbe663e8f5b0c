// Decides how each rule is woken: by its rarest literal, or by a union DFA where it has none.
#pragma once

#include <span>

#include "match/automata/dfa.hpp"
#include "match/prefilter/literals.hpp"

namespace headrace::match {

struct FilteredRule {
  Index rule;
  const RequiredLiterals* literals;
  const Dfa* dfa;
};

void add_filters(Program& program, std::span<const FilteredRule> rules, Budget& budget, int threads);

}  // namespace headrace::match
