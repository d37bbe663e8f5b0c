#include "solve/plan/planner.hpp"

#include <algorithm>
#include <limits>

#include "solve/krylov/methods.hpp"
#include "solve/precond/catalog.hpp"

namespace headrace {
namespace {

constexpr double never = std::numeric_limits<double>::infinity();

// An attempt runs for enough iterations to show its rate, and for this share of another's price. Jacobi's
// rate shows sooner beside its cost, since it has no set-up.
constexpr Count least_iterations = 16;
constexpr double share_before_moving = 0.25;
constexpr double share_before_factoring = 0.15;
constexpr double jacobi_share_before_factoring = 0.1;
// Factors are sure to work, so another iteration must promise to be this much sooner, and the second time
// that.
constexpr double first_move_share = 0.7;
constexpr double second_move_share = 0.2;
constexpr int most_moves = 2;
// Before any iteration, a mere guess at them must promise this.
constexpr double first_choice_share = 0.6;
// A guess at the factors may be far too high, so they are analysed anyway once iterating has cost this many
// analyses.
constexpr double analyses_before_doubt = 1.25;
// What a column takes among others, of its time alone.
constexpr double column_share = 0.4;
// A forecast from a plateau is cut to this many times the iterations so far.
constexpr double longest_forecast = 16;
// The default rule takes Jacobi's iterations this much further, and multigrid's on a mesh no further.
constexpr double checked_jacobi_price = 1.6;
// Factors may take this many times the iterations so far to settle a doubt.
constexpr double doubt_share = 10;
// A preconditioner from older values may need this many times its first iterations, or if it never ran, of
// these.
constexpr double tolerated_slowing = 1.5;
constexpr Count unmeasured_iterations = 100;

Cost cost_of(const Features& features, const Plan& plan) {
  return factory_of(plan).cost(features, plan, never).value_or(Cost());
}

double iteration_seconds(const Features& features, const Attempt& attempt) {
  // The other methods have more steps, and no persistent kernel.
  const double factor = is_cg(attempt.method) ? 1 : traits_of(attempt.precond).is_diagonal ? 3 : 2;
  return factor * cost_of(features, attempt.precond).iteration;
}

// Of a usual solve with a preconditioner that is not exact.
double usual_price(const Features& features, const Attempt& attempt) {
  const Cost cost = cost_of(features, attempt.precond);
  return cost.setup + cost.iterations * iteration_seconds(features, attempt);
}

double doubted_price(const Features& features, const Attempt& attempt) {
  return usual_price(features, attempt) * factory_of(attempt.precond).doubt(features);
}

bool is_exact(const Candidate& candidate) { return traits_of(candidate.attempt.precond).is_exact; }

// With the later solves.
double price_of_factors(const Features& features, const Cost& cost) {
  return cost.solve() + column_share * static_cast<double>(features.later_solves) * cost.iteration;
}

// Infinite where the agenda has none, or they are out of reach.
double guess_at_factors(const Features& features, const Agenda& agenda) {
  const auto guess =
      std::ranges::any_of(agenda.candidates, is_exact) ? features.guess_factors() : std::nullopt;
  return guess ? price_of_factors(features, *guess) : never;
}

// Whether factors should take less than this. It asks nothing where their analysis alone would take longer.
bool are_factors_within(const Features& features, const Agenda& agenda, double seconds) {
  return features.forecast.direct_analysis() < seconds && guess_at_factors(features, agenda) < seconds;
}

void bring_forward(Agenda& agenda, bool (*is_wanted)(const Candidate&)) {
  const auto wanted = std::ranges::find_if(agenda.candidates, is_wanted);
  if (wanted != agenda.candidates.end()) std::rotate(agenda.candidates.begin(), wanted, wanted + 1);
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

// In seconds, for the current attempt.
struct Stake {
  double spent;
  double left;
};

// Of a solve by another iteration, where the time spent makes it worth a thought; otherwise infinite.
double price_of_iterating(const Features& features, const Agenda& agenda, const Candidate& other,
                          Stake stake) {
  if (other.attempt.precond.name == agenda.current().precond.name) return never;
  const double allowed = std::min(stake.spent / share_before_moving, stake.left);
  if (other.seconds.value_or(usual_price(features, other.attempt)) > allowed) return never;
  const double price = other.seconds ? *other.seconds : doubted_price(features, other.attempt);
  if (price > allowed) return never;
  const double share = agenda.moves == 0           ? first_move_share
                       : agenda.moves < most_moves ? second_move_share
                                                   : 0;
  return are_factors_within(features, agenda, share > 0 ? price / share : never) ? never : price;
}

// Whether they are worth making now, for this solve and the later ones.
bool are_factors_due(const Features& features, const Agenda& agenda, const Candidate& exact, Stake stake) {
  const Attempt& current = agenda.current();
  const Traits traits = traits_of(current.precond);
  const double check = is_cg(current.method) && traits.is_multilevel ? 1 : checked_jacobi_price;
  const double later = column_share * static_cast<double>(features.later_solves);
  const double left = check * (stake.left + later * (stake.spent + stake.left));
  const double seen = agenda.earlier_seconds + stake.spent * (1 + later);
  const double allowed =
      std::min(left, seen / (traits.is_diagonal ? jacobi_share_before_factoring : share_before_factoring));
  const bool is_overdue = std::min(seen, left) > analyses_before_doubt * features.forecast.direct_analysis();
  if (!is_overdue && !are_factors_within(features, agenda, allowed)) return false;
  const std::optional<Cost> cost = features.analyse(exact.attempt.precond, allowed);
  return cost && price_of_factors(features, *cost) < left;
}

}  // namespace

Agenda first_agenda(const Features& features, const Request& request) {
  Agenda agenda = {.reason = "that was asked for"};
  list(features, request, features.kind, agenda);
  std::vector<Candidate>& candidates = agenda.candidates;
  if (request.precond) return agenda;
  agenda.reason = "it needs no set-up, and will show its rate";
  if (candidates.size() < 2) return agenda;
  const Attempt second = candidates[1].attempt;
  const bool has_fields = second.precond.name == "block";
  const bool skips_jacobi = has_fields || (traits_of(second.precond).is_multilevel &&
                                           checked_jacobi_price * features.forecast.jacobi_on_mesh() >
                                               cost_of(features, second.precond).solve() &&
                                           features.profile() == Profile::mesh);
  if (!skips_jacobi) return agenda;
  std::ranges::rotate(candidates, candidates.begin() + 1);
  agenda.reason = has_fields ? "each field has a preconditioner that suits it"
                             : "its rows look like those of a large mesh";
  if (are_factors_within(features, agenda, first_choice_share * doubted_price(features, second))) {
    bring_forward(agenda, is_exact);
    agenda.reason = "its factors are forecast to be sooner than any iteration";
  }
  return agenda;
}

std::optional<Agenda> give_way(const Features& features, const Agenda& agenda, Pace pace) {
  if (pace.iterations < least_iterations || agenda.candidates.size() < 2) return std::nullopt;
  const double iteration = iteration_seconds(features, agenda.current());
  const Stake stake = {iteration * static_cast<double>(pace.iterations), seconds_left(iteration, pace)};
  Count chosen = 0;
  double price = never;
  for (Count other = 1; other < std::ssize(agenda.candidates); ++other) {
    const Candidate& candidate = agenda.candidates[other];
    const double own = is_exact(candidate) ? never : price_of_iterating(features, agenda, candidate, stake);
    if (own >= price) continue;
    chosen = other;
    price = own;
  }
  for (Count other = 1; other < std::ssize(agenda.candidates) && chosen == 0; ++other) {
    if (!is_exact(agenda.candidates[other]) ||
        !are_factors_due(features, agenda, agenda.candidates[other], stake))
      continue;
    chosen = other;
    price = stake.left;
  }
  if (chosen == 0) return std::nullopt;

  Agenda next = agenda;
  const auto first = next.candidates.begin();
  std::rotate(first + 1, first + chosen, first + chosen + 1);
  first->seconds = std::max(stake.left, 2 * price);
  const bool is_new = !first[1].seconds && !is_exact(first[1]);
  next.earlier_seconds += stake.spent + (is_new ? cost_of(features, first[1].attempt.precond).setup : 0);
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
                             Count iterations, double least_seconds) {
  if (request.precond || !features.has_entries) return {};
  const double spent = iteration_seconds(features, agenda.current()) * static_cast<double>(iterations);
  Settlement settlement = {.most_seconds =
                               std::max(least_seconds, doubt_share * (agenda.earlier_seconds + spent))};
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
  ++agenda.moves;
  if (ending == Ending::slow) candidates.push_back(failed);
  // Multigrid works in single precision, so its word alone does not settle that a matrix is indefinite.
  const bool is_shown_indefinite = ending == Ending::indefinite && is_cg(failed.attempt.method) &&
                                   (!traits_of(failed.attempt.precond).is_multilevel || candidates.empty());
  if (is_shown_indefinite) candidates.clear();
  const bool needs_definite = request.precond && traits_of(*request.precond).needs_definite_matrix;
  if (is_shown_indefinite && is_method_open && !needs_definite)
    list(features, request, MatrixKind::indefinite, agenda);
  if (ending == Ending::slow || candidates.empty() || request.precond) return agenda;

  // Cholesky's factors would find out only at their end.
  for (Candidate& candidate : candidates) {
    if (ending == Ending::indefinite && is_method_open && is_exact(candidate))
      candidate.attempt = {Method::gmres, Plan{"ldlt"}};
  }
  const Attempt& next = agenda.current();
  if (is_exact(candidates.front()) || (traits_of(next.precond).is_diagonal && agenda.moves < most_moves))
    return agenda;
  const double share = agenda.moves < most_moves    ? first_move_share
                       : agenda.moves == most_moves ? second_move_share
                                                    : 0;
  if (are_factors_within(features, agenda, share > 0 ? doubted_price(features, next) / share : never))
    bring_forward(agenda, is_exact);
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
    const Traits traits = traits_of(candidate.attempt.precond);
    return !traits.is_diagonal && !traits.is_exact;
  });
  return agenda;
}

}  // namespace headrace
