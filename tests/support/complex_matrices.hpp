// Complex test matrices. Their vectors are real and imaginary parts in turn.
#pragma once

#include <complex>
#include <functional>

#include "support/matrices.hpp"

namespace headrace::testing {

using ComplexNumber = std::complex<double>;

HostCsr complex_of(const HostCsr& a,
                   const std::function<ComplexNumber(int row, int column, double value)>& entry);

// Of a symmetric matrix: each pair of entries turned by up to this angle. A dominant diagonal stays so.
HostCsr hermitian_of(const HostCsr& a, double most_angle = 0.05);
// With this share of the diagonal added as its imaginary part.
HostCsr damped(const HostCsr& a, double share);
// Each row turned by an angle of its own.
HostCsr with_turned_rows(const HostCsr& a, double most_angle);

// The real matrix of twice the rows that does the same. A real one is returned as it is.
HostCsr real_form_of(const HostCsr& a);

inline ValueView as_complex(const Vector& pairs) {
  return {pairs.data(), pairs.size() / 2, ScalarType::complex128};
}
inline MutableValueView as_complex(Vector& pairs) {
  return {pairs.data(), pairs.size() / 2, ScalarType::complex128};
}

}  // namespace headrace::testing
