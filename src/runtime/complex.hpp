// Complex arithmetic for the host and kernels alike. The functions also take doubles, so that a method is
// written once for both.
#pragma once

#include <cmath>

#include "runtime/portable.hpp"

namespace headrace {

struct Complex {
  double real = 0;
  double imaginary = 0;

  Complex() = default;
  HEADRACE_HD constexpr Complex(double re, double im = 0) : real(re), imaginary(im) {}

  HEADRACE_HD friend bool operator==(Complex a, Complex b) {
    return a.real == b.real && a.imaginary == b.imaginary;
  }
  HEADRACE_HD friend Complex operator-(Complex a) { return {-a.real, -a.imaginary}; }
  HEADRACE_HD friend Complex operator+(Complex a, Complex b) {
    return {a.real + b.real, a.imaginary + b.imaginary};
  }
  HEADRACE_HD friend Complex operator-(Complex a, Complex b) { return a + -b; }
  HEADRACE_HD friend Complex operator*(Complex a, double b) { return {a.real * b, a.imaginary * b}; }
  HEADRACE_HD friend Complex operator*(Complex a, Complex b) {
    return {a.real * b.real - a.imaginary * b.imaginary, a.real * b.imaginary + a.imaginary * b.real};
  }
  HEADRACE_HD friend Complex operator/(Complex a, double b) { return {a.real / b, a.imaginary / b}; }
  // Without the square of b, which may be out of range.
  HEADRACE_HD friend Complex operator/(Complex a, Complex b) {
    const double size = std::hypot(b.real, b.imaginary);
    return a / size * Complex(b.real / size, -b.imaginary / size);
  }
};

HEADRACE_HD inline double conjugate(double a) { return a; }
HEADRACE_HD inline Complex conjugate(Complex a) { return {a.real, -a.imaginary}; }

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
