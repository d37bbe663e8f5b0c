#include "headrace/solver.hpp"

#include <algorithm>
#include <deque>

#include <fmt/format.h>

#include "base/stopwatch.hpp"
#include "headrace/error.hpp"
#include "solve/diagnosis.hpp"
#include "solve/driver.hpp"
#include "solve/refusals.hpp"
#include "sparse/refusals.hpp"

namespace headrace {
namespace {

// The vectors of one call, whose guess may be one column for all.
struct Vectors {
  std::span<const double> b;
  std::span<double> x;
  std::span<const double> guess;
  Count rows;

  template <class T>
  std::span<T> column(std::span<T> all, Count index) const {
    return std::ssize(all) > rows ? all.subspan(index * rows, rows) : all;
  }
};

}  // namespace

struct Solver::Impl {
  Context context;
  // Absent where a user's operator stands for it.
  std::optional<Matrix> matrix;
  std::unique_ptr<Driver> driver;

  // What the solver itself spent on its present values.
  double setup_seconds = 0;

  Device& device() const { return *device_of(context); }
  const MatrixData* data() const { return matrix ? &data_of(*matrix) : nullptr; }

  void set_up(Count rows, std::shared_ptr<const Operator> map, const SolverOptions& options) {
    Stopwatch stopwatch;
    check_options(options, rows, matrix.has_value());
    const DeviceScope scope(device());
    driver = std::make_unique<Driver>(device(), data(), std::move(map), options);
    driver->strategy().take_setup_seconds();
    setup_seconds = stopwatch.lap();
  }

  void follow_values(Reuse reuse) {
    Stopwatch stopwatch;
    driver->prepare(reuse);
    driver->strategy().take_setup_seconds();
    setup_seconds = stopwatch.lap();
  }

  // Brings one column to the device.
  void add_column(const Vectors& vectors, Count index, std::deque<Column>& columns, Timings& seconds) {
    Stopwatch stopwatch;
    const std::span<const double> b = vectors.column(vectors.b, index);
    const std::span<const double> guess = vectors.column(vectors.guess, index);
    const DeviceInput<double> own_b(device(), b.data(), vectors.rows);
    const DeviceInput<double> own_guess(device(), guess.data(), std::ssize(guess));
    if (own_b.data() != b.data() || own_guess.data() != guess.data()) {
      device().synchronize();
      seconds.upload += stopwatch.lap();
    }
    Column& column = columns.emplace_back(driver->system(), own_b.data());
    column.has_x = !guess.empty();
    if (column.has_x) column.problem.import_guess(own_guess.data(), column.x.data());
  }

  void write_x(const Column& column, std::span<double> x, Timings& seconds) const {
    const Buffer<double> staged(device(), x.empty() || device().holds(x.data()) ? 0 : std::ssize(x));
    column.problem.export_solution(column.x.data(), staged.empty() ? x.data() : staged.data());
    device().synchronize();
    if (staged.empty()) return;
    Stopwatch stopwatch;
    device().copy(x.data(), staged.data(), staged.bytes());
    seconds.download += stopwatch.lap();
  }

  Result result_of(Outcome& outcome, const SolveOptions& options) {
    const Strategy& strategy = driver->strategy();
    const Preconditioning* preconditioner = strategy.preconditioner();
    Result result = {.notes = strategy.notes(),
                     .iterations = outcome.iterations,
                     .relative_residual = outcome.relative.plain,
                     .scaled_residual = outcome.relative.scaled,
                     .history = std::move(outcome.history),
                     .condition_estimate = outcome.condition,
                     .method = strategy.attempt().method,
                     .precond = strategy.attempt().precond,
                     .precond_detail = preconditioner != nullptr ? preconditioner->detail() : "",
                     .bytes_per_iteration = bytes_per_iteration(strategy.attempt().method, driver->system())};
    explain(outcome, data(), options, result);
    if (std::string advice = strategy.advice(outcome); !advice.empty())
      result.warnings.push_back(std::move(advice));
    return result;
  }

  // Solves `count` columns from the first that has no result yet. `is_stopped` is the monitor's word.
  void solve_columns(const Vectors& vectors, Count count, const SolveOptions& options, bool& is_stopped,
                     std::vector<Result>& results) {
    Stopwatch stopwatch;
    Timings seconds;
    const Count first = std::ssize(results);
    std::deque<Column> columns;
    std::vector<Column*> together;
    for (Count i = 0; i < count; ++i) {
      add_column(vectors, first + i, columns, seconds);
      if (!columns.back().problem.is_zero()) together.push_back(&columns.back());
    }
    is_stopped = is_stopped || !driver->start_together(options, together);

    SolveOptions none_further = options;
    none_further.max_iterations = 0;
    for (Column& column : columns) {
      driver->prepare();
      driver->solve(is_stopped ? none_further : options, column);
      if (is_stopped && column.outcome.ending == Ending::limit) column.outcome.ending = Ending::monitor;
      is_stopped = is_stopped || column.outcome.ending == Ending::monitor;
      write_x(column, vectors.column(vectors.x, std::ssize(results)), seconds);
      results.push_back(result_of(column.outcome, options));
    }

    const double late_setup = driver->strategy().take_setup_seconds();
    setup_seconds += late_setup;
    seconds.solve = stopwatch.lap() - late_setup - seconds.upload - seconds.download;
    for (Result& result : std::span(results).subspan(first)) {
      result.seconds = {(matrix ? matrix->upload_seconds() : 0) + seconds.upload / count,
                        (matrix ? matrix->setup_seconds() : 0) + setup_seconds, seconds.solve / count,
                        seconds.download / count};
    }
  }
};

Solver::Solver(const Matrix& matrix, const SolverOptions& options)
    : impl_(new Impl{.context = matrix.context(), .matrix = matrix}) {
  check_square(data_of(matrix));
  impl_->set_up(matrix.rows(), nullptr, options);
}

Solver::Solver(const Context& context, std::shared_ptr<const Operator> matrix, const SolverOptions& options)
    : impl_(new Impl{.context = context}) {
  const Count rows = matrix ? matrix->rows() : -1;
  if (rows < 0 || rows > max_dimension)
    throw InputError(fmt::format("a solver needs an operator of 0 to {} rows", max_dimension));
  impl_->set_up(rows, std::move(matrix), options);
}

Solver::Solver(Solver&& other) noexcept = default;
Solver& Solver::operator=(Solver&& other) noexcept = default;
Solver::~Solver() = default;

void Solver::update_values(std::span<const double> values, Reuse reuse) {
  if (!impl_->matrix) throw InputError("update_values needs a Matrix; an Operator holds its own values");
  impl_->matrix->update_values(values);
  const DeviceScope scope(impl_->device());
  impl_->follow_values(reuse);
}

Result Solver::solve(std::span<const double> b, std::span<double> x, const SolveOptions& options) {
  return std::move(solve_many(1, b, x, options).front());
}

std::vector<Result> Solver::solve_many(std::int64_t columns, std::span<const double> b, std::span<double> x,
                                       const SolveOptions& options) {
  Driver& driver = *impl_->driver;
  const Vectors vectors = {b, x, options.guess, driver.system().rows};
  check_options(options);
  check_lengths(columns, vectors.rows, b.size(), x.size(), options.guess.size());
  const DeviceScope scope(impl_->device());

  std::vector<Result> results;
  bool is_stopped = false;
  for (Count most = max_vectors; std::ssize(results) < columns;) {
    driver.prepare();
    impl_->setup_seconds += driver.strategy().take_setup_seconds();
    const Count count = std::min({columns - std::ssize(results), most, Count{driver.columns_at_once()}});
    try {
      impl_->solve_columns(vectors, count, options, is_stopped, results);
    } catch (const OutOfMemory&) {
      if (count == 1 && !driver.strategy().lighten()) throw;
      most = 1;
    }
  }
  return results;
}

}  // namespace headrace
