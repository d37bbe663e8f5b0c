// A whole matrix as the direct solver takes it: in the user's order, with a complex entry as one.
#pragma once

#include "runtime/complex.hpp"
#include "sparse/algebra.hpp"

namespace headrace::direct {

struct SquareMatrix {
  BlockPattern pattern;
  // Two for each entry of a complex one.
  Buffer<double> values;
  bool is_complex = false;

  Index rows() const { return pattern.rows; }
  CsrArrays arrays() const { return arrays_of(pattern, pattern.rows); }
  void move_to(Device& device);
};

SquareMatrix from_real_form(Device& device, BlockMatrix csr, bool is_complex);

// The magnitudes of a matrix's values, roughly.
struct Magnitudes {
  explicit Magnitudes(const SquareMatrix& a) : values(a.values.data()), is_complex(a.is_complex) {}

  HEADRACE_HD double operator[](Count entry) const {
    return is_complex ? larger(std::fabs(values[2 * entry]), std::fabs(values[2 * entry + 1]))
                      : std::fabs(values[entry]);
  }

  const double* values;
  bool is_complex;
};

bool has_symmetric_pattern(Device& device, const CsrArrays& a);

// A pattern that is symmetric, and covers that of `a` with its row `rows[i]` in place i. `columns` is the
// transpose's. Both lists may be null. Each row also takes the columns of its partner, and the other way
// round, so that the two stay together.
BlockPattern symmetric_pattern(Device& device, const CsrArrays& a, const CsrArrays& columns,
                               const Index* rows, const Index* partners);

}  // namespace headrace::direct
