#include "solve/plan/planner.hpp"

#include <algorithm>
#include <limits>

#include "solve/krylov/methods.hpp"
#include "solve/precond/catalog.hpp"

namespace headrace {
namespace {

constexpr double never = std::numeric_limits<double>::infinity();

// An attempt runs for enough iterations to show its rate, and for this share of another's price. A
// factorisation cannot be given up halfway, so it waits for longer.
constexpr Count least_iterations = 16;
constexpr double share_before_iterating = 0.25;
constexpr double share_before_factoring = 0.7;
// A forecast from a plateau is cut to this many times the iterations so far.
constexpr double longest_forecast = 16;
// The default rule takes Jacobi's iterations this much further, and multigrid's on a mesh no further.
constexpr double checked_jacobi_price = 1.6;
// Factors may take this many times the iterations so far to settle a doubt, or this many seconds.
constexpr double doubt_share = 10;
constexpr double doubt_seconds = 0.2;
// A preconditioner from older values may need this many times its first iterations, or if it never ran, of
// these.
constexpr double tolerated_slowing = 1.5;
constexpr Count unmeasured_iterations = 100;

Cost cost_of(const Features& features, const Plan& plan) {
  return factory_of(plan).cost(features, plan, never).value_or(Cost());
}

double iteration_seconds(const Features& features, const Attempt& attempt) {
  // The other methods have more steps, and no persistent kernel.
  return (is_cg(attempt.method) ? 1 : 3) * cost_of(features, attempt.precond).iteration;
}

double seconds_left(double iteration, Pace pace) {
  return iteration * std::min(pace.iterations_left, longest_forecast * static_cast<double>(pace.iterations));
}

void list(const Features& features, const Request& request, MatrixKind kind, Agenda& agenda) {
  agenda.kind = kind;
  agenda.candidates.clear();
  for (Attempt attempt : list_attempts(features, kind, request)) {
    // Between hosts a reduction's latency outweighs the further passes. An exact factor needs too few
    // iterations for that, and a user's preconditioner may be too far from linear.
    const Traits traits = traits_of(attempt.precond);
    if (request.method == Method::automatic && features.hosts > 1 && attempt.method == Method::cg &&
        !traits.is_exact && !traits.is_users)
      attempt.method = Method::pipelined_cg;
    // Deflation adds a reduction, which pipelining is there to avoid.
    attempt.precond.deflates |= !request.precond && attempt == Attempt{Method::cg, Plan{"jacobi"}} &&
                                features.forecast.is_bound_by_memory() &&
                                features.profile() == Profile::random_graph;
    agenda.candidates.push_back({attempt});
  }
}

// Of a solve by another candidate, where the time spent makes it worth a thought; otherwise infinite.
double price_of(const Features& features, const Agenda& agenda, const Candidate& other, double spent,
                double left) {
  const Plan& plan = other.attempt.precond;
  if (plan.name == agenda.current().precond.name) return never;
  const double allowed = spent / share_before_iterating;
  if (other.seconds) return *other.seconds <= allowed ? *other.seconds : never;
  const Factory& factory = factory_of(plan);
  if (factory.traits().is_exact) {
    const auto cost = factory.cost(features, plan,
                                   std::min((agenda.earlier_seconds + spent) / share_before_factoring, left));
    return cost ? cost->solve() : never;
  }
  double price = cost_of(features, plan).solve();
  if (price <= allowed) price *= factory.doubt(features);
  return price <= allowed ? price : never;
}

}  // namespace

Agenda first_agenda(const Features& features, const Request& request) {
  Agenda agenda;
  list(features, request, features.kind, agenda);
  std::vector<Candidate>& candidates = agenda.candidates;
  if (candidates.size() < 2 || request.precond) return agenda;
  const Plan& second = candidates[1].attempt.precond;
  const bool skips_jacobi =
      traits_of(second).is_multilevel &&
      checked_jacobi_price * features.forecast.jacobi_on_mesh() > cost_of(features, second).solve() &&
      features.profile() == Profile::mesh;
  if (skips_jacobi) std::ranges::rotate(candidates, candidates.begin() + 1);
  return agenda;
}

std::optional<Agenda> give_way(const Features& features, const Agenda& agenda, Pace pace) {
  if (pace.iterations < least_iterations || agenda.candidates.size() < 2) return std::nullopt;
  const double iteration = iteration_seconds(features, agenda.current());
  const double spent = iteration * static_cast<double>(pace.iterations);
  const double left = seconds_left(iteration, pace);
  Count chosen = 0;
  double price = left;
  for (Count other = 1; other < std::ssize(agenda.candidates); ++other) {
    const double own = price_of(features, agenda, agenda.candidates[other], spent, left);
    if (own >= price) continue;
    chosen = other;
    price = own;
  }
  if (chosen == 0) return std::nullopt;

  Agenda next = agenda;
  const auto first = next.candidates.begin();
  std::rotate(first + 1, first + chosen, first + chosen + 1);
  first->seconds = std::max(left, 2 * price);
  const Plan& plan = first[1].attempt.precond;
  const bool is_new = !first[1].seconds && !traits_of(plan).is_exact;
  next.earlier_seconds += spent + (is_new ? cost_of(features, plan).setup : 0);
  return next;
}

bool has_gone_stale(const Features& features, const Attempt& attempt, Pace pace, Count fresh_iterations) {
  const auto usual = static_cast<double>(fresh_iterations > 0 ? fresh_iterations : unmeasured_iterations);
  const auto iterations = static_cast<double>(pace.iterations);
  // Early forecasts are too gloomy to go by.
  return pace.iterations >= least_iterations && iterations >= usual &&
         iterations + pace.iterations_left > tolerated_slowing * usual &&
         seconds_left(iteration_seconds(features, attempt), pace) >
             cost_of(features, attempt.precond).solve();
}

Settlement factors_for_doubt(const Features& features, const Request& request, const Agenda& agenda,
                             Count iterations) {
  if (request.precond || !features.has_entries) return {};
  const double spent = iteration_seconds(features, agenda.current()) * static_cast<double>(iterations);
  Settlement settlement = {.most_seconds =
                               std::max(doubt_seconds, doubt_share * (agenda.earlier_seconds + spent))};
  std::vector<Candidate>& exact = settlement.candidates;
  for (const Candidate& candidate : agenda.candidates) {
    if (traits_of(candidate.attempt.precond).is_exact) exact.push_back(candidate);
  }
  // Rounding can deny a definite matrix its Cholesky factor.
  const Attempt pivoted = {Method::gmres, Plan{agenda.kind == MatrixKind::unsymmetric ? "lu" : "ldlt"}};
  if (request.method == Method::automatic && (exact.empty() || exact.back().attempt != pivoted))
    exact.push_back({pivoted});
  return settlement;
}

Agenda after_failure(const Features& features, const Request& request, Agenda agenda, Ending ending) {
  std::vector<Candidate>& candidates = agenda.candidates;
  const Candidate failed = candidates.front();
  const bool is_method_open = request.method == Method::automatic;
  const bool may_have_drifted = ending != Ending::slow && ending != Ending::indefinite;
  if (failed.attempt.method == Method::pipelined_cg && is_method_open && may_have_drifted) {
    for (Candidate& candidate : candidates) {
      if (is_cg(candidate.attempt.method)) candidate.attempt.method = Method::cg;
    }
    return agenda;
  }

  candidates.erase(candidates.begin());
  if (ending == Ending::slow) candidates.push_back(failed);
  // Multigrid works in single precision, so its word alone does not settle that a matrix is indefinite.
  const bool is_shown_indefinite = ending == Ending::indefinite && is_cg(failed.attempt.method) &&
                                   (!traits_of(failed.attempt.precond).is_multilevel || candidates.empty());
  if (is_shown_indefinite) candidates.clear();
  const bool needs_definite = request.precond && traits_of(*request.precond).needs_definite_matrix;
  if (is_shown_indefinite && is_method_open && !needs_definite)
    list(features, request, MatrixKind::indefinite, agenda);
  return agenda;
}

Agenda last_resort(const Features& features, const Request& request, Agenda agenda, Ending ending) {
  agenda.candidates.clear();
  // A positive diagonal may have been all that was definite about it.
  if (agenda.kind == MatrixKind::definite && request.method == Method::automatic && !request.precond &&
      ending != Ending::ill_conditioned)
    list(features, request, MatrixKind::indefinite, agenda);
  return agenda;
}

Agenda short_of_memory(const Features& features, const Request& request, Agenda agenda) {
  list(features, request, agenda.kind, agenda);
  std::erase_if(agenda.candidates, [](const Candidate& candidate) {
    return traits_of(candidate.attempt.precond).is_multilevel;
  });
  return agenda;
}

}  // namespace headrace
