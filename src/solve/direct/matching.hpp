// The order of the rows that gives the diagonal its largest product, after Duff and Koster. It runs on one
// thread of the host.
#pragma once

#include "solve/direct/scaling.hpp"

namespace headrace::direct {

struct Matching {
  // For each column. The rows that a structurally singular matrix leaves over take the columns that are left.
  std::vector<Index> rows;
  // Binary logarithms of scales that bring the matched entries to 1, and no other above it.
  std::vector<double> row_exponents;
  std::vector<double> column_exponents;
};

Matching match_rows(const SquareMatrix& a);

// Nothing where they would leave the range of double precision. For a symmetric matrix, both are their mean.
std::optional<Scales> scales_of(Device& device, const Matching& matching, bool is_symmetric);

// For a symmetric matrix: each row's partner in a 2 x 2 pivot, or itself (Duff and Pralet).
std::vector<Index> pair_rows(const Matching& matching);

}  // namespace headrace::direct
