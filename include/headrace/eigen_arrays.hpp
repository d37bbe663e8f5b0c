// Eigen's matrices as the library's arrays, for eigen.hpp.
#pragma once

#include <complex>
#include <cstddef>
#include <cstdint>
#include <numeric>
#include <span>
#include <string>
#include <type_traits>

#include <Eigen/SparseCore>

#include "headrace/csr.hpp"
#include "headrace/error.hpp"

namespace headrace::detail {

// The type of a solve's arithmetic.
template <class Scalar>
using Widened = std::conditional_t<Eigen::NumTraits<Scalar>::IsComplex, std::complex<double>, double>;

// Dense columns one after another, in a type that the library takes. They are copied only if they must be.
template <class Dense>
class PackedColumns {
 public:
  explicit PackedColumns(const Eigen::MatrixBase<Dense>& given) : given_(given.template cast<Element>()) {
    if (!is_packed()) copy_ = given_;
  }

  ValueView view() const {
    return {is_packed() ? given_.data() : copy_.data(), static_cast<std::size_t>(given_.size())};
  }

 private:
  using Given = typename Dense::Scalar;
  using Element = std::conditional_t<Number<Given>, Given, Widened<Given>>;
  using Columns = Eigen::Matrix<Element, Eigen::Dynamic, Eigen::Dynamic>;

  bool is_packed() const { return given_.cols() <= 1 || given_.outerStride() == given_.rows(); }

  Eigen::Ref<const Columns> given_;
  Columns copy_;
};

// A Map may hold any arrays, and Eigen's own loops do not check them.
template <class Sparse>
void check_eigen_offsets(const Sparse& a) {
  const auto* offsets = a.outerIndexPtr();
  const auto* lengths = a.innerNonZeroPtr();
  for (Eigen::Index outer = 0; outer < a.outerSize(); ++outer) {
    if (offsets[outer] < 0 || offsets[outer + 1] < offsets[outer] ||
        (lengths != nullptr && (lengths[outer] < 0 || lengths[outer] > offsets[outer + 1] - offsets[outer])))
      throw InputError("the matrix's outer indices fall after position " + std::to_string(outer));
  }
  if (lengths == nullptr && a.outerSize() > 0 && offsets[a.outerSize()] - offsets[0] != a.nonZeros())
    throw InputError("the matrix's outer indices do not end at its count of non-zeros");
}

// Calls visit(row, column, value) for each entry of the whole matrix that the triangles `UpLo` stand for.
// One triangle stands for a Hermitian matrix.
template <int UpLo, class Sparse, class Visit>
void visit_eigen_entries(const Sparse& a, const Visit& visit) {
  const auto* offsets = a.outerIndexPtr();
  for (Eigen::Index outer = 0; outer < a.outerSize(); ++outer) {
    const Eigen::Index end =
        a.isCompressed() ? offsets[outer + 1] : offsets[outer] + a.innerNonZeroPtr()[outer];
    for (Eigen::Index entry = offsets[outer]; entry < end; ++entry) {
      const Eigen::Index inner = a.innerIndexPtr()[entry];
      if (inner < 0 || inner >= a.innerSize())
        throw InputError("the matrix's inner index at position " + std::to_string(entry) +
                         " is out of range");
      const Eigen::Index row = Sparse::IsRowMajor ? outer : inner;
      const Eigen::Index column = Sparse::IsRowMajor ? inner : outer;
      if ((UpLo == Eigen::Lower && row < column) || (UpLo == Eigen::Upper && row > column)) continue;
      visit(row, column, a.valuePtr()[entry]);
      if (UpLo != (Eigen::Lower | Eigen::Upper) && row != column)
        visit(column, row, Eigen::numext::conj(a.valuePtr()[entry]));
    }
  }
}

template <int UpLo, class Sparse>
HostCsr csr_from_eigen(const Sparse& a, bool is_complex) {
  using Value = Widened<typename Sparse::Scalar>;
  HostCsr csr;
  csr.is_complex = is_complex;
  const int parts = is_complex ? 2 : 1;
  csr.rows = csr.columns = a.rows();
  csr.row_offsets.assign(csr.rows + 1, 0);
  visit_eigen_entries<UpLo>(a, [&](Eigen::Index row, Eigen::Index, Value) { ++csr.row_offsets[row + 1]; });
  std::partial_sum(csr.row_offsets.begin(), csr.row_offsets.end(), csr.row_offsets.begin());
  csr.column_indices.resize(csr.row_offsets.back());
  csr.values.resize(parts * csr.row_offsets.back());
  HostArray<std::int64_t> next = csr.row_offsets;
  visit_eigen_entries<UpLo>(a, [&](Eigen::Index row, Eigen::Index column, Value value) {
    const std::int64_t entry = next[row]++;
    csr.column_indices[entry] = static_cast<std::int32_t>(column);
    csr.values[parts * entry] = std::real(value);
    if (is_complex) csr.values[parts * entry + 1] = std::imag(value);
  });
  return csr;
}

inline std::span<const std::byte> bytes_of(const IndexView& indices) {
  return {static_cast<const std::byte*>(indices.data()), indices.size() * (indices.is_wide() ? 8 : 4)};
}

}  // namespace headrace::detail
