// A matrix in figures.
#pragma once

#include <cstdint>
#include <optional>

#include "headrace/context.hpp"
#include "headrace/csr.hpp"

namespace headrace {

struct MatrixSummary {
  std::int64_t rows = 0;
  std::int64_t columns = 0;
  // With duplicates summed and zeros left out.
  std::int64_t nonzeros = 0;
  bool is_complex = false;
  // The sum's real and imaginary parts.
  double sum = 0;
  double imaginary_sum = 0;
  double frobenius_norm = 0;
  // Whether no value is NaN or infinite.
  bool finite = true;
  // Whether it equals its transpose, and its conjugate transpose: exactly, not to within rounding.
  bool symmetric = false;
  bool hermitian = false;

  // In stored entries.
  std::int64_t shortest_row = 0;
  std::int64_t longest_row = 0;
  // The largest |row - column| of a non-zero.
  std::int64_t bandwidth = 0;

  // Matrix::stored_bytes() of each layout. ELLR-T has none where it would refuse the matrix.
  std::int64_t csr_bytes = 0;
  std::optional<std::int64_t> ellr_t_bytes;
  std::int64_t packed_bytes = 0;
};

// Unlike Matrix, this takes values that are not finite.
MatrixSummary summarize(const Context& context, const CsrView& csr);

}  // namespace headrace
