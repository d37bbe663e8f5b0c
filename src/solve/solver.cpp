#include "headrace/solver.hpp"

#include <vector>

#include <fmt/format.h>

#include "base/stopwatch.hpp"
#include "headrace/error.hpp"
#include "solve/diagnosis.hpp"
#include "solve/refinement.hpp"
#include "solve/user_operator.hpp"
#include "sparse/matrix_data.hpp"
#include "sparse/refusals.hpp"

namespace headrace {
namespace {

Preconditioner choose_preconditioner(const SolverOptions& options, Count rows, bool has_diagonal) {
  const Preconditioner asked = options.precond;
  if (options.custom_precond) {
    if (asked != Preconditioner::automatic && asked != Preconditioner::custom) {
      throw InputError(
          fmt::format("both custom_precond and the preconditioner {} were given", to_string(asked)));
    }
    if (options.custom_precond->rows() != rows) {
      throw InputError(fmt::format("the preconditioner has {} rows, but the matrix has {}",
                                   options.custom_precond->rows(), rows));
    }
    return Preconditioner::custom;
  }
  if (asked == Preconditioner::custom) throw InputError("the preconditioner custom needs custom_precond");
  if (asked == Preconditioner::jacobi && !has_diagonal) {
    throw InputError("the preconditioner jacobi needs a Matrix, since an Operator's diagonal is unknown");
  }
  if (asked != Preconditioner::automatic) return asked;
  return has_diagonal ? Preconditioner::jacobi : Preconditioner::none;
}

}  // namespace

struct Solver::Impl {
  Context context;
  // One of these two is the system's matrix.
  std::optional<Matrix> matrix;
  std::optional<UserOperator> user_matrix;
  RowOrder user_order;
  Buffer<double> unit_scales;

  Count rows = 0;
  Preconditioner precond = Preconditioner::none;
  std::optional<UserOperator> user_precond;
  SoleCommunicator communicator;
  std::optional<ResidentCg> resident;
  Timings seconds;

  Device& device() const { return *device_of(context); }
  const MatrixData* data() const { return matrix ? &data_of(*matrix) : nullptr; }
  const RowOrder& order() const { return matrix ? data_of(*matrix).order : user_order; }

  System system() {
    const MatrixData* own = data();
    return {.device = device(),
            .communicator = communicator,
            .matrix = user_matrix ? static_cast<const DeviceOperator&>(*user_matrix) : *own->stored,
            .rows = rows,
            .columns = rows,
            .user_rows = order().user_rows(),
            .row_scales = own != nullptr ? own->row_scales.data() : unit_scales.data(),
            .typical_scale = own != nullptr ? own->diagonal.typical_scale() : 1,
            .has_diagonal = own != nullptr,
            .is_jacobi = precond == Preconditioner::jacobi,
            .preconditioner = user_precond ? &*user_precond : nullptr};
  }

  void set_up(const SolverOptions& options) {
    Stopwatch stopwatch;
    precond = choose_preconditioner(options, rows, matrix.has_value());
    if (options.custom_precond) user_precond.emplace(device(), options.custom_precond, order());
    resident = ResidentCg::plan(system());
    seconds.setup += stopwatch.lap();
  }
};

Solver::Solver(const Matrix& matrix, const SolverOptions& options)
    : impl_(new Impl{.context = matrix.context(),
                     .matrix = matrix,
                     .rows = matrix.rows(),
                     .seconds = {.upload = matrix.upload_seconds(), .setup = matrix.setup_seconds()}}) {
  check_suits_cg(data_of(matrix));
  const DeviceScope scope(impl_->device());
  impl_->set_up(options);
}

Solver::Solver(const Context& context, std::shared_ptr<const Operator> matrix, const SolverOptions& options)
    : impl_(new Impl{.context = context, .rows = matrix ? matrix->rows() : -1}) {
  if (impl_->rows < 0 || impl_->rows > max_dimension) {
    throw InputError(fmt::format("a solver needs an operator of 0 to {} rows", max_dimension));
  }
  Device& device = impl_->device();
  const DeviceScope scope(device);
  impl_->user_matrix.emplace(device, std::move(matrix), impl_->user_order);
  impl_->unit_scales = Buffer<double>::copy_of(device, std::vector(impl_->rows, 1.0).data(), impl_->rows);
  impl_->set_up(options);
}

Solver::Solver(Solver&& other) noexcept = default;
Solver& Solver::operator=(Solver&& other) noexcept = default;
Solver::~Solver() = default;

Result Solver::solve(std::span<const double> b, std::span<double> x, const SolveOptions& options) {
  const System system = impl_->system();
  const bool has_guess = !options.guess.empty();
  check_options(options);
  check_length("b", b.size(), system.rows, "rows");
  check_length("x", x.size(), system.rows, "rows");
  if (has_guess) check_length("the guess", options.guess.size(), system.rows, "rows");

  Device& device = system.device;
  const DeviceScope scope(device);
  Result result = {.precond = impl_->precond,
                   .seconds = impl_->seconds,
                   .bytes_per_iteration = ConjugateGradients::bytes_per_iteration(system)};
  Stopwatch stopwatch;
  DeviceInput<double> user_b(device, b.data(), system.rows);
  DeviceInput<double> guess(device, options.guess.data(), std::ssize(options.guess));
  if (user_b.data() != b.data() || guess.data() != options.guess.data()) {
    device.synchronize();
    result.seconds.upload += stopwatch.lap();
  }

  const ScaledProblem problem(system, user_b.data());
  Buffer<double> solution(device, system.columns);
  if (has_guess) problem.import_guess(guess.data(), solution.data());
  user_b = {};
  guess = {};
  Outcome outcome =
      refine(system, problem, impl_->resident ? &*impl_->resident : nullptr, solution, has_guess, options);

  const Buffer<double> staged(device, x.empty() || device.holds(x.data()) ? 0 : system.rows);
  problem.export_solution(solution.data(), staged.empty() ? x.data() : staged.data());
  device.synchronize();
  result.seconds.solve = stopwatch.lap();
  if (!staged.empty()) {
    device.copy(x.data(), staged.data(), staged.bytes());
    result.seconds.download = stopwatch.lap();
  }

  explain(outcome, impl_->data(), options, result);
  result.iterations = outcome.iterations;
  result.relative_residual = outcome.relative.plain;
  result.scaled_residual = outcome.relative.scaled;
  result.history = std::move(outcome.history);
  result.condition_estimate = outcome.condition;
  return result;
}

}  // namespace headrace
