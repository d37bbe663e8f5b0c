// A HostMatrix as Eigen sees it.
#pragma once

#include <Eigen/SparseCore>

#include "solve/direct/direct.hpp"

namespace headrace::direct {

using EigenMatrix = Eigen::SparseMatrix<double, Eigen::ColMajor, Index>;

// Rows read as columns are the transpose.
inline Eigen::Map<const EigenMatrix> transpose_of(const HostMatrix& a) {
  return {a.rows, a.rows, std::ssize(a.values), a.offsets.data(), a.indices.data(), a.values.data()};
}

inline Eigen::Map<Eigen::VectorXd> as_eigen(std::span<double> vector) {
  return {vector.data(), std::ssize(vector)};
}

}  // namespace headrace::direct
