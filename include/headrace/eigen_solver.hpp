// The bases of eigen.hpp's classes.
#pragma once

#include <algorithm>
#include <cmath>
#include <complex>
#include <cstddef>
#include <limits>
#include <optional>
#include <span>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

#include "headrace/eigen_arrays.hpp"
#include "headrace/solver.hpp"

namespace headrace::detail {

// NOLINTBEGIN(readability-identifier-naming, bugprone-crtp-constructor-accessibility)

// What all stand-ins share. `Self` is the one that derives from it.
//
// Bad input does not throw: info() is then Eigen::InvalidInput, message() has the cause, and x is NaN.
template <class Self, class Sparse, int UpLo_, Method DefaultMethod, Preconditioner DefaultPreconditioner>
class EigenSolver {
 public:
  using MatrixType = Sparse;
  using Scalar = typename Sparse::Scalar;
  using RealScalar = typename Sparse::RealScalar;
  using StorageIndex = typename Sparse::StorageIndex;
  static constexpr int UpLo = UpLo_;

  static_assert(Number<Scalar>, "Headrace takes float, double and their std::complex");
  static_assert(UpLo == Eigen::Lower || UpLo == Eigen::Upper || UpLo == (Eigen::Lower | Eigen::Upper));

  // Without a context, the first matrix opens the device "auto".
  EigenSolver() = default;
  explicit EigenSolver(const Context& context) : context_(context) {}
  template <class Derived>
  explicit EigenSolver(const Eigen::SparseMatrixBase<Derived>& a) {
    load(a.derived(), false);
  }

  // The matrix is copied to the device, and not kept.
  template <class Derived>
  Self& compute(const Eigen::SparseMatrixBase<Derived>& a) {
    analyzePattern(a);
    load(a.derived(), false);
    return self();
  }

  template <class Derived>
  Self& analyzePattern(const Eigen::SparseMatrixBase<Derived>& a) {
    forget();
    rows_ = a.rows();
    columns_ = a.cols();
    report(Eigen::Success, "");
    return self();
  }

  // Where the last factorize had the same pattern, this is Solver::update_values.
  template <class Derived>
  Self& factorize(const Eigen::SparseMatrixBase<Derived>& a) {
    load(a.derived(), true);
    return self();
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

  // For the next compute or factorize, which their arrays must live to see.
  Self& setSolverOptions(const SolverOptions& options) {
    options_ = options;
    offsets_.clear();
    return self();
  }

  Eigen::Index rows() const { return rows_; }
  Eigen::Index cols() const { return columns_; }

  Eigen::ComputationInfo info() const { return info_; }
  // Why info() is not Eigen::Success.
  const std::string& message() const { return message_; }
  // One for each column.
  const std::vector<Result>& results() const { return results_; }

 protected:
  static constexpr bool is_complex = Eigen::NumTraits<Scalar>::IsComplex;
  // Whether Scalar has room for the imaginary parts of that matrix or vector.
  template <class Given>
  static constexpr bool holds = is_complex || !Eigen::NumTraits<typename Given::Scalar>::IsComplex;

  template <class Rhs>
  Solution<Rhs> solve_from(const Eigen::MatrixBase<Rhs>& b, ValueView guess) const {
    static_assert(holds<Rhs>, "a complex b needs a solver of complex matrices");
    using Wide = Widened<Scalar>;
    // error() is that of x before any rounding to single precision.
    Eigen::Matrix<Wide, Eigen::Dynamic, Rhs::ColsAtCompileTime> x(rows_ > 0 ? columns_ : b.rows(), b.cols());
    if (!run(b.cols(), PackedColumns<Rhs>(b).view(), {x.data(), static_cast<std::size_t>(x.size())}, guess))
      x.setConstant(Wide(1) * std::numeric_limits<double>::quiet_NaN());
    if constexpr (std::is_same_v<Scalar, Wide>) {
      return x;
    } else {
      return x.template cast<Scalar>();
    }
  }

  Self& self() { return static_cast<Self&>(*this); }

  Solver& solver() const {
    if (!solver_) throw InputError(refusal_);
    return *solver_;
  }

 private:
  static constexpr const char* no_matrix = "there is no matrix: call compute or factorize first";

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
    if (options.method == Method::automatic) options.method = DefaultMethod;
    if (options.precond == Preconditioner::automatic && !options.custom_precond)
      options.precond = DefaultPreconditioner;
    return options;
  }

  template <class Derived>
  void load(const Derived& given, bool keeps_pattern) {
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
      check_eigen_offsets(a);
      if (!load_in_place(a, keeps_pattern))
        load_csr(csr_from_eigen<UpLo>(a, is_complex).view(), keeps_pattern, false);
      report(Eigen::Success, "");
    } catch (const InputError& error) {
      forget();
      refusal_ = error.what();
      report(Eigen::InvalidInput, refusal_);
    } catch (...) {
      forget();
      throw;
    }
  }

  // A symmetric matrix's columns are its rows. One that is refused so is tried again as it really stands, and
  // the message is then about the right entries. A Hermitian matrix's columns are not its rows.
  template <class Stored>
  bool load_in_place(const Stored& a, bool keeps_pattern) {
    using Given = typename Stored::Scalar;
    constexpr bool suits = is_complex ? ComplexNumber<Given> && Stored::IsRowMajor : RealNumber<Given>;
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
    const auto offsets = bytes_of(csr.row_offsets);
    const auto indices = bytes_of(csr.column_indices);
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

  // Returns whether x is worth having.
  bool run(Eigen::Index columns, ValueView b, MutableValueView x, ValueView guess) const {
    const Self& rules = static_cast<const Self&>(*this);
    results_.clear();
    try {
      results_ = rules.solve_columns(columns, b, x, guess);
    } catch (const InputError& error) {
      report(Eigen::InvalidInput, error.what());
      return false;
    }
    report(Eigen::Success, "");
    for (const Result& result : results_) {
      if (const Eigen::ComputationInfo info = rules.info_of(result); info != Eigen::Success) {
        report(info, result.message);
        return DefaultMethod != Method::direct;
      }
    }
    return true;
  }

  std::optional<Context> context_;
  SolverOptions options_;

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
  mutable Eigen::ComputationInfo info_ = Eigen::Success;
  mutable std::string message_;
};

template <class Self, class Sparse, int UpLo, Method DefaultMethod, Preconditioner DefaultPreconditioner>
class IterativeEigenSolver : public EigenSolver<Self, Sparse, UpLo, DefaultMethod, DefaultPreconditioner> {
  using Base = EigenSolver<Self, Sparse, UpLo, DefaultMethod, DefaultPreconditioner>;
  friend Base;

 public:
  using Base::Base;
  using RealScalar = typename Sparse::RealScalar;

  static_assert(DefaultPreconditioner != Preconditioner::custom,
                "leave out the preconditioner, and Headrace chooses one");

  template <class Rhs, class Guess>
  auto solveWithGuess(const Eigen::MatrixBase<Rhs>& b, const Eigen::MatrixBase<Guess>& guess) const {
    static_assert(Base::template holds<Guess>, "a complex guess needs a solver of complex matrices");
    return this->solve_from(b, PackedColumns<Guess>(guess).view());
  }

  // On |b - A x| / |b|, recomputed from x. The default, Scalar's epsilon, asks for all that rounding allows.
  RealScalar tolerance() const { return tolerance_; }
  Self& setTolerance(const RealScalar& tolerance) {
    tolerance_ = tolerance;
    return this->self();
  }

  // Twice the columns by default, and at least 100.
  Eigen::Index maxIterations() const {
    return max_iterations_ >= 0 ? max_iterations_ : std::max<Eigen::Index>(2 * this->cols(), 100);
  }
  Self& setMaxIterations(Eigen::Index limit) {
    max_iterations_ = limit;
    return this->self();
  }

  // Of the last solve, and the worst of its columns.
  Eigen::Index iterations() const {
    Eigen::Index most = 0;
    for (const Result& result : this->results()) most = std::max<Eigen::Index>(most, result.iterations);
    return most;
  }
  RealScalar error() const {
    if (this->info() == Eigen::InvalidInput) return std::numeric_limits<RealScalar>::quiet_NaN();
    double worst = 0;
    for (const Result& result : this->results()) worst = std::max(worst, result.relative_residual);
    return static_cast<RealScalar>(worst);
  }

 private:
  std::vector<Result> solve_columns(Eigen::Index columns, ValueView b, MutableValueView x,
                                    ValueView guess) const {
    SolveOptions options;
    options.rtol = tolerance_;
    options.max_iterations = maxIterations();
    options.guess = guess;
    // The rule `accurate` knows the rounding floor, but checks x at a cost that a usual tolerance does not
    // need.
    const bool may_take_floor = DefaultMethod != Method::cg;
    if (!may_take_floor || tolerance_ > 1e-12) {
      options.stop = StopRule::both;
      std::vector<Result> results = this->solver().solve_many(columns, b, x, options);
      const auto is_stuck = [](const Result& result) { return result.status == Status::stagnated; };
      if (!may_take_floor || std::ranges::none_of(results, is_stuck)) return results;
    }
    options.stop = StopRule::accurate;
    return this->solver().solve_many(columns, b, x, options);
  }

  Eigen::ComputationInfo info_of(const Result& result) const {
    // Eigen's CG tests a running residual, which goes on falling after the true one has reached its floor.
    constexpr double epsilon = std::numeric_limits<double>::epsilon();
    const bool is_at_floor = DefaultMethod == Method::cg && tolerance_ <= epsilon &&
                             result.status == Status::stagnated &&
                             std::max(result.relative_residual, result.scaled_residual) <= std::sqrt(epsilon);
    if (result.converged() || is_at_floor) return Eigen::Success;
    return result.status == Status::breakdown ? Eigen::NumericalIssue : Eigen::NoConvergence;
  }

  RealScalar tolerance_ = std::numeric_limits<RealScalar>::epsilon();
  Eigen::Index max_iterations_ = -1;
};

// Where a solve finds no x that is as right as rounding allows, info() is Eigen::NumericalIssue and x is NaN.
template <class Self, class Sparse, int UpLo>
class DirectEigenSolver : public EigenSolver<Self, Sparse, UpLo, Method::direct, Preconditioner::automatic> {
  using Base = EigenSolver<Self, Sparse, UpLo, Method::direct, Preconditioner::automatic>;
  friend Base;

 public:
  using Base::Base;
  using Scalar = typename Sparse::Scalar;

  // These throw InputError where there is no matrix. The determinant is zero to working precision.
  Scalar determinant() const {
    const LogDeterminant parts = this->solver().log_determinant();
    return narrowed(parts.sign * std::exp(parts.log_magnitude));
  }
  Scalar signDeterminant() const { return narrowed(this->solver().log_determinant().sign); }
  Scalar absDeterminant() const { return narrowed(std::exp(this->solver().log_determinant().log_magnitude)); }
  Scalar logAbsDeterminant() const { return narrowed(this->solver().log_determinant().log_magnitude); }

  const std::string& lastErrorMessage() const { return this->message(); }

 private:
  static Scalar narrowed(std::complex<double> number) {
    if constexpr (Base::is_complex) {
      return static_cast<Scalar>(number);
    } else {
      return static_cast<Scalar>(number.real());
    }
  }

  std::vector<Result> solve_columns(Eigen::Index columns, ValueView b, MutableValueView x,
                                    ValueView /*guess*/) const {
    SolveOptions options;
    options.rtol = 4 * std::numeric_limits<double>::epsilon();
    return this->solver().solve_many(columns, b, x, options);
  }

  static Eigen::ComputationInfo info_of(const Result& result) {
    return result.converged() ? Eigen::Success : Eigen::NumericalIssue;
  }
};

// NOLINTEND(readability-identifier-naming, bugprone-crtp-constructor-accessibility)

}  // namespace headrace::detail
