#include "solve/driver.hpp"

#include "solve/krylov/vector_steps.hpp"

namespace headrace {
namespace {

// A look stalls a GPU for some 15 microseconds, and each iteration queued past the stop wastes about 6, or
// ten times that with multigrid. A CPU's look is free, so there this only sets how often the monitor is
// called; among several parts that costs an exchange, so they take a GPU's batches.
constexpr int queued_batch = 32;
constexpr int multigrid_batch = 8;
constexpr int cpu_batch = 4;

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
              .has_diagonal = matrix != nullptr} {
  if (matrix == nullptr) {
    unit_scales_ = buffer_of(device_, std::vector(rows_, 1.0));
    operator_names_.first = communicator.sum_before(rows_);
  }
  system_.row_scales = unit_scales_.data();
  if (options.custom_precond)
    user_precond_.emplace(device_, options.custom_precond, matrix != nullptr ? matrix->order : user_order_);
  prepare();
}

void Driver::prepare(Reuse reuse) {
  if (matrix_ != nullptr) {
    if (std::exchange(version_, matrix_->version) != matrix_->version) null_space_.reset();
    system_.row_scales = matrix_->row_scales.data();
    system_.typical_scale = matrix_->diagonal.typical_scale();
  }
  strategy_.prepare(reuse);
  engine();
}

void Driver::start_afresh() {
  null_space_.reset();
  strategy_.start_afresh();
}

Engine Driver::engine() {
  const Attempt attempt = strategy_.attempt();
  system_.preconditioner =
      user_precond_ ? static_cast<const DeviceOperator*>(&*user_precond_) : strategy_.preconditioner();
  system_.is_jacobi = attempt.precond == Preconditioner::jacobi && system_.preconditioner == nullptr;
  system_.batch = !device_.is_gpu() && system_.communicator.is_alone() ? cpu_batch
                  : attempt.precond == Preconditioner::amg             ? multigrid_batch
                                                                       : queued_batch;

  const bool may_reside = attempt.method == Method::cg && system_.preconditioner == nullptr;
  if (may_reside && !std::exchange(is_resident_planned_, true)) resident_ = ResidentCg::plan(system_);
  return {system_, attempt.method, may_reside && resident_ ? &*resident_ : nullptr,
          [this](Count iterations, double left) { return strategy_.gives_way(iterations, left); }};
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
  if (!null_space_) null_space_.emplace(*matrix_, NullSpace::exact_sums);
  if (null_space_->is_empty()) return std::nullopt;
  // An inconsistent b drives x far along the null vectors.
  std::vector<double> vector = column.x.to_host();
  null_space_->project(vector);
  device_.copy(column.x.data(), vector.data(), column.x.bytes());

  column.problem.copy_b(vector.data());
  column.outcome.inconsistency = null_space_->project(vector);
  return column.problem.exchange_b(Buffer<double>::copy_of(device_, vector.data(), rows_));
}

void Driver::suspect_inconsistency(Column& column) const {
  const NullSpace nearly(*matrix_, NullSpace::rounded_sums);
  if (nearly.is_empty()) return;
  std::vector<double> b(rows_);
  column.problem.copy_b(b.data());
  column.outcome.inconsistency = nearly.project(b);
}

void Driver::solve(const SolveOptions& options, Column& column) {
  Outcome& outcome = column.outcome;
  refine(engine(), options, column);
  // Only trouble is worth the search for null vectors.
  const bool may_be_singular = matrix_ != nullptr && kind_of(matrix_) != MatrixKind::unsymmetric;
  std::optional<Buffer<double>> given_b;
  if (may_be_singular && outcome.is_trouble()) given_b = project(column);
  if (given_b && outcome.ending != Ending::slow) {
    outcome.condition.reset();
    refine(engine(), options, column);
  }
  while (outcome.is_failure() && strategy_.move_on(outcome)) refine(engine(), options, column);
  strategy_.end_solve(outcome);
  if (!given_b && may_be_singular && outcome.is_trouble()) suspect_inconsistency(column);
  if (!given_b) return;

  const double reached_if_consistent = outcome.reached;
  const bool is_rounding = outcome.inconsistency.share <= least_inconsistency;
  column.problem.exchange_b(std::move(*given_b));
  if (remeasure(system(), options, column)) {
    outcome.ending = Ending::converged;
  } else if (outcome.ending == Ending::converged) {
    outcome.ending = is_rounding ? Ending::stagnated : Ending::inconsistent;
    outcome.is_at_floor = outcome.is_at_floor || is_rounding;
  } else if (outcome.is_trouble() && !is_rounding && outcome.reached > 2 * reached_if_consistent) {
    outcome.ending = Ending::inconsistent;
  }
  if (outcome.ending != Ending::inconsistent) outcome.inconsistency = {};
}

}  // namespace headrace
