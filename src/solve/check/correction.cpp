#include "solve/check/correction.hpp"

#include <algorithm>
#include <cmath>

namespace headrace {
namespace {

// How far the true residual may lie above the running one, or above its own rounding.
constexpr double drift_margin = 10;
constexpr double rounding_margin = 30;
// A run may take this many times the iterations that came before it, where those are enough to go by.
constexpr Count patience = 3;
constexpr Count least_telling_iterations = 5;
constexpr Count least_plateau = 40;

System without_order(System system) {
  system.user_rows = nullptr;
  return system;
}

}  // namespace

Correction::Correction(const Engine& engine, const double* r)
    : engine_(engine), unordered_(without_order(engine.system)), problem_(unordered_, r) {}

ResidualNorms Correction::shares_of(const double* vector) const {
  return problem_.relative(problem_.norms_of(vector));
}

void Correction::iterate(const SolveOptions& options, double reduction, Outcome& outcome) {
  const System& system = engine_.system;
  const double start = outcome.history.back();
  SolveOptions own = {.rtol = reduction, .max_iterations = options.max_iterations, .stop = StopRule::both};
  if (options.monitor) {
    own.monitor = [&](const Progress& progress) {
      return options.monitor({progress.iterations, start * progress.relative_residual});
    };
  }

  Outcome inner = {.iterations = outcome.iterations, .history = {1}, .spectrum = outcome.spectrum};
  // A fresh run's residual often rises at first, so until it has had its time, the attempt's iterations so
  // far are the better forecast.
  Engine patient = engine_;
  const Count earlier = outcome.iterations - engine_.first_iteration;
  patient.is_too_slow = [&](Count iterations, double iterations_left) {
    if (iterations < patience * earlier) iterations_left = std::min<double>(iterations_left, earlier);
    return engine_.is_too_slow && engine_.is_too_slow(iterations, iterations_left);
  };
  // On a null space its residual wanders on for hundreds of iterations.
  if (engine_.method == Method::bicgstab && earlier >= least_telling_iterations)
    patient.longest_plateau = std::max(patience * earlier, least_plateau);
  Run run(patient, own, problem_, inner);
  problem_.copy_b(run.residual());
  failure = run.iterate(problem_.b_norms(), true);
  for (const double share : std::span(inner.history).subspan(1)) outcome.history.push_back(start * share);
  outcome.iterations = inner.iterations;
  outcome.spectrum = inner.spectrum;
  if (run.has_passed_its_best()) {
    last_iterate = Buffer<double>::copy_of(system.device, run.solution().data(), system.rows);
    problem_.copy_b(run.residual());
    run.replay();
  }
  d.swap(run.solution());
}

void Correction::run(const SolveOptions& options, double reduction, Outcome& outcome) {
  iterate(options, reduction, outcome);
  const System& system = engine_.system;
  leftover = {system.device, system.rows};
  const TrueResidual residual = problem_.residual(d.data(), leftover.data());
  for (const Buffer<double>* vector : {&d, &leftover})
    problem_.export_solution(vector->data(), vector->data());
  left = problem_.relative(residual.norms);
  const double rounding = problem_.relative(residual.rounding).scaled;
  is_solved = left.scaled <= std::max(drift_margin * reduction, rounding_margin * rounding);
  if (!failure && !std::isfinite(left.plain + left.scaled)) failure = Ending::overflowed;
}

std::optional<Spectrum> Correction::run_apart(const SolveOptions& options, double reduction,
                                              Count most_iterations, const Outcome& outcome) {
  engine_.is_too_slow = nullptr;
  SolveOptions own = {.max_iterations = outcome.iterations + most_iterations};
  if (options.monitor) {
    own.monitor = [&](const Progress& /*progress*/) {
      return options.monitor({outcome.iterations, outcome.history.back()});
    };
  }
  Outcome apart = {.iterations = outcome.iterations, .history = {1}};
  run(own, reduction, apart);
  return apart.spectrum;
}

}  // namespace headrace
