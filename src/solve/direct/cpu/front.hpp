// One front on the CPU.
#pragma once

#include "dense/packed_columns.hpp"
#include "solve/direct/factors.hpp"

namespace headrace::direct {

// Its rows are its candidates for pivots, and then its boundary. The candidates are its own pivots and those
// that its children delayed. It eliminates some, which end up first, and delays the rest in turn.
template <class Scalar>
struct Front {
  Index size = 0;
  Index candidates = 0;
  Index eliminated = 0;
  // The candidates' columns from the diagonal down, and their rows from the diagonal on. Only LU has those
  // apart, and its diagonal is with the columns. L, D and U take their place.
  Scalar* lower = nullptr;
  Scalar* upper = nullptr;
  // D's entries below its diagonal; null unless it may have any.
  Scalar* couplings = nullptr;
  // The candidates' numbers. Only LU has two lists.
  Index* rows = nullptr;
  Index* columns = nullptr;

  Index delayed() const { return candidates - eliminated; }
  bool is_symmetric() const { return upper == lower; }
  int halves() const { return is_symmetric() ? 1 : 2; }
  dense::PackedColumns<Scalar> half(int which) const { return {which == 0 ? lower : upper, size}; }
  bool opens_pair(Index pivot) const { return couplings != nullptr && !(couplings[pivot] == Scalar(0)); }
};

// What is left of the boundary's rows and columns, in the same two halves.
template <class Scalar>
dense::PackedColumns<Scalar> contribution_half(const Front<Scalar>& front, Scalar* contribution, int which) {
  const Index boundary = front.size - front.candidates;
  return {contribution + which * dense::packed_size(boundary, boundary), front.size, front.candidates};
}

}  // namespace headrace::direct
