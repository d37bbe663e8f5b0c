// ELLR-T (Vázquez, Ortega, Fernández and Garzón): every row padded to the longest, stored column by column,
// with the rows' lengths kept so that no padding is read. T threads share a row, and take its entries in
// turn.
#pragma once

#include <cstddef>
#include <memory>
#include <optional>

#include "sparse/operator.hpp"

namespace headrace {

struct EllrtView {
  Index rows;
  // T, a power of two up to a warp.
  int threads_per_row;
  int block_threads;
  // From one step of all threads to the next: T times the rows, rounded up to whole warps.
  Count stride;
  Count entries;
  const Index* lengths;
  const Index* indices;
  const double* values;

  // Where a row's k-th entry is.
  HEADRACE_HD Count position(Count row, Index k) const {
    return k / threads_per_row * stride + row * threads_per_row + k % threads_per_row;
  }
};

// Throws InputError where the padding would be absurd.
std::unique_ptr<StoredMatrix> build_ellrt(Device& device, const CsrArrays& csr, Count longest_row);

// With the padding; nothing where build_ellrt would refuse.
std::optional<std::size_t> ellrt_bytes(const Device& device, const CsrArrays& csr, Count longest_row);

}  // namespace headrace
