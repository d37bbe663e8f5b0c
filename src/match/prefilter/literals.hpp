// The literals that any match of a pattern must hold, in ASCII's lower case.
#pragma once

#include <string>
#include <vector>

#include "match/syntax/regex.hpp"
#include "runtime/portable.hpp"

namespace headrace::match {

// A match holds at least one of these. They are sorted, and none holds another.
using Literals = std::vector<std::string>;

struct Condition {
  Literals literals;
  // One of them ends within so many bytes of the match's start, which may be `endless`.
  Count lead = endless;
};

struct RequiredLiterals {
  // Each is met by every match. The rarest comes first, and none is so common as to be useless.
  std::vector<Condition> conditions;
  // The Kelvin sign and the long s are cases of k and s. Spelling them out would double the literals for each
  // such letter, so a record that holds either is exempt from the conditions of a rule that allows them.
  bool allows_odd_cases = false;

  // With their share of the filter's tables, but for its states.
  Count bytes() const;
};

inline constexpr Rune odd_cases[] = {0x17F, 0x212A};

// Classes and choices are multiplied out into about `allowance` strings at most.
RequiredLiterals required_literals(const Regex& regex, Count allowance);

// A guess at the chance that text has this literal at a given place.
double frequency_of(const std::string& literal);

constexpr char lower_case(int byte) {
  return static_cast<char>(byte >= 'A' && byte <= 'Z' ? byte | 0x20 : byte);
}

}  // namespace headrace::match
