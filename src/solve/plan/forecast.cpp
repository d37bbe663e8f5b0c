#include "solve/plan/forecast.hpp"

#include <cmath>
#include <limits>

#include "solve/direct/costs.hpp"

namespace headrace {
namespace {

// A CPU's data sheet is unknown; this is what a few cores reach.
constexpr double cpu_bandwidth = 25e9;
constexpr double share_of_peak = 0.8;

// Seconds however small the matrix, and passes over it.
struct Effort {
  double latency;
  double passes;
};

struct Efforts {
  Effort jacobi_iteration;
  Effort multigrid_iteration;
  Effort multigrid_setup;
};

constexpr Efforts gpu_costs = {{5e-6, 1}, {70e-6, 3}, {2e-3, 70}};
constexpr Efforts cpu_costs = {{2e-6, 1}, {30e-6, 5.5}, {0.5e-3, 130}};

double seconds_of(Effort cost, double pass) { return cost.latency + cost.passes * pass; }

// For each point along a cube's edge.
constexpr double jacobi_iterations_per_point = 9;
// In solves of the easiest mesh of that size.
constexpr double untried_jacobi_price = 10;

}  // namespace

Forecast Forecast::of(Communicator& communicator, Count own_rows, Count entries) {
  const Device& device = communicator.device();
  const Count rows = communicator.merge(own_rows);
  const double bandwidth =
      std::ranges::min(communicator.gather(device.properties().peak_bandwidth.value_or(0)));
  return {rows, entries, device.is_gpu() ? std::optional(bandwidth) : std::nullopt};
}

Forecast::Forecast(Count rows, Count entries, std::optional<double> peak_bandwidth)
    : is_gpu_(peak_bandwidth.has_value()),
      rows_(rows),
      entries_(entries),
      bandwidth_(larger(share_of_peak * peak_bandwidth.value_or(0), cpu_bandwidth)),
      pass_(streaming(10 * entries_ + 88 * rows_)) {}

double Forecast::jacobi_iteration() const {
  return seconds_of((is_gpu_ ? gpu_costs : cpu_costs).jacobi_iteration, pass_);
}

double Forecast::multigrid_iteration() const {
  return seconds_of((is_gpu_ ? gpu_costs : cpu_costs).multigrid_iteration, pass_);
}

bool Forecast::is_bound_by_memory() const {
  return pass_ > 4 * (is_gpu_ ? gpu_costs : cpu_costs).jacobi_iteration.latency;
}

double Forecast::jacobi_on_mesh() const {
  return jacobi_iterations_per_point * std::cbrt(rows_) * jacobi_iteration();
}

double Forecast::multigrid_setup() const {
  return seconds_of((is_gpu_ ? gpu_costs : cpu_costs).multigrid_setup, pass_);
}

double Forecast::untried_jacobi_iterations() const {
  return untried_jacobi_price * jacobi_iterations_per_point * std::cbrt(rows_);
}

double Forecast::direct_analysis() const { return direct::analysis_seconds(rows_, entries_, is_gpu_); }

// Nested dissection's counts on a square and on a cube, by the rows s of the first separator.
Forecast::Factors Forecast::factors(const GraphShape& shape, bool is_lu, bool is_complex) const {
  const double numbers = is_complex ? 2 : 1;
  const double s = shape.separator / numbers;
  const double rows = rows_ / numbers;
  const double entries = std::min(
      rows * rows / 2, 3 * entries_ / (numbers * numbers) + s * s * (shape.dimension < 2.5 ? 20 : 8));
  const direct::FactorSize size = {static_cast<Count>(entries),
                                   std::min(entries * rows / 3, (shape.dimension < 2.5 ? 10 : 5) * s * s * s),
                                   2 * entries};
  const direct::FactorCost cost = direct::guess_cost(
      size, static_cast<Count>(rows), is_lu ? direct::Kind::lu : direct::Kind::ldlt, is_complex, is_gpu_);
  return {direct_analysis() + cost.factoring, cost.substitution,
          (is_lu ? 2 : 1) * numbers * sizeof(float) * entries};
}

double iterations_to_reach(std::span<const double> residuals, double target) {
  const std::size_t half = residuals.size() / 2;
  const double gain =
      half > 0 ? std::log(residuals.end()[-1 - static_cast<Count>(half)] / residuals.back()) : 0;
  if (!(gain > 0)) return std::numeric_limits<double>::infinity();
  return half * std::log(residuals.back() / target) / gain;
}

}  // namespace headrace
