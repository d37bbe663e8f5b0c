// A stand-in for Eigen::ConjugateGradient. It needs Eigen 3.4; headrace.hpp does not include it.
#pragma once

#include <algorithm>
#include <cmath>
#include <complex>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <numeric>
#include <optional>
#include <span>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

#include <Eigen/IterativeLinearSolvers>
#include <Eigen/SparseCore>

#include "headrace/error.hpp"
#include "headrace/solver.hpp"

namespace headrace {
namespace detail {

template <class EigenPreconditioner>
inline constexpr Preconditioner preconditioner_for = Preconditioner::custom;
template <>
inline constexpr Preconditioner preconditioner_for<void> = Preconditioner::automatic;
template <>
inline constexpr Preconditioner preconditioner_for<Eigen::IdentityPreconditioner> = Preconditioner::none;
template <class Scalar>
inline constexpr Preconditioner preconditioner_for<Eigen::DiagonalPreconditioner<Scalar>> =
    Preconditioner::jacobi;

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

}  // namespace detail

// NOLINTBEGIN(readability-identifier-naming)

// `UpLo` is the triangle that is read, as in Eigen, or Eigen::Lower | Eigen::Upper for a whole symmetric
// or Hermitian matrix. The preconditioner is Headrace's choice unless it is named. docs/library.md lists
// where the two differ.
//
// Bad input does not throw: info() is then Eigen::InvalidInput, message() has the cause, and x is NaN.
template <class Sparse, int UpLo_ = Eigen::Lower, class EigenPreconditioner = void>
class ConjugateGradient {
 public:
  using MatrixType = Sparse;
  using Scalar = typename Sparse::Scalar;
  using RealScalar = typename Sparse::RealScalar;
  using StorageIndex = typename Sparse::StorageIndex;
  static constexpr int UpLo = UpLo_;

  static_assert(detail::Number<Scalar>, "Headrace takes float, double and their std::complex");
  static_assert(UpLo == Eigen::Lower || UpLo == Eigen::Upper || UpLo == (Eigen::Lower | Eigen::Upper));
  static_assert(detail::preconditioner_for<EigenPreconditioner> != Preconditioner::custom,
                "leave out the preconditioner, and Headrace chooses one");

  // Without a context, the first matrix opens the device "auto".
  ConjugateGradient() = default;
  explicit ConjugateGradient(const Context& context) : context_(context) {}
  template <class Derived>
  explicit ConjugateGradient(const Eigen::SparseMatrixBase<Derived>& a) {
    compute(a);
  }

  // The matrix is copied to the device, and not kept.
  template <class Derived>
  ConjugateGradient& compute(const Eigen::SparseMatrixBase<Derived>& a) {
    analyzePattern(a);
    return load(a.derived(), false);
  }

  template <class Derived>
  ConjugateGradient& analyzePattern(const Eigen::SparseMatrixBase<Derived>& a) {
    forget();
    rows_ = a.rows();
    columns_ = a.cols();
    report(Eigen::Success, "");
    return *this;
  }

  // Where the last factorize had the same pattern, this is Solver::update_values.
  template <class Derived>
  ConjugateGradient& factorize(const Eigen::SparseMatrixBase<Derived>& a) {
    return load(a.derived(), true);
  }

  template <class Rhs>
  using Solution = Eigen::Matrix<Scalar, Eigen::Dynamic, Rhs::ColsAtCompileTime>;

  template <class Rhs>
  Solution<Rhs> solve(const Eigen::MatrixBase<Rhs>& b) const {
    return solve_from(b, {});
  }

  template <class Rhs>
  Eigen::SparseMatrix<Scalar, Eigen::ColMajor, StorageIndex> solve(
      const Eigen::SparseMatrixBase<Rhs>& b) const {
    return solve(b.toDense()).sparseView();
  }

  template <class Rhs, class Guess>
  Solution<Rhs> solveWithGuess(const Eigen::MatrixBase<Rhs>& b, const Eigen::MatrixBase<Guess>& guess) const {
    static_assert(holds<Guess>, "a complex guess needs a solver of complex matrices");
    return solve_from(b, detail::PackedColumns<Guess>(guess).view());
  }

  // On |b - A x| / |b|, recomputed from x. The default, Scalar's epsilon, asks for all that rounding allows.
  RealScalar tolerance() const { return tolerance_; }
  ConjugateGradient& setTolerance(const RealScalar& tolerance) {
    tolerance_ = tolerance;
    return *this;
  }

  // Twice the columns by default, and at least 100.
  Eigen::Index maxIterations() const {
    return max_iterations_ >= 0 ? max_iterations_ : std::max<Eigen::Index>(2 * columns_, 100);
  }
  ConjugateGradient& setMaxIterations(Eigen::Index limit) {
    max_iterations_ = limit;
    return *this;
  }

  // For the next compute or factorize, which their arrays must live to see. The method `automatic` is cg.
  ConjugateGradient& setSolverOptions(const SolverOptions& options) {
    options_ = options;
    offsets_.clear();
    return *this;
  }

  Eigen::Index rows() const { return rows_; }
  Eigen::Index cols() const { return columns_; }

  // Of the last solve, and the worst of its columns.
  Eigen::Index iterations() const { return iterations_; }
  RealScalar error() const { return static_cast<RealScalar>(error_); }
  Eigen::ComputationInfo info() const { return info_; }
  // Why info() is not Eigen::Success.
  const std::string& message() const { return message_; }
  // One for each column.
  const std::vector<Result>& results() const { return results_; }

 private:
  static constexpr const char* no_matrix = "there is no matrix: call compute or factorize first";

  static constexpr bool is_complex = Eigen::NumTraits<Scalar>::IsComplex;
  // Whether Scalar has room for the imaginary parts of that matrix or vector.
  template <class Given>
  static constexpr bool holds = is_complex || !Eigen::NumTraits<typename Given::Scalar>::IsComplex;

  template <class Rhs>
  Solution<Rhs> solve_from(const Eigen::MatrixBase<Rhs>& b, ValueView guess) const {
    static_assert(holds<Rhs>, "a complex b needs a solver of complex matrices");
    using Wide = detail::Widened<Scalar>;
    // error() is that of x before any rounding to single precision.
    Eigen::Matrix<Wide, Eigen::Dynamic, Rhs::ColsAtCompileTime> x(rows_ > 0 ? columns_ : b.rows(), b.cols());
    if (!run(b.cols(), detail::PackedColumns<Rhs>(b).view(), {x.data(), static_cast<std::size_t>(x.size())},
             guess))
      x.setConstant(Wide(1) * std::numeric_limits<double>::quiet_NaN());
    if constexpr (std::is_same_v<Scalar, Wide>) {
      return x;
    } else {
      return x.template cast<Scalar>();
    }
  }

  void forget() {
    solver_.reset();
    matrix_.reset();
    offsets_.clear();
    refusal_ = no_matrix;
  }

  void report(Eigen::ComputationInfo info, std::string message) const {
    info_ = info;
    message_ = std::move(message);
  }

  SolverOptions chosen_options() const {
    SolverOptions options = options_;
    if (options.method == Method::automatic) options.method = Method::cg;
    if (options.precond == Preconditioner::automatic && !options.custom_precond)
      options.precond = detail::preconditioner_for<EigenPreconditioner>;
    return options;
  }

  template <class Derived>
  ConjugateGradient& load(const Derived& given, bool keeps_pattern) {
    static_assert(holds<Derived>, "a complex matrix needs a solver of complex matrices");
    using Stored =
        Eigen::SparseMatrix<typename Derived::Scalar, Derived::IsRowMajor ? Eigen::RowMajor : Eigen::ColMajor,
                            typename Derived::StorageIndex>;
    // An expression is evaluated, and anything stored is only viewed.
    const Eigen::Ref<const Stored> a(given);
    rows_ = a.rows();
    columns_ = a.cols();
    try {
      if (rows_ != columns_ || rows_ > max_dimension) {
        throw InputError("the matrix must be square, with up to " + std::to_string(max_dimension) +
                         " rows; it is " + std::to_string(rows_) + " x " + std::to_string(columns_));
      }
      detail::check_eigen_offsets(a);
      if (!load_in_place(a, keeps_pattern))
        load_csr(detail::csr_from_eigen<UpLo>(a, is_complex).view(), keeps_pattern, false);
      report(Eigen::Success, "");
    } catch (const InputError& error) {
      forget();
      refusal_ = error.what();
      report(Eigen::InvalidInput, refusal_);
    } catch (...) {
      forget();
      throw;
    }
    return *this;
  }

  // A symmetric matrix's columns are its rows. One that is refused so is tried again as it really stands, and
  // the message is then about the right entries. A Hermitian matrix's columns are not its rows.
  template <class Stored>
  bool load_in_place(const Stored& a, bool keeps_pattern) {
    using Given = typename Stored::Scalar;
    constexpr bool suits =
        is_complex ? detail::ComplexNumber<Given> && Stored::IsRowMajor : detail::RealNumber<Given>;
    if constexpr (UpLo == (Eigen::Lower | Eigen::Upper) && suits &&
                  sizeof(typename Stored::StorageIndex) >= 4) {
      if (rows_ == 0 || !a.isCompressed() || a.outerIndexPtr()[0] != 0 ||
          (has_been_unsymmetric_ && !Stored::IsRowMajor))
        return false;
      const auto entries = static_cast<std::size_t>(a.nonZeros());
      try {
        load_csr({rows_, columns_, std::span(a.outerIndexPtr(), static_cast<std::size_t>(rows_ + 1)),
                  std::span(a.innerIndexPtr(), entries), std::span(a.valuePtr(), entries)},
                 keeps_pattern, !Stored::IsRowMajor);
        return true;
      } catch (const InputError&) {
        forget();
      }
    }
    return false;
  }

  void require_symmetric() {
    if (!matrix_ || matrix_->is_symmetric()) return;
    has_been_unsymmetric_ = true;
    throw InputError("the columns do not stand for the rows");
  }

  void load_csr(const CsrView& csr, bool keeps_pattern, bool is_transposed) {
    const auto offsets = detail::bytes_of(csr.row_offsets);
    const auto indices = detail::bytes_of(csr.column_indices);
    if (solver_ && std::ranges::equal(offsets, offsets_) && std::ranges::equal(indices, indices_)) {
      solver_->update_values(csr.values);
      if (is_transposed) require_symmetric();
      return;
    }

    forget();
    if (!context_) context_.emplace();
    MatrixOptions stored;
    stored.block_size = options_.block_size;
    const Matrix& matrix = matrix_.emplace(*context_, csr, stored);
    if (is_transposed) require_symmetric();
    solver_.emplace(matrix, chosen_options());
    if (!keeps_pattern) return;
    offsets_.assign(offsets.begin(), offsets.end());
    indices_.assign(indices.begin(), indices.end());
  }

  // Eigen tests a running residual, which goes on falling after the true one has reached its floor.
  bool is_success(const Result& result) const {
    constexpr double epsilon = std::numeric_limits<double>::epsilon();
    const bool wants_floor = tolerance_ <= epsilon;
    return result.converged() ||
           (wants_floor && result.status == Status::stagnated &&
            std::max(result.relative_residual, result.scaled_residual) <= std::sqrt(epsilon));
  }

  // Returns whether x was written.
  bool run(Eigen::Index columns, ValueView b, MutableValueView x, ValueView guess) const {
    results_.clear();
    iterations_ = 0;
    try {
      if (!solver_) throw InputError(refusal_);
      SolveOptions options;
      options.rtol = tolerance_;
      options.max_iterations = maxIterations();
      options.stop = StopRule::both;
      options.guess = guess;
      results_ = solver_->solve_many(columns, b, x, options);
    } catch (const InputError& error) {
      error_ = std::numeric_limits<double>::quiet_NaN();
      report(Eigen::InvalidInput, error.what());
      return false;
    }
    error_ = 0;
    report(Eigen::Success, "");
    for (const Result& result : results_) {
      iterations_ = std::max<Eigen::Index>(iterations_, result.iterations);
      error_ = std::max(error_, result.relative_residual);
      if (info_ == Eigen::Success && !is_success(result))
        report(result.status == Status::breakdown ? Eigen::NumericalIssue : Eigen::NoConvergence,
               result.message);
    }
    return true;
  }

  std::optional<Context> context_;
  SolverOptions options_;
  RealScalar tolerance_ = std::numeric_limits<RealScalar>::epsilon();
  Eigen::Index max_iterations_ = -1;

  Eigen::Index rows_ = 0;
  Eigen::Index columns_ = 0;
  std::optional<Matrix> matrix_;
  // Columns are then no longer tried as rows, which would cost each update its solver.
  bool has_been_unsymmetric_ = false;
  // Eigen's solve is const.
  mutable std::optional<Solver> solver_;
  // Why there is no solver.
  std::string refusal_ = no_matrix;
  // The solver's pattern, where it came from factorize.
  std::vector<std::byte> offsets_;
  std::vector<std::byte> indices_;

  mutable std::vector<Result> results_;
  mutable Eigen::Index iterations_ = 0;
  mutable double error_ = 0;
  mutable Eigen::ComputationInfo info_ = Eigen::Success;
  mutable std::string message_;
};

// NOLINTEND(readability-identifier-naming)

}  // namespace headrace
