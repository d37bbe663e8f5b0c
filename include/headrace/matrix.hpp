// A sparse matrix on a device, and its product with a vector.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "headrace/context.hpp"
#include "headrace/csr.hpp"

namespace headrace {

struct MatrixData;

// How a matrix is stored. None of them changes a value; docs/architecture.md describes each.
enum class Layout { automatic, csr, ellr_t, packed };

// "auto", "csr", "ellr-t" or "packed".
std::string_view to_string(Layout layout);

struct MatrixOptions {
  Layout layout = Layout::automatic;
};

// Copies share one matrix, which one thread at a time may use.
class Matrix {
 public:
  // Checks the arrays and converts them on the device; the view is not kept. Throws InputError for malformed
  // arrays, for a value that is not finite, and for a layout that does not suit the matrix.
  Matrix(const Context& context, const CsrView& csr, const MatrixOptions& options = {});

  // Replaces the values, for every copy of this Matrix and every Solver made from one. They are in host or
  // device memory, in the order of the view's, explicit zeros and duplicates included. Where it throws, as
  // for a value that is not finite, the old values stay.
  void update_values(std::span<const double> values);

  // y = A x. Each may be in host or device memory, and they may be the same. Where y is on a GPU, the work is
  // only queued on the context's stream.
  void multiply(std::span<const double> x, std::span<double> y) const;

  const Context& context() const;
  std::int64_t rows() const;
  std::int64_t columns() const;
  // The entries given, with duplicates counted once.
  std::int64_t nonzeros() const;

  // Never `automatic`.
  Layout layout() const;
  // For people, such as "7 diagonals, 4 of them stored".
  std::string layout_detail() const;
  // What one product reads of the matrix.
  std::size_t stored_bytes() const;

  // What construction, or the last update, spent on bringing the arrays to the device, and on everything
  // after that.
  double upload_seconds() const;
  double setup_seconds() const;

 private:
  friend const MatrixData& data_of(const Matrix& matrix);
  std::shared_ptr<MatrixData> data_;
};

}  // namespace headrace
