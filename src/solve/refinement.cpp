#include "solve/refinement.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "solve/condition.hpp"

namespace headrace {
namespace {

// Not a multiple of the rows: in rounded arithmetic, a small ill-conditioned matrix can need over ten times
// as many.
constexpr Count default_max_iterations = 200'000;

// No run aims below this share of the residual that it starts from, since the true one cannot follow.
constexpr double deepest_first_run = unit_roundoff;
// Later runs may start at the rounding floor, and this much shows whether they do.
constexpr double deepest_later_run = 1e-3;
// They also aim below the tolerance, to leave room for the drift that made them necessary.
constexpr double later_run_margin = 0.5;
// How many runs may gain less than a factor of two.
constexpr int max_weak_runs = 3;

bool is_finite(const ResidualNorms& norms) {
  return std::isfinite(norms.plain) && std::isfinite(norms.scaled);
}

std::optional<Ending> ending_of(CgStop stop) {
  if (stop == CgStop::indefinite) return Ending::indefinite;
  if (stop == CgStop::diverged) return Ending::diverged;
  if (stop == CgStop::overflowed) return Ending::overflowed;
  return std::nullopt;
}

class Refinement {
 public:
  Refinement(const System& system, const ScaledProblem& problem, ResidentCg* resident, Buffer<double>& x,
             const SolveOptions& options)
      : system_(system),
        problem_(problem),
        options_(options),
        best_(x),
        cg_(system, problem.weights(), resident),
        max_iterations_(options.max_iterations.value_or(default_max_iterations)) {
    const ResidualNorms b = problem.b_norms();
    targets_ = {
        problem.weighted(options.atol), options.rtol * b.plain,
        options.stop == StopRule::both ? options.rtol * b.scaled : std::numeric_limits<double>::infinity()};
  }

  Outcome run(bool has_guess) {
    if (has_guess) residual_ = measure(best_);
    if (!has_guess || !is_finite(residual_.bounds)) start_from_zero();
    outcome_.history.push_back(relative(residual_.norms).plain);

    std::optional<Ending> ending;
    for (bool is_first = true; !ending && !is_converged(); is_first = false) {
      ending = outcome_.iterations < max_iterations_ ? improve(is_first) : Ending::limit;
    }
    if (ending == Ending::stagnated && problem_.strains_range()) ending = Ending::overflowed;
    outcome_.ending = ending && !is_converged() ? *ending : Ending::converged;
    outcome_.relative = relative(residual_.norms);
    outcome_.reached = reached_by(residual_.bounds);
    return std::move(outcome_);
  }

 private:
  bool is_converged() const { return targets_.are_met_by(residual_.bounds); }

  ResidualNorms relative(const ResidualNorms& norms) const {
    return {norms.plain / problem_.b_norms().plain, norms.scaled / problem_.b_norms().scaled};
  }

  double reached_by(const ResidualNorms& norms) const {
    const auto [plain, scaled] = relative(norms);
    return options_.stop == StopRule::both ? std::max(plain, scaled) : plain;
  }

  double reached_by(const CgRecord& record) const {
    return reached_by(ResidualNorms{std::sqrt(record.squares.plain), std::sqrt(record.squares.scaled)});
  }

  void start_from_zero() {
    system_.device.fill_bytes(best_.data(), 0, best_.bytes());
    problem_.copy_b(cg_.residual());
    residual_ = {problem_.b_norms(), problem_.b_norms()};
  }

  // Leaves x's residual where the next run starts from.
  TrueResidual measure(Buffer<double>& x) { return problem_.residual(x.data(), cg_.residual()); }

  StopTargets targets_of_run(bool is_first) const {
    const double margin = is_first ? 1 : later_run_margin;
    const double deepest = is_first ? deepest_first_run : deepest_later_run;
    return {margin * targets_.absolute, std::max(margin * targets_.plain, deepest * residual_.norms.plain),
            std::max(margin * targets_.scaled, deepest * residual_.norms.scaled)};
  }

  // One run from the best x. Returns why there should be no other.
  std::optional<Ending> improve(bool is_first) {
    const StopTargets targets = targets_of_run(is_first);
    std::vector<CgRecord> records;
    std::optional<Ending> ending = iterate(targets, records);
    if (const auto condition = estimate_condition(records)) {
      outcome_.condition = std::max(*condition, outcome_.condition.value_or(1));
    }
    if (ending_of(cg_.stop())) replay_to_best(targets, records);

    Buffer<double>& candidate = cg_.solution();
    problem_.add_base(best_.data(), candidate.data());
    const TrueResidual residual = measure(candidate);
    if (!is_finite(residual.bounds)) return ending.value_or(Ending::overflowed);

    // An interrupted run's last iterate has the smallest error in A's norm, even while its residual is
    // larger.
    const bool was_interrupted = is_first && (ending == Ending::limit || ending == Ending::monitor);
    const double gain = reached_by(residual_.norms) / reached_by(residual.norms);
    if (gain > 1 || was_interrupted || targets_.are_met_by(residual.bounds)) {
      best_.swap(candidate);
      residual_ = residual;
    }
    if (!ending && (gain <= 1 || (gain < 2 && ++weak_runs_ == max_weak_runs))) ending = Ending::stagnated;
    return ending;
  }

  std::optional<Ending> iterate(const StopTargets& targets, std::vector<CgRecord>& records) {
    cg_.start(targets);
    while (outcome_.iterations < max_iterations_) {
      for (const CgRecord& record : cg_.iterate(max_iterations_ - outcome_.iterations)) {
        records.push_back(record);
        outcome_.history.push_back(std::sqrt(record.squares.plain) / problem_.b_norms().plain);
        outcome_.running = reached_by(record);
        ++outcome_.iterations;
      }
      const bool goes_on =
          !options_.monitor || options_.monitor({outcome_.iterations, outcome_.history.back()});
      if (const auto failure = ending_of(cg_.stop())) return failure;
      if (!goes_on) return Ending::monitor;
      if (cg_.stop() == CgStop::reached) return std::nullopt;
    }
    return Ending::limit;
  }

  // A run that broke down may have passed a far better x on its way. It gives the same bits when repeated, so
  // going back there costs time on failure alone, and no memory.
  void replay_to_best(const StopTargets& targets, const std::vector<CgRecord>& records) {
    const auto best = std::ranges::min_element(records, {}, [&](const CgRecord& r) { return reached_by(r); });
    if (records.end() - best <= 1) return;
    measure(best_);
    cg_.start(targets);
    for (Count left = best - records.begin() + 1; left > 0 && cg_.stop() == CgStop::running;) {
      left -= std::ssize(cg_.iterate(left));
    }
  }

  const System& system_;
  const ScaledProblem& problem_;
  const SolveOptions& options_;
  Buffer<double>& best_;
  ConjugateGradients cg_;
  Count max_iterations_;
  StopTargets targets_;
  // Of the best x.
  TrueResidual residual_;
  int weak_runs_ = 0;
  Outcome outcome_;
};

}  // namespace

Outcome refine(const System& system, const ScaledProblem& problem, ResidentCg* resident, Buffer<double>& x,
               bool has_guess, const SolveOptions& options) {
  if (!problem.is_zero()) return Refinement(system, problem, resident, x, options).run(has_guess);
  system.device.fill_bytes(x.data(), 0, x.bytes());
  return {.history = {0}};
}

}  // namespace headrace
