#include "simulation.hpp"

#include <cmath>

#include <fmt/format.h>

#include "base/stopwatch.hpp"

namespace headrace::cli {
namespace {

// Of the slowest mode's way, after the last step.
constexpr double share_left = 0.05;

// Where each row's diagonal entry is, or would be.
std::int64_t diagonal_place(const HostCsr& a, std::int64_t row) {
  const auto columns = a.column_indices.begin();
  return std::lower_bound(columns + a.row_offsets[row], columns + a.row_offsets[row + 1], row) - columns;
}

double diagonal_at(const HostCsr& a, std::int64_t row) {
  const std::int64_t place = diagonal_place(a, row);
  return place < a.row_offsets[row + 1] && a.column_indices[place] == row ? a.values[place] : 0;
}

// Many write the Laplacian with a negative diagonal, with which the field would grow without end. The
// solution stays the same.
void make_it_decay(ViewInputs& inputs) {
  for (std::int64_t row = 0; row < inputs.a.rows; ++row) {
    if (diagonal_at(inputs.a, row) > 0) return;
  }
  for (double& value : inputs.a.values) value = -value;
  for (double& value : inputs.b) value = -value;
}

void add_to_diagonal(HostCsr& a, double shift) {
  HostCsr sum = {a.rows, a.columns};
  sum.row_offsets.reserve(a.rows + 1);
  sum.column_indices.reserve(a.nonzeros() + a.rows);
  sum.values.reserve(a.nonzeros() + a.rows);
  const auto take = [&](std::int64_t begin, std::int64_t end) {
    sum.column_indices.insert(sum.column_indices.end(), a.column_indices.begin() + begin,
                              a.column_indices.begin() + end);
    sum.values.insert(sum.values.end(), a.values.begin() + begin, a.values.begin() + end);
  };
  for (std::int64_t row = 0; row < a.rows; ++row) {
    const std::int64_t place = diagonal_place(a, row);
    const double diagonal = diagonal_at(a, row);
    take(a.row_offsets[row], place);
    sum.column_indices.push_back(static_cast<std::int32_t>(row));
    sum.values.push_back(diagonal + shift);
    take(place + (diagonal != 0 ? 1 : 0), a.row_offsets[row + 1]);
    sum.row_offsets.push_back(sum.nonzeros());
  }
  a = std::move(sum);
}

// |x| / |b| of a rough solution is about the slowest mode's time. A singular matrix has only its fastest to
// go by.
double slowest_time(const Context& context, const ViewInputs& inputs, const SolverOptions& options) {
  const auto size_of = [&](std::span<const double> vector) {
    const auto [low, high] = std::ranges::minmax(vector);
    return std::max(-low, high);
  };
  HostArray<double> x(inputs.b.size());
  const Result rough = Solver(Matrix(context, inputs.a.view()), options)
                           .solve(inputs.b, x, {.rtol = 1e-2, .max_iterations = 2000});
  const double slowest = size_of(x) / size_of(inputs.b);
  if (rough.converged() && std::isnormal(slowest)) return slowest;
  const double fastest = inputs.a.values.empty() ? 1 : 1 / size_of(inputs.a.values);
  return fastest * std::cbrt(inputs.a.rows * inputs.a.rows) / 3;
}

}  // namespace

Simulation::Simulation(const Context& context, ViewInputs& inputs, const ViewArguments& arguments)
    : context_(context),
      steps_(arguments.steps.value_or(1)),
      components_(inputs.placement.components),
      rtol_(arguments.rtol),
      dt_(arguments.dt),
      field_(context, sizeof(double) * inputs.placement.size, arguments.path),
      solver_(blaming(arguments.matrix, [&] { return make_solver(inputs, arguments); })),
      b_(context, inputs.b),
      load_(context, dt_ ? inputs.b.size() : 0),
      kept_(buffer_of(*device_of(context), inputs.placement.kept)),
      kept_values_(context, kept_.size()) {}

// A step solves (A + I / dt) u' = b + u / dt.
Solver Simulation::make_solver(ViewInputs& inputs, const ViewArguments& arguments) {
  const SolverOptions options = {
      .block_size = inputs.block_size, .coordinates = inputs.coordinates, .dimensions = inputs.dimensions};
  if (arguments.steps) {
    make_it_decay(inputs);
    if (!dt_) {
      const double dt = slowest_time(context_, inputs, options) * (std::pow(share_left, -1.0 / steps_) - 1);
      // With two digits, so that --dt can repeat it.
      dt_ = std::strtod(fmt::format("{:.2g}", dt).c_str(), nullptr);
    }
    add_to_diagonal(inputs.a, 1 / *dt_);
  }
  return Solver(consume_matrix(context_, std::move(inputs.a)), options);
}

void Simulation::advance() {
  const std::int64_t earlier_host_bytes = field_.sharing().host_bytes;
  Stopwatch stopwatch;
  SharedBuffer::Mapping mapping = field_.map();
  const std::span<double> u = kept_.empty() ? mapping.as<double>() : kept_values_;
  totals_.hand_over_seconds += stopwatch.lap();

  // The first step starts from zero.
  const bool follows_a_step = dt_ && totals_.frames > 0;
  if (follows_a_step) view::implicit_load(context_, b_, u, *dt_, load_);
  last_ = solver_.solve(follows_a_step ? load_ : b_, u,
                        {.rtol = rtol_, .guess = follows_a_step ? u : std::span<double>()});
  if (!kept_.empty()) view::spread(context_, u, kept_.span(), 0, mapping.as<double>());
  range_ = view::range_of(context_, mapping.as<double>(), components_);
  totals_.solve_seconds += stopwatch.lap();

  mapping.release();
  totals_.hand_over_seconds += stopwatch.lap();
  // Coordinates that only place the points are no cause for a warning.
  std::erase_if(last_.warnings, [](const std::string& text) { return text.starts_with("the coordinates"); });
  ++totals_.frames;
  totals_.iterations += last_.iterations;
  totals_.traffic_bytes +=
      static_cast<double>(last_.iterations) * static_cast<double>(last_.bytes_per_iteration);
  totals_.host_bytes += field_.sharing().host_bytes - earlier_host_bytes;
  if (context_.is_gpu() && (last_.precond == Preconditioner::cholesky || last_.precond == Preconditioner::lu))
    totals_.host_bytes += last_.iterations * static_cast<std::int64_t>(field_.bytes());
}

std::string Simulation::caption() const {
  return dt_ ? fmt::format("t = {:.6g}", totals_.frames * *dt_) : "";
}

}  // namespace headrace::cli
