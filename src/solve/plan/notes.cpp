#include "solve/plan/notes.hpp"

#include <fmt/format.h>

namespace headrace {
namespace {

std::string_view failure_of(Ending ending) {
  if (ending == Ending::slow) return "was converging slowly";
  if (ending == Ending::ill_conditioned) return "could not show x to be accurate";
  if (ending == Ending::indefinite) return "found the matrix indefinite";
  return ending == Ending::stagnated || ending == Ending::stalled ? "stopped converging" : "broke down";
}

}  // namespace

std::string name_of(const Attempt& attempt) {
  return fmt::format("{} with {}", to_string(attempt.method), attempt.precond.name);
}

std::string reason_for(const Features& features, coupled::Coupling coupling, const Agenda& agenda) {
  constexpr std::string_view kinds[] = {"self-adjoint, with a diagonal of one sign",
                                        "self-adjoint and indefinite", "complex symmetric", "unsymmetric"};
  constexpr std::string_view couplings[] = {"", ", and has constraints on its other unknowns",
                                            ", and has a pressure in each cell"};
  std::string chosen = fmt::format("chose {}, since {}", name_of(agenda.current()), agenda.reason);
  if (!features.has_entries) return chosen;
  return fmt::format("the matrix is {}{}; {}", kinds[static_cast<int>(features.kind)],
                     couplings[static_cast<int>(coupling)], chosen);
}

std::string list_of_tried(const std::vector<Attempt>& earlier, const Attempt& last) {
  std::string text = ". It tried ";
  for (const Attempt& attempt : earlier) text += name_of(attempt) + ", ";
  return text + "and last " + name_of(last);
}

std::string note_on_far_field(const Attempt& iterated, const Attempt& exact) {
  return fmt::format("{} left much of x at noise, far from a small source; solved again by {}",
                     name_of(iterated), name_of(exact));
}

std::string note_on_move(const Attempt& failed, const Outcome& outcome, const Attempt& next) {
  return fmt::format("{} {} at iteration {}; went on by {}", name_of(failed), failure_of(outcome.ending),
                     outcome.iterations, name_of(next));
}

std::string note_on_no_room(const Plan& plan, const Error& cause) {
  return fmt::format("there is no room for the preconditioner {} ({})", plan.name, cause.what());
}

std::string note_on_refusal(const Plan& plan, const Error& cause) {
  return fmt::format("the preconditioner {} was passed over: {}", plan.name, cause.what());
}

std::string note_on_staleness(const Plan& plan) {
  return fmt::format("the preconditioner {} no longer suited the values, and was chosen anew", plan.name);
}

std::string note_on_release() { return "there is no room for both the preconditioner amg and the vectors"; }

}  // namespace headrace
