#include "solve/krylov/krylov.hpp"

namespace headrace {

// Conjugate gradients and MINRES have real scalars on a Hermitian matrix too, so its real form serves them.
std::unique_ptr<Krylov> make_krylov(Method method, const System& system, int width, ResidentCg* resident) {
  if (method == Method::pipelined_cg)
    return (system.preconditioner->fusion() == Fusion::none ? make_merged_cg : make_pipelined_cg)(system,
                                                                                                  width);
  if (method == Method::minres) return make_minres(system, width);
  if (method == Method::bicgstab) return make_bicgstab(system, width);
  if (method == Method::gmres || method == Method::direct) return make_gmres(system, width);
  if (method == Method::cocg) return make_cocg(system, width);
  return width == 1 ? make_fused_cg(system, resident) : make_cg(system, width);
}

Count bytes_per_iteration(Method method, const System& system) {
  // Passes over a vector, those of the products included. That of GMRES is its mean between restarts.
  const int passes = method == Method::cg ? 11
                     : method == Method::pipelined_cg
                         ? (system.preconditioner->fusion() == Fusion::none ? 13 : 17)
                     : method == Method::minres                           ? 20
                     : method == Method::cocg || method == Method::direct ? 19
                     : method == Method::bicgstab                         ? 33
                                                                          : 90;
  const int products = method == Method::bicgstab ? 2 : 1;
  return products * (system.matrix.bytes() + system.preconditioner->bytes()) +
         passes * system.rows * sizeof(double);
}

}  // namespace headrace
