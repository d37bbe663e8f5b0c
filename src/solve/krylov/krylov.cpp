#include "solve/krylov/krylov.hpp"

#include "solve/krylov/cg.hpp"

namespace headrace {

std::unique_ptr<Krylov> make_krylov(Method method, const System& system, NormWeights weights,
                                    ResidentCg* resident) {
  if (method == Method::pipelined_cg)
    return (system.preconditioner != nullptr ? make_merged_cg : make_pipelined_cg)(system, weights);
  if (method == Method::minres) return make_minres(system, weights);
  if (method == Method::bicgstab) return make_bicgstab(system, weights);
  if (method == Method::gmres) return make_gmres(system, weights);
  return std::make_unique<ConjugateGradients>(system, std::span(&weights, 1), resident);
}

Count bytes_per_iteration(Method method, const System& system) {
  // Passes over a vector, those of the products included. That of GMRES is its mean between restarts.
  const int passes = method == Method::cg             ? 11
                     : method == Method::pipelined_cg ? (system.preconditioner != nullptr ? 13 : 17)
                     : method == Method::minres       ? 20
                     : method == Method::bicgstab     ? 33
                                                      : 90;
  const int products = method == Method::bicgstab ? 2 : 1;
  const Count preconditioner = system.preconditioner != nullptr ? system.preconditioner->bytes() : 0;
  return products * (system.matrix.bytes() + preconditioner) + passes * system.rows * sizeof(double);
}

}  // namespace headrace
