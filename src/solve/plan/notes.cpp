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
