#include <cmath>

#include "solve/least_squares/stages.hpp"
#include "solve/plan/forecast.hpp"

namespace headrace::fit {
namespace {

constexpr Count least_batch = 8;
constexpr Count most_batch = 64;
// A forecast from a plateau is cut to this many times the iterations so far.
constexpr double longest_outlook = 16;
// Past this condition, the smallest singular values cannot be told from those that are zero.
constexpr double clear_gap = 1e9;
// Of |B| (|B| |y| + |r|), what rounding may leave of a recomputed gradient.
constexpr double rounded_gradient = 1e-13;

}  // namespace

Outcome iterate(const Problem& problem, const Block& b, int count, Block& y, bool must_be_shortest,
                Journal& journal, const std::function<bool(double done, double left)>& is_slow) {
  const double norm = problem.norm();
  y = Block(problem.device(), {y.rows(), y.width()});
  y.randomise(count, problem.scales());
  Figures floors = b.norms();
  for (double& floor : floors) floor *= unit_rounding;
  floors[count] = null_residual * norm * y.norms()[count];
  Lsmr lsmr(problem, nullptr, problem.residual(b, y), y, floors);

  // The probe's residual, at even steps.
  std::vector<double> trend;
  for (Count done = 0;;) {
    const std::vector<LsmrState> states = lsmr.states();
    const LsmrState& probe = states[count];
    const Figures sizes = y.norms();
    if (!std::isfinite(sizes[count]))
      throw InputError("the iteration met a value that is not finite; check the operator");
    const bool has_vanished = sizes[count] <= vanished_probe;
    Outcome outcome = {.is_deficient = !has_vanished && probe.is_stopped != 0};
    // The damping bounds the singular values, whatever the probe shows.
    const double least = std::max(has_vanished || outcome.is_deficient ? probe.least_ratio : 0,
                                  problem.least_singular_value());
    outcome.condition = norm / std::max(least, least > 0 ? 0 : probe.least_ratio);
    const Figures magnifications = problem.magnifications(y, false);
    const auto error_of = [&](int c, double gradient) {
      return gradient == 0 && least > 0
                 ? 0
                 : std::min(1.0, magnifications[c] * gradient / (least * least * sizes[c]));
    };
    bool is_done = least > 0;
    double gradient = 0;
    for (int c = 0; c < count; ++c) {
      const bool is_settled = states[c].is_stopped != 0 && (has_vanished || outcome.is_deficient);
      is_done = is_done && (is_settled || error_of(c, states[c].gradient) <= journal.tolerance() / 10);
      if (states[c].gradient > 0)
        gradient = std::max(gradient, states[c].gradient / states[c].first_gradient);
    }
    if (outcome.is_deficient && must_be_shortest && !problem.is_scaled_uniformly()) return outcome;

    if (is_done || journal.is_stopped() || done >= journal.limit()) {
      const Block r = problem.residual(b, y);
      const Figures residuals = r.norms();
      const Figures gradients = problem.transposed_times(r).norms();
      const Figures even = problem.magnifications(y, true);
      outcome.error = 0;
      for (int c = 0; c < count; ++c) {
        if (states[c].first_gradient == 0) continue;
        const double rounding = rounded_gradient * norm * (norm * sizes[c] + residuals[c]);
        // A y of next to nothing is right where b is orthogonal to the columns.
        if (sizes[c] == 0 && gradients[c] <= rounding) continue;
        outcome.error =
            std::max({outcome.error, error_of(c, std::max(states[c].gradient, gradients[c] - rounding)),
                      even[c] * attainable_error(outcome.condition, residuals[c] / (norm * sizes[c]))});
      }
      if (outcome.is_deficient && outcome.condition > clear_gap) outcome.error = 1;
      outcome.is_final = !is_done || outcome.error <= journal.tolerance();
      if (!is_done && !journal.is_stopped()) journal.reach_limit();
      return outcome;
    }

    trend.resize(done / least_batch + 1, probe.residual);
    const double target = std::max(floors[count], vanished_probe * probe.least_ratio);
    const double left = probe.residual > target ? least_batch * iterations_to_reach(trend, target) : 0;
    const auto so_far = static_cast<double>(done);
    if (done > 0 && is_slow(so_far, std::min(left, longest_outlook * so_far))) return outcome;
    const Count batch = std::min(journal.limit() - done,
                                 std::clamp(done / 16 / least_batch * least_batch, least_batch, most_batch));
    lsmr.advance(static_cast<int>(batch));
    done += batch;
    journal.add(batch, gradient);
  }
}

}  // namespace headrace::fit
