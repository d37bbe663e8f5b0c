#include "solve/attempts.hpp"

#include <algorithm>

namespace headrace {
namespace {

// Assembly in single precision, or a file with seven digits, leaves this much. Convergence is judged on the
// matrix as given, so accepting it risks time and not the answer.
constexpr double harmless_asymmetry = 1e-6;

constexpr Method cg = Method::cg;
constexpr Method minres = Method::minres;
constexpr Method gmres = Method::gmres;
constexpr Method bicgstab = Method::bicgstab;
using enum Preconditioner;

std::deque<Attempt> automatic_attempts(MatrixKind kind, bool has_full_diagonal) {
  if (kind == MatrixKind::definite) return {{cg, jacobi}, {cg, amg}, {cg, cholesky}};
  if (kind == MatrixKind::indefinite && !has_full_diagonal) return {{minres, jacobi}, {gmres, lu}};
  // Such as a negative Laplacian whose boundary rows are the identity's, or a mild wave.
  if (kind == MatrixKind::indefinite) return {{minres, jacobi}, {gmres, amg}, {gmres, lu}};
  if (!has_full_diagonal) return {{bicgstab, jacobi}, {gmres, lu}, {gmres, jacobi}};
  return {{bicgstab, jacobi}, {bicgstab, amg}, {gmres, lu}, {gmres, amg}, {gmres, jacobi}};
}

std::deque<Attempt> attempts_with(Preconditioner precond, MatrixKind kind) {
  if (precond == lu) return {{gmres, lu}};
  if (kind == MatrixKind::definite) return {{cg, precond}};
  // MINRES needs a definite preconditioner, which multigrid is only for a definite matrix.
  if (kind == MatrixKind::indefinite) return {{precond == amg ? gmres : minres, precond}};
  return {{bicgstab, precond}, {gmres, precond}};
}

}  // namespace

MatrixKind kind_of(const MatrixData* matrix) {
  if (matrix == nullptr) return MatrixKind::definite;
  if (matrix->asymmetry.relative > harmless_asymmetry) return MatrixKind::unsymmetric;
  const DiagonalSurvey& diagonal = matrix->diagonal;
  return diagonal.zero || (diagonal.positive && diagonal.negative) ? MatrixKind::indefinite
                                                                   : MatrixKind::definite;
}

std::deque<Attempt> list_attempts(const MatrixData* matrix, MatrixKind kind, Attempt asked) {
  if (matrix == nullptr && asked.precond == Preconditioner::automatic) asked.precond = none;
  std::deque<Attempt> attempts = asked.precond == Preconditioner::automatic
                                     ? automatic_attempts(kind, !matrix->diagonal.zero)
                                     : attempts_with(asked.precond, kind);
  if (asked.method == Method::automatic) return attempts;
  std::deque<Attempt> by_method;
  for (const Attempt attempt : attempts) {
    const Attempt own = {asked.method, attempt.precond};
    const bool needs_gmres =
        asked.method == minres && attempt.method == gmres && asked.precond == Preconditioner::automatic;
    if (!needs_gmres && std::ranges::count(by_method, own) == 0) by_method.push_back(own);
  }
  return by_method;
}

}  // namespace headrace
