// Counted repeats are what makes a DFA explode. Loosening them gives a superset with a small DFA.
#pragma once

#include "match/program.hpp"
#include "match/syntax/regex.hpp"

namespace headrace::match {

struct Relaxation {
  // A repeat with more optional copies than this loses its upper bound.
  int most_optional;
  // One with more required copies has only these, and no upper bound.
  int most_required;

  int least_of(const Regex& repeat) const { return smaller(repeat.least, most_required); }
  int most_of(const Regex& repeat) const {
    return repeat.least > most_required || repeat.most - repeat.least > most_optional ? unbounded
                                                                                      : repeat.most;
  }
};

// What a relaxation does to a pattern.
struct Looseness {
  // No string of up to this many bytes matches only because of it. `any_span` if it changes nothing.
  Count sure_span;
  // How many bounds it moves.
  Count changes;
};

Looseness looseness_of(const Regex& regex, const Relaxation& relaxation);

}  // namespace headrace::match
