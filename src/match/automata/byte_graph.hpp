// The byte sequences of one character out of a set, as a small graph whose common tails are shared.
#pragma once

#include <vector>

#include "match/automata/byte_classes.hpp"
#include "match/syntax/regex.hpp"

namespace headrace::match {

struct ByteGraph {
  struct Step {
    ByteSet bytes;
    // None where the character ends.
    std::vector<int> next;
  };
  std::vector<Step> steps;
  std::vector<int> first;
};

// For the kinds `bytes` and `runes`.
ByteGraph byte_graph_of(const Regex& character);

}  // namespace headrace::match
