// Sorts a square pattern's rows into colours, such that no entry joins two of one colour. Every device finds
// the same.
#pragma once

#include <vector>

#include "sparse/device_csr.hpp"

namespace headrace {

struct Colouring {
  // Where each colour starts in the order, and then the count of rows.
  std::vector<Index> firsts;
  Buffer<Index> order;
  // Of each row in that.
  Buffer<Index> places;
};

// A dense part would take a colour for each row. What is left after a few dozen shares the last, joined or
// not.
Colouring colour_rows(Device& device, const CsrArrays& pattern);

}  // namespace headrace
