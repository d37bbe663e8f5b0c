// What the user is told of why an attempt is not the first choice.
#pragma once

#include <string>

#include "headrace/error.hpp"
#include "solve/outcome.hpp"
#include "solve/plan/planner.hpp"

namespace headrace {

// Such as "cg with jacobi".
std::string name_of(const Attempt& attempt);

std::string reason_for(const Features& features, coupled::Coupling coupling, const Agenda& agenda);
std::string note_on_move(const Attempt& failed, const Outcome& outcome, const Attempt& next);
std::string note_on_no_room(const Plan& plan, const Error& cause);
std::string note_on_refusal(const Plan& plan, const Error& cause);
std::string note_on_staleness(const Plan& plan);
std::string note_on_far_field(const Attempt& iterated, const Attempt& exact);
std::string note_on_release();

// For the end of a failure's message.
std::string list_of_tried(const std::vector<Attempt>& earlier, const Attempt& last);

}  // namespace headrace
