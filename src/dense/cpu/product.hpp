// The product that a factorisation spends its time in.
#pragma once

#include "dense/cpu/workers.hpp"
#include "dense/packed_columns.hpp"

namespace headrace::dense {

// target -= left D right', on and below the diagonal of some columns. D is block diagonal.
template <class Scalar>
struct Update {
  PackedColumns<Scalar> target;
  Index first_column;
  Index last_column;

  PackedColumns<Scalar> left;
  PackedColumns<Scalar> right;
  // The columns of those two, which come before the target's.
  Index first_pivot;
  Index last_pivot;
  // D's diagonal is that of these columns. Below it are the couplings, which are null or zero outside a 2 x 2
  // block.
  PackedColumns<Scalar> pivots;
  const Scalar* couplings;
  // Whether ' conjugates too. D is then Hermitian, and otherwise symmetric.
  bool conjugates;
  // Takes the target to be zero, without reading it.
  bool overwrites;
};

// The widest vectors that a kernel may use.
enum class Vectors { plain, avx2, avx512 };
Vectors vectors_of_this_cpu();

// Each entry's sum has one order, however many share the work. For real and complex numbers in both
// precisions.
template <class Scalar>
void subtract_product(const Update<Scalar>& update, Workers workers, Vectors vectors = vectors_of_this_cpu());

}  // namespace headrace::dense
