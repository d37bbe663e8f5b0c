#include "solve/precond/catalog.hpp"

#include <algorithm>
#include <stdexcept>

namespace headrace {

// The file of each kind defines it, by listed.hpp.
template <class Kind>
const Factory& factory_for();

namespace {

struct Listing {
  std::string_view name;
  const Factory& (*factory)();
};

}  // namespace

// In the order of the enumeration Preconditioner, from `none` on. One that is added at the end can be named
// in the command, C, Fortran and Python with no other change.
constexpr Listing public_kinds[] = {
    {"none", factory_for<class NoPreconditioner>},  {"jacobi", factory_for<class Jacobi>},
    {"amg", factory_for<class AlgebraicMultigrid>}, {"cholesky", factory_for<class CholeskyFactors>},
    {"lu", factory_for<class LuFactors>},           {"custom", factory_for<class CustomPreconditioner>},
    {"chebyshev", factory_for<class Chebyshev>},    {"ldlt", factory_for<class LdltFactors>},
    {"ilu", factory_for<class IncompleteLu>},       {"block", factory_for<class FieldSplit>},
};

// Those that serve only as parts of plans.
constexpr Listing inner_kinds[] = {
    {"krylov", factory_for<class InnerIteration>},
    {"factors", factory_for<class SuitableFactors>},
};

const Factory& factory_of(const Plan& plan) {
  for (const auto kinds : {std::span<const Listing>(public_kinds), std::span<const Listing>(inner_kinds)}) {
    const auto kind = std::ranges::find(kinds, plan.name, &Listing::name);
    if (kind != kinds.end()) return kind->factory();
  }
  throw std::logic_error("there is no preconditioner named " + plan.name);
}

Preconditioner public_name_of(const Plan& plan) {
  const Listing* kind = std::ranges::find(public_kinds, plan.name, &Listing::name);
  return kind != std::end(public_kinds) ? static_cast<Preconditioner>(kind - public_kinds + 1)
                                        : Preconditioner::custom;
}

std::string_view to_string(Preconditioner preconditioner) {
  const auto number = static_cast<std::size_t>(preconditioner);
  if (number > std::size(public_kinds)) throw std::out_of_range("there is no such preconditioner");
  return number == 0 ? "auto" : public_kinds[number - 1].name;
}

std::vector<Preconditioner> all_preconditioners() {
  std::vector<Preconditioner> all = {Preconditioner::automatic};
  for (const Listing& kind : public_kinds) {
    if (!kind.factory().traits().is_users) all.push_back(public_name_of({std::string(kind.name)}));
  }
  return all;
}

std::unique_ptr<ApproximateInverse> build_preconditioner(const Site& site, const Plan& plan) {
  std::unique_ptr<ApproximateInverse> built = factory_of(plan).make(site, plan);
  if (!built->is_ready()) built->set_up();
  return built;
}

double sign_of(const Plan& plan, const System& system) {
  const bool is_negative = system.entries != nullptr && !system.entries->diagonal.positive;
  return is_negative && traits_of(plan).definiteness != Definiteness::never ? -1 : 1;
}

}  // namespace headrace
