#include "solve/driver.hpp"

#include "solve/check/error_size.hpp"
#include "solve/krylov/vector_steps.hpp"

namespace headrace {
namespace {

// A look stalls a GPU for some 15 microseconds, and each iteration queued past the stop wastes about 6, or
// ten times that with multigrid. A CPU's look is free, so there this only sets how often the monitor is
// called; among several parts that costs an exchange, so they take a GPU's batches.
constexpr int queued_batch = 32;
constexpr int multigrid_batch = 8;
constexpr int cpu_batch = 4;

// Exact factors that need more iterations than this are of a matrix that is singular to working precision.
constexpr Count longest_factored_run = 40;

// Checking x can take twice as many iterations again, so the default limit grows by this once that has begun.
constexpr Count checking_room = 3;

// A sum of b below this share of its size is rounding.
constexpr double least_inconsistency = 1e-13;

}  // namespace

Driver::Driver(Communicator& communicator, const MatrixPart* matrix, std::shared_ptr<const Operator> map,
               const SolverOptions& options)
    : device_(communicator.device()),
      matrix_(matrix),
      rows_(matrix != nullptr ? matrix->rows : map->rows()),
      user_matrix_(map ? std::make_unique<UserOperator>(device_, std::move(map), user_order_) : nullptr),
      strategy_(communicator, matrix, rows_, options),
      system_{.device = device_,
              .communicator = communicator,
              .matrix = matrix != nullptr ? matrix->product() : *user_matrix_,
              .rows = rows_,

              .user_rows = matrix != nullptr ? matrix->order.user_rows() : nullptr,
              .names = matrix != nullptr ? matrix->names : operator_names_,
              .typical_scale = 1,
              .has_diagonal = matrix != nullptr},
      verifier_(matrix) {
  if (matrix == nullptr) {
    unit_scales_ = buffer_of(device_, std::vector(rows_, 1.0));
    operator_names_.first = communicator.sum_before(rows_);
  }
  if (options.custom_precond)
    user_precond_.emplace(device_, options.custom_precond, matrix != nullptr ? matrix->order : user_order_);
  prepare();
}

void Driver::prepare(Reuse reuse) {
  if (matrix_ != nullptr) {
    if (std::exchange(version_, matrix_->version) != matrix_->version) verifier_ = Verifier(matrix_);
    system_.typical_scale = matrix_->diagonal.typical_scale();
  }
  strategy_.prepare(reuse);
  engine();
}

void Driver::start_afresh() {
  verifier_ = Verifier(matrix_);
  strategy_.start_afresh();
}

void Driver::choose_scales(bool wants_row_norms) {
  system_.has_row_norms = false;
  system_.row_scales = system_.jacobi_scales =
      (matrix_ != nullptr ? matrix_->row_scales : unit_scales_).data();
  if (!wants_row_norms || matrix_ == nullptr || !verifier_.structure()->has_light_diagonal()) return;
  system_.has_row_norms = true;
  system_.row_scales = verifier_.structure()->row_norms();
  system_.jacobi_scales = verifier_.structure()->jacobi_scales();
}

Engine Driver::engine() {
  const Attempt attempt = strategy_.attempt();
  choose_scales(false);
  system_.preconditioner =
      user_precond_ ? static_cast<const DeviceOperator*>(&*user_precond_) : strategy_.preconditioner();
  system_.is_jacobi = attempt.precond == Preconditioner::jacobi && system_.preconditioner == nullptr;
  system_.batch = !device_.is_gpu() && system_.communicator.is_alone() ? cpu_batch
                  : attempt.precond == Preconditioner::amg             ? multigrid_batch
                                                                       : queued_batch;
  if (std::exchange(last_choice_, strategy_.choice()) != strategy_.choice())
    verifier_.forget_preconditioner();

  const bool may_reside = attempt.method == Method::cg && system_.preconditioner == nullptr;
  if (may_reside && !std::exchange(is_resident_planned_, true)) resident_ = ResidentCg::plan(system_);
  return {
      .system = system_,
      .method = attempt.method,
      .resident = may_reside && resident_ ? &*resident_ : nullptr,
      .is_too_slow = [this](Count iterations, double left) { return strategy_.gives_way(iterations, left); },
      .multigrid = strategy_.multigrid(),
      .factors = strategy_.has_exact_factors() ? std::optional(attempt.precond) : std::nullopt,
      .has_factors = attempt.is_direct(),
      .turn_to_factors = [this](Count iterations) { return strategy_.turn_to_factors(iterations); }};
}

int Driver::columns_at_once() const {
  const Attempt attempt = strategy_.attempt();
  const bool is_resident = resident_ && strategy_.preconditioner() == nullptr;
  const bool shares = attempt.method == Method::cg && !attempt.is_direct() && !user_matrix_ &&
                      !user_precond_ && !is_resident && system_.communicator.is_alone();
  return shares && !strategy_.is_on_trial() ? max_vectors : 1;
}

bool Driver::start_together(const SolveOptions& options, std::span<Column* const> columns) {
  return columns.size() < 2 || run_together(engine(), options, columns);
}

void Driver::precondition(Column& column) const {
  const Buffer<double> r(device_, rows_);
  column.problem.copy_b(r.data());
  VectorSteps(system_, column.problem.weights(), nullptr).precondition(r.data(), column.x.data());
}

std::optional<Buffer<double>> Driver::project(Column& column) {
  const NullSpace& null_space = verifier_.structure()->null_space();
  if (null_space.is_empty()) return std::nullopt;
  // An inconsistent b drives x far along the null vectors.
  null_space.remove_from(column.x.data());
  Buffer<double> b = Buffer<double>::copy_of(device_, column.problem.b(), rows_);
  column.outcome.inconsistency = null_space.inconsistency_of(b.data());
  null_space.remove_from(b.data());
  return column.problem.exchange_b(std::move(b));
}

void Driver::put_back(const SolveOptions& options, Buffer<double> given_b, Column& column) {
  Outcome& outcome = column.outcome;
  const double reached_if_consistent = outcome.reached;
  const bool is_rounding = outcome.inconsistency.share <= least_inconsistency;
  const bool is_accurate = options.stop == StopRule::accurate;
  column.problem.exchange_b(std::move(given_b));
  if (remeasure(system(), options, column)) {
    if (!is_accurate) outcome.ending = Ending::converged;
  } else if (outcome.ending == Ending::converged) {
    outcome.ending = !is_rounding  ? Ending::inconsistent
                     : is_accurate ? Ending::converged
                                   : Ending::stagnated;
    outcome.is_at_floor = outcome.is_at_floor || is_rounding;
  } else if (outcome.is_trouble() && !is_rounding && outcome.reached > 2 * reached_if_consistent) {
    outcome.ending = Ending::inconsistent;
  }
  if (outcome.ending != Ending::inconsistent || is_rounding) outcome.inconsistency = {};
}

// The residual of the whole does not show that a component with a small load has no solution.
void Driver::find_small_inconsistency(const SolveOptions& options, Column& column) {
  const NullSpace* null_space = verifier_.structure()->found_null_space();
  if (null_space == nullptr || null_space->is_empty()) return;
  const double* b = column.problem.b();
  const Inconsistency worst = null_space->inconsistency_of(b, least_inconsistency * norm_of(system_, b));
  if (worst.share <= std::max(error_over_rtol * options.rtol, least_inconsistency)) return;
  column.outcome.inconsistency = worst;
  column.outcome.ending = Ending::inconsistent;
  column.outcome.is_singular = false;
}

Count Driver::try_attempt(const SolveOptions& options, Column& column) {
  Engine ready = engine();
  ready.first_iteration = column.outcome.iterations;
  const bool is_accurate = options.stop == StopRule::accurate;
  if (is_accurate && ready.factors) {
    ready.is_too_slow = nullptr;
    ready.longest_run = longest_factored_run;
  }
  choose_scales(is_accurate && !is_cg(ready.method));
  column.problem.follow_row_scales();
  SolveOptions extended = options;
  extended.max_iterations = options.max_iterations.value_or(checking_room * iteration_limit({}));
  std::optional<Residual> residual =
      refine(ready, column.outcome.is_past_residual ? extended : options, column);
  if (is_accurate) verifier_.verify(ready, extended, column, std::move(residual));
  return ready.first_iteration;
}

void Driver::solve(const SolveOptions& options, Column& column) {
  Outcome& outcome = column.outcome;
  if (column.has_guess && options.stop == StopRule::accurate)
    clear_unloaded(system_, verifier_.structure(), column.problem.b(), column.x.data());
  Count first_iteration = try_attempt(options, column);
  // Only trouble is worth the search for null vectors.
  const bool may_be_singular = matrix_ != nullptr && kind_of(matrix_) != MatrixKind::unsymmetric;
  std::optional<Buffer<double>> given_b;
  if (may_be_singular && outcome.is_trouble()) given_b = project(column);
  // An attempt that has given way has made the next one ready.
  if (given_b && outcome.ending != Ending::slow && outcome.ending != Ending::ill_conditioned) {
    outcome.spectrum.reset();
    verifier_.forget_preconditioner();
    first_iteration = try_attempt(options, column);
  }
  while (outcome.is_failure() && strategy_.move_on(outcome)) {
    outcome.spectrum.reset();
    first_iteration = try_attempt(options, column);
  }

  const bool had_row_norms = system_.has_row_norms;
  Engine last = engine();
  last.first_iteration = first_iteration;
  column.problem.follow_row_scales();
  // The result's scaled residual is by the diagonal.
  if (had_row_norms && !column.problem.is_zero()) outcome.relative = relative_residual(system_, column);
  estimate_error(last, column);
  strategy_.end_solve(outcome);
  if (given_b) {
    put_back(options, std::move(*given_b), column);
  } else if (may_be_singular && outcome.is_trouble()) {
    outcome.inconsistency = verifier_.structure()->rounded_null_space().inconsistency_of(column.problem.b());
  }
  const bool was_judged = outcome.ending == Ending::converged || outcome.ending == Ending::ill_conditioned;
  if (may_be_singular && was_judged && outcome.is_past_residual) find_small_inconsistency(options, column);
}

}  // namespace headrace
