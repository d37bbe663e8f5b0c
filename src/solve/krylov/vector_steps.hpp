// The general vector steps, on multivectors of real or complex numbers. They only queue their work, read
// their scalars from device memory, and leave a column alone once its flag is set.
//
// Inner products weigh each row by 1 / D^2, so that no row's units hide the others.
#pragma once

#include <initializer_list>

#include "runtime/complex.hpp"
#include "solve/stop_rule.hpp"
#include "solve/system.hpp"

namespace headrace {

// One column's sums in device memory, from steps that each wrote a set of them.
struct ColumnSums {
  // An inner product, the squares of two norms, and the first's imaginary part.
  static constexpr int set_size = 4;
  const double* first;
  int width;

  HEADRACE_HD double at(int n, int set = 0) const { return first[(set * set_size + n) * width]; }
  HEADRACE_HD ResidualNorms squares(int set = 0) const { return {at(1, set), at(2, set)}; }

  template <class Scalar = double>
  HEADRACE_HD Scalar inner(int set = 0) const {
    if constexpr (Place<Scalar>::is_complex) {
      return {at(0, set), at(3, set)};
    } else {
      return at(0, set);
    }
  }
};

// Something of which each column has its own, `stride` bytes after the one before.
template <class T>
HEADRACE_HD const T& of_column(const T* first, std::size_t stride, int column) {
  return *reinterpret_cast<const T*>(reinterpret_cast<const char*>(first) + column * stride);
}

// Where the columns' own values are in device memory.
struct ColumnValues {
  // Null for ones.
  const NormWeights* weights = nullptr;
  std::size_t weight_stride = 0;
  std::size_t factor_stride = 0;
};

template <class Scalar>
class VectorSteps {
 public:
  static constexpr int max_terms = 3;

  struct Term {
    const double* vector = nullptr;
    // The first column's, in device memory; null for 1.
    const Scalar* factor = nullptr;
    double sign = 1;
    // In place of the factor, a set of sums whose inner product it is.
    const double* inner_product = nullptr;
  };

  // `skip` has a flag for each column, or is null.
  explicit VectorSteps(const System& system, int width = 1, const int* skip = nullptr, ColumnValues own = {})
      : system_(system), width_(width), skip_(skip), own_(own) {}

  // y = the sum of the terms, which may include y. Where given, the set `sums` gets y's norms, and the inner
  // product of `other` with it.
  void combine(double* y, std::initializer_list<Term> terms, double* sums = nullptr,
               const double* other = nullptr) const;
  void measure(const double* y, double* sums, const double* other = nullptr) const {
    combine(nullptr, {{y}}, sums, other);
  }
  // The set `sums` gets the sum of x[i] y[i], with neither weights nor conjugation, for its inner product.
  void bilinear_form(const double* x, const double* y, double* sums) const;

  // y = A x, and y = M^-1 x. Where given, `dot` gets the real part of the plain product of x with y.
  void multiply(const double* x, double* y, double* dot = nullptr) const { apply(system_.matrix, x, y, dot); }
  void precondition(const double* x, double* y, double* dot = nullptr) const;

  // Runs whatever the flags.
  VectorSteps unconditional() const { return VectorSteps(system_, width_, nullptr, own_); }

 private:
  void apply(const LinearOperator& map, const double* x, double* y, double* dot) const;
  Extent extent() const { return {system_.rows / (Place<Scalar>::is_complex ? 2 : 1), width_}; }

  const System& system_;
  int width_;
  const int* skip_;
  ColumnValues own_;
};

}  // namespace headrace
