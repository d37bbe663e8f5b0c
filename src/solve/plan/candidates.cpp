#include "solve/plan/candidates.hpp"

#include <algorithm>

#include "solve/precond/catalog.hpp"

namespace headrace {
namespace {

using enum Method;

std::vector<Attempt> usual_attempts(MatrixKind kind) {
  const Plan jacobi = {"jacobi"};
  const Plan amg = {"amg"};
  const Plan exact = {kind == MatrixKind::unsymmetric ? "lu" : "ldlt"};
  if (kind == MatrixKind::definite) return {{cg, jacobi}, {cg, amg}, {cg, Plan{"cholesky"}}};
  const Plan block = {"block"};
  // Multigrid suits such as a negative Laplacian whose boundary rows are the identity's, or a mild wave.
  if (kind == MatrixKind::indefinite) return {{minres, jacobi}, {gmres, block}, {gmres, amg}, {gmres, exact}};
  if (kind == MatrixKind::complex_symmetric)
    return {{cocg, jacobi}, {bicgstab, amg}, {gmres, exact}, {gmres, amg}, {gmres, jacobi}};
  return {{bicgstab, jacobi}, {gmres, block}, {bicgstab, amg}, {bicgstab, Plan{"ilu"}},
          {gmres, exact},     {gmres, amg},   {gmres, jacobi}};
}

std::vector<Attempt> attempts_with(const Plan& precond, MatrixKind kind) {
  const Traits traits = traits_of(precond);
  if (traits.definiteness == Definiteness::never) return {{gmres, precond}};
  if (kind == MatrixKind::definite) return {{cg, precond}};
  if (kind == MatrixKind::indefinite)
    return {{traits.definiteness == Definiteness::always ? minres : gmres, precond}};
  if (kind == MatrixKind::complex_symmetric && traits.is_diagonal) return {{cocg, precond}, {gmres, precond}};
  return {{bicgstab, precond}, {gmres, precond}};
}

// Whether an automatic choice of preconditioner goes with the method that the user has fixed.
bool goes_with(Method method, const Attempt& usual, MatrixKind kind) {
  const Traits traits = traits_of(usual.precond);
  if (method == minres) return usual.method != gmres;
  if (usual.precond.name == "block") return method == automatic || method == gmres || method == bicgstab;
  return method != cocg || kind == MatrixKind::definite || traits.is_diagonal || traits.is_exact;
}

}  // namespace

Request request_of(const SolverOptions& options) {
  const Preconditioner named = options.custom_precond ? Preconditioner::custom : options.precond;
  if (named == Preconditioner::automatic)
    return {options.method, options.method == Method::direct ? std::optional(Plan{"factors"}) : std::nullopt};
  return {options.method, Plan{std::string(to_string(named))}};
}

std::vector<Attempt> list_attempts(const Features& features, MatrixKind kind, const Request& request) {
  const bool is_open = features.has_entries && !request.precond;
  std::vector<Attempt> attempts;
  for (Attempt attempt :
       is_open ? usual_attempts(kind) : attempts_with(request.precond.value_or(Plan{"none"}), kind)) {
    if (is_open && !goes_with(request.method, attempt, kind)) continue;
    if (is_open && !factory_of(attempt.precond).objection(features).empty()) continue;
    // Incomplete factors get past a zero, but seldom to any purpose.
    if (is_open && attempt.precond.name == "ilu" && features.diagonal.zero) continue;
    if (request.method != automatic) attempt.method = request.method;
    if (std::ranges::count(attempts, attempt) == 0) attempts.push_back(attempt);
  }
  return attempts;
}

}  // namespace headrace
