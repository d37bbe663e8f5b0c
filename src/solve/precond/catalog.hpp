// The kinds of preconditioner by name.
#pragma once

#include "solve/precond/factory.hpp"

namespace headrace {

const Factory& factory_of(const Plan& plan);
inline Traits traits_of(const Plan& plan) { return factory_of(plan).traits(); }

// What a Result reports.
Preconditioner public_name_of(const Plan& plan);

// Collective. Ready to apply.
std::unique_ptr<ApproximateInverse> build_preconditioner(const Site& site, const Plan& plan);

// What brings the plan's operator near the system's own inverse: -1 where it stands for that of -A.
double sign_of(const Plan& plan, const System& system);

}  // namespace headrace
