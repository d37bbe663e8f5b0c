// Complex arithmetic for the host and kernels alike. The functions also take doubles, so that a method is
// written once for both.
#pragma once

#include <cmath>

#include "runtime/portable.hpp"

namespace headrace {

template <class Real>
struct ComplexOf {
  Real real = 0;
  Real imaginary = 0;

  ComplexOf() = default;
  HEADRACE_HD constexpr ComplexOf(Real re, Real im = 0) : real(re), imaginary(im) {}

  HEADRACE_HD friend bool operator==(ComplexOf a, ComplexOf b) {
    return a.real == b.real && a.imaginary == b.imaginary;
  }
  HEADRACE_HD friend ComplexOf operator-(ComplexOf a) { return {-a.real, -a.imaginary}; }
  HEADRACE_HD friend ComplexOf operator+(ComplexOf a, ComplexOf b) {
    return {a.real + b.real, a.imaginary + b.imaginary};
  }
  HEADRACE_HD friend ComplexOf operator-(ComplexOf a, ComplexOf b) { return a + -b; }
  HEADRACE_HD friend ComplexOf operator*(ComplexOf a, Real b) { return {a.real * b, a.imaginary * b}; }
  HEADRACE_HD friend ComplexOf operator*(ComplexOf a, ComplexOf b) {
    return {a.real * b.real - a.imaginary * b.imaginary, a.real * b.imaginary + a.imaginary * b.real};
  }
  HEADRACE_HD friend ComplexOf operator/(ComplexOf a, Real b) { return {a.real / b, a.imaginary / b}; }
  // Without the square of b, which may be out of range.
  HEADRACE_HD friend ComplexOf operator/(ComplexOf a, ComplexOf b) {
    const Real size = std::hypot(b.real, b.imaginary);
    return a / size * ComplexOf(b.real / size, -b.imaginary / size);
  }
  HEADRACE_HD ComplexOf& operator+=(ComplexOf b) { return *this = *this + b; }
  HEADRACE_HD ComplexOf& operator-=(ComplexOf b) { return *this = *this - b; }
};

using Complex = ComplexOf<double>;

template <class Scalar>
struct ScalarTraits {
  static constexpr bool is_complex = false;
  using Real = Scalar;
  // In double precision.
  using Wide = double;
};
template <class Part>
struct ScalarTraits<ComplexOf<Part>> {
  static constexpr bool is_complex = true;
  using Real = Part;
  using Wide = Complex;
};
template <class Scalar>
using RealOf = typename ScalarTraits<Scalar>::Real;
template <class Scalar>
using WideOf = typename ScalarTraits<Scalar>::Wide;
template <class Scalar>
inline constexpr bool is_complex_scalar = ScalarTraits<Scalar>::is_complex;

// Between precisions.
template <class To, class From>
HEADRACE_HD To scalar_cast(From a) {
  if constexpr (is_complex_scalar<From>) {
    return {static_cast<RealOf<To>>(a.real), static_cast<RealOf<To>>(a.imaginary)};
  } else {
    return static_cast<RealOf<To>>(a);
  }
}

template <class Scalar>
HEADRACE_HD Scalar conjugate(Scalar a) {
  if constexpr (is_complex_scalar<Scalar>) a.imaginary = -a.imaginary;
  return a;
}
template <class Scalar>
HEADRACE_HD Scalar conjugate_if(bool does, Scalar a) {
  return does ? conjugate(a) : a;
}

template <class Scalar>
HEADRACE_HD RealOf<Scalar> real_part(Scalar a) {
  if constexpr (is_complex_scalar<Scalar>) {
    return a.real;
  } else {
    return a;
  }
}

// Within a factor of 1.5 of the magnitude, and far quicker.
template <class Scalar>
HEADRACE_HD RealOf<Scalar> rough_magnitude(Scalar a) {
  if constexpr (is_complex_scalar<Scalar>) {
    return std::fabs(a.real) + std::fabs(a.imaginary);
  } else {
    return std::fabs(a);
  }
}

HEADRACE_HD inline double magnitude_of(double a) { return std::fabs(a); }
HEADRACE_HD inline double magnitude_of(Complex a) { return std::hypot(a.real, a.imaginary); }

HEADRACE_HD inline double squared_magnitude(double a) { return a * a; }
HEADRACE_HD inline double squared_magnitude(Complex a) { return a.real * a.real + a.imaginary * a.imaginary; }

HEADRACE_HD inline bool is_finite_number(double a) { return std::isfinite(a); }
HEADRACE_HD inline bool is_finite_number(Complex a) {
  return std::isfinite(a.real) && std::isfinite(a.imaginary);
}

// Where one number of a multivector is. A complex one has its imaginary part in the next row of the real
// form.
template <class Scalar>
struct Place {
  static constexpr bool is_complex = sizeof(Scalar) > sizeof(double);

  // From a row of such numbers, and row * width + column.
  HEADRACE_HD Place(Count number, Count at, int width)
      : row(is_complex ? 2 * number : number), first(is_complex ? at + number * width : at), step(width) {}

  HEADRACE_HD Scalar read(const double* vector) const {
    if constexpr (is_complex) {
      return {vector[first], vector[first + step]};
    } else {
      return vector[first];
    }
  }

  HEADRACE_HD void write(double* vector, Scalar value) const {
    if constexpr (is_complex) {
      vector[first] = value.real;
      vector[first + step] = value.imaginary;
    } else {
      vector[first] = value;
    }
  }

  // Of the real form.
  Count row;
  Count first;
  int step;
};

}  // namespace headrace
