#include "solve/part_solver.hpp"

#include <algorithm>

#include "base/stopwatch.hpp"
#include "solve/diagnosis.hpp"

namespace headrace {
namespace {

// A call takes as long as its slowest part.
struct LongestTimings {
  Timings seconds;

  void operator+=(const LongestTimings& other) {
    for (double Timings::* step : {&Timings::upload, &Timings::setup, &Timings::solve, &Timings::download})
      seconds.*step = std::max(seconds.*step, other.seconds.*step);
  }
};

Communication read_meters(const MatrixPart* matrix, Communicator& communicator, double solve_seconds) {
  const std::vector<MeterReading> readings = communicator.gather(communicator.meter().read());
  const double parts = communicator.size();
  const auto iterations = static_cast<double>(std::max<Count>(readings.front().iterations, 1));
  Communication total = {.parts = communicator.size(),
                         .hosts = communicator.hosts(),
                         .transport = communicator.transport(),
                         .halo_bytes_per_product = matrix != nullptr ? matrix->whole.halo_bytes : 0,
                         .reductions_per_iteration = readings.front().reductions / iterations,
                         .imbalance = matrix != nullptr ? matrix->whole.imbalance : 1};
  Load load;
  for (const MeterReading& reading : readings) {
    total.halo_seconds += reading.halo_seconds / parts;
    total.reduction_seconds += reading.reduction_seconds / parts;
    load += reading.load;
  }
  total.bytes_per_iteration = load.bytes / iterations;
  total.messages_per_iteration = load.messages / iterations;
  total.compute_seconds = std::max(0.0, solve_seconds - total.halo_seconds - total.reduction_seconds);
  return total;
}

}  // namespace

struct PartSolver::Call {
  const Vectors& vectors;
  SolveOptions options;
  bool has_guess;
  // The monitor's word.
  bool is_stopped = false;
  bool is_writing = false;
  std::vector<Result> results;
};

PartSolver::PartSolver(Communicator& communicator, const MatrixPart* matrix,
                       std::shared_ptr<const Operator> map, const SolverOptions& options)
    : communicator_(communicator), matrix_(matrix) {
  Stopwatch stopwatch;
  driver_ = std::make_unique<Driver>(communicator, matrix, std::move(map), options);
  driver_->take_setup_seconds();
  setup_seconds_ = stopwatch.lap();
}

// An error stops the parts at different places, from where they could not go on in step.
void PartSolver::begin_change() {
  if (matrix_ != nullptr) matrix_->require_whole();
  if (!communicator_.is_alone() && communicator_.any(std::exchange(is_changing_, true)))
    driver_->start_afresh();
}

void PartSolver::follow_values(Reuse reuse) {
  Stopwatch stopwatch;
  begin_change();
  driver_->prepare(reuse);
  is_changing_ = false;
  driver_->take_setup_seconds();
  setup_seconds_ = stopwatch.lap();
}

// Brings one column to the device.
void PartSolver::add_column(const Call& call, Count index, std::deque<Column>& columns,
                            Timings& seconds) const {
  const auto bring = [&](std::span<const double> all) -> DeviceInput<double> {
    Stopwatch stopwatch;
    const double* given = call.vectors.share_of(all, index);
    DeviceInput<double> own = matrix_ != nullptr && matrix_->redistribution
                                  ? buffer_of(device(), matrix_->redistribution->move_rows(given))
                                  : DeviceInput<double>(device(), given, driver_->system().rows);
    if (own.data() == given && communicator_.is_alone()) return own;
    device().synchronize();
    // So that no part counts another's upload as its solve.
    communicator_.meet();
    seconds.upload += stopwatch.lap();
    return own;
  };
  Column& column = columns.emplace_back(driver_->system(), bring(call.vectors.b).data());
  column.has_x = column.has_guess = call.has_guess;
  column.is_one_of_many = call.vectors.columns > 2;
  if (column.has_x) column.problem.import_guess(bring(call.vectors.guess).data(), column.x.data());
}

void PartSolver::write_x(const Column& column, double* x, Timings& seconds) const {
  const Count rows = driver_->system().rows;
  const Redistribution* redistribution = matrix_ != nullptr ? matrix_->redistribution.get() : nullptr;
  const bool is_direct = redistribution == nullptr && (rows == 0 || device().holds(x));
  const Buffer<double> staged(device(), is_direct ? 0 : rows);
  column.problem.export_solution(column.x.data(), is_direct ? x : staged.data());
  device().synchronize();
  if (is_direct) return;
  Stopwatch stopwatch;
  if (redistribution != nullptr) {
    redistribution->return_rows(staged.data(), x);
  } else {
    device().copy(x, staged.data(), staged.bytes());
  }
  device().synchronize();
  seconds.download += stopwatch.lap();
}

// As a column, so that it is brought into the range of single precision like any b.
void PartSolver::precondition(const Vectors& vectors) {
  begin_change();
  driver_->prepare();
  setup_seconds_ += driver_->take_setup_seconds();
  Timings unused;
  std::deque<Column> columns;
  add_column({vectors, {}, false}, 0, columns, unused);
  driver_->precondition(columns.front());
  write_x(columns.front(), vectors.share_of(vectors.x, 0), unused);
  is_changing_ = false;
}

Result PartSolver::result_of(Outcome& outcome, const SolveOptions& options) {
  const Strategy& strategy = driver_->strategy();
  const Preconditioning* preconditioner = strategy.preconditioner();
  Result result = {
      .notes = strategy.notes(),
      .iterations = outcome.iterations,
      .relative_residual = outcome.relative.plain,
      .scaled_residual = outcome.relative.scaled,
      .error_estimate = outcome.error.value_or(1),
      .history = std::move(outcome.history),
      .condition_estimate = outcome.spectrum ? std::optional(outcome.spectrum->condition()) : std::nullopt,
      .method = strategy.attempt().method,
      .precond = strategy.attempt().precond,
      .precond_detail = preconditioner != nullptr ? preconditioner->detail() : "",
      .bytes_per_iteration =
          communicator_.merge(bytes_per_iteration(strategy.attempt().method, driver_->system()))};
  if (preconditioner != nullptr) result.levels = preconditioner->levels();
  explain(outcome, matrix_, options, result);
  if (std::string advice = strategy.advice(outcome); !advice.empty())
    result.warnings.push_back(std::move(advice));
  return result;
}

void PartSolver::solve_columns(Call& call, Count count) {
  Stopwatch stopwatch;
  Timings seconds;
  communicator_.meter().restart();
  const Count first = std::ssize(call.results);
  std::deque<Column> columns;
  std::vector<Column*> together;
  for (Count i = 0; i < count; ++i) {
    add_column(call, first + i, columns, seconds);
    if (!columns.back().problem.is_zero()) together.push_back(&columns.back());
  }
  call.is_stopped = call.is_stopped || !driver_->start_together(call.options, together);

  SolveOptions none_further = call.options;
  none_further.max_iterations = 0;
  for (Column& column : columns) {
    driver_->prepare();
    driver_->solve(call.is_stopped ? none_further : call.options, column);
    if (call.is_stopped && column.outcome.ending == Ending::limit) column.outcome.ending = Ending::monitor;
    call.is_stopped = call.is_stopped || column.outcome.ending == Ending::monitor;
    Result result = result_of(column.outcome, call.options);
    call.is_writing = true;
    write_x(column, call.vectors.share_of(call.vectors.x, std::ssize(call.results)), seconds);
    call.results.push_back(std::move(result));
  }

  const double late_setup = driver_->take_setup_seconds();
  setup_seconds_ += late_setup;
  seconds.setup = setup_seconds_;
  seconds.solve = stopwatch.lap() - late_setup - seconds.upload - seconds.download;
  seconds = communicator_.merge(LongestTimings{seconds}).seconds;
  for (Result& result : std::span(call.results).subspan(first)) {
    result.seconds = {(matrix_ != nullptr ? matrix_->upload_seconds : 0) + seconds.upload / count,
                      (matrix_ != nullptr ? matrix_->setup_seconds : 0) + seconds.setup,
                      seconds.solve / count, seconds.download / count};
    if (!communicator_.is_alone()) result.communication = read_meters(matrix_, communicator_, seconds.solve);
  }
}

std::vector<Result> PartSolver::solve(const Vectors& vectors, const SolveOptions& options) {
  communicator_.require_same(
      std::array<double, 5>{static_cast<double>(vectors.columns), options.rtol, options.atol,
                            static_cast<double>(iteration_limit(options)), static_cast<double>(options.stop)},
      "solve options or counts of right-hand sides");
  Call call = {vectors, options, communicator_.any(!vectors.guess.empty())};
  if (call.has_guess && vectors.guess.empty() && vectors.stride > 0)
    throw InputError("some ranks were given a guess, and some none");
  if (!communicator_.is_alone() && communicator_.any(static_cast<bool>(options.monitor))) {
    call.options.monitor = [&](const Progress& progress) {
      return !communicator_.any(options.monitor && !options.monitor(progress));
    };
  }

  begin_change();
  for (Count most = max_vectors; std::ssize(call.results) < vectors.columns;) {
    driver_->prepare();
    setup_seconds_ += driver_->take_setup_seconds();
    const Count count =
        std::min({vectors.columns - std::ssize(call.results), most, Count{driver_->columns_at_once()}});
    try {
      call.is_writing = false;
      communicator_.together([&] { solve_columns(call, count); });
    } catch (const OutOfMemory&) {
      // Some parts may have written x, and it may be b.
      if (!communicator_.is_alone() && communicator_.any(call.is_writing)) throw;
      if (count == 1 && !driver_->strategy().lighten()) throw;
      most = 1;
    }
  }
  is_changing_ = false;
  return std::move(call.results);
}

}  // namespace headrace
