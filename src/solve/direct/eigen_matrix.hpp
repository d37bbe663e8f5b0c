// A HostMatrix as Eigen sees it.
#pragma once

#include <complex>

#include <Eigen/SparseCore>

#include "solve/direct/direct.hpp"

namespace headrace::direct {

template <class Scalar>
using EigenMatrix = Eigen::SparseMatrix<Scalar, Eigen::ColMajor, Index>;
template <class Scalar>
using EigenVector = Eigen::Matrix<Scalar, Eigen::Dynamic, 1>;

// Rows read as columns are the transpose. For its pattern alone, a complex matrix may be taken for a real
// one.
template <class Scalar = double>
Eigen::Map<const EigenMatrix<Scalar>> transpose_of(const HostMatrix& a) {
  return {a.rows,           a.rows,           std::ssize(a.indices),
          a.offsets.data(), a.indices.data(), reinterpret_cast<const Scalar*>(a.values.data())};
}

template <class Scalar>
Eigen::Map<EigenVector<Scalar>> as_eigen(std::span<double> vector) {
  return {reinterpret_cast<Scalar*>(vector.data()),
          static_cast<Eigen::Index>(vector.size_bytes() / sizeof(Scalar))};
}

// Factors of the matrix's kind of scalars, or null where they do not exist.
template <template <class> class Kind, class... Arguments>
std::unique_ptr<Factors> try_factors(const HostMatrix& a, const Arguments&... arguments) {
  const auto checked = [](auto factors) -> std::unique_ptr<Factors> {
    return factors->exist() ? std::move(factors) : nullptr;
  };
  if (a.is_complex) return checked(std::make_unique<Kind<std::complex<double>>>(a, arguments...));
  return checked(std::make_unique<Kind<double>>(a, arguments...));
}

}  // namespace headrace::direct
