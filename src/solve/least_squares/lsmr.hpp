// LSMR (Fong and Saunders 2011) on a multivector. Its scalars stay on the device, and a column that has
// nothing left to gain stops by itself.
#pragma once

#include "solve/least_squares/normal_inverse.hpp"

namespace headrace::fit {

// Of one column. With a preconditioner, the gradient and the ratio are in its norm.
struct LsmrState {
  // Running estimates of |B' r|, now and at the start, and of |r|.
  double gradient;
  double first_gradient;
  double residual;
  // The least |B' r| / |r| while the residual was well above its floor. For a consistent system that comes
  // near to the smallest singular value that the iteration has met.
  double least_ratio;
  // The iteration stops here.
  double residual_floor;
  int is_stopped;

  // The bidiagonalisation, the rotations, and the factors of the next update.
  double alpha, beta;
  double alpha_bar, rho, rho_bar, c_bar, s_bar, zeta_bar;
  double of_old_direction, step, of_old_basis;
};

class Lsmr {
 public:
  // Adds to y what minimises |r - B y|. The problem, the preconditioner, which may be null, and y outlive
  // this.
  Lsmr(const Problem& problem, const NormalInverse* inverse, Block r, const Block& y,
       const Figures& residual_floors);

  // Only queues them.
  void advance(int iterations);
  // Waits for those.
  std::vector<LsmrState> states() const { return states_.to_host(); }

 private:
  // From u, the next v.
  void take_gradient(bool is_first);

  const Problem& problem_;
  const NormalInverse* inverse_;
  const Block& y_;
  // u is beta times that of the paper, and v and q alpha times. q is v before the preconditioner.
  Block u_;
  Block product_;
  Block gradient_;
  Block q_;
  std::optional<Block> preconditioned_;
  Block v_;
  Block h_;
  Block h_bar_;
  Buffer<LsmrState> states_;
  // The squares of beta, and then of alpha.
  Buffer<double> sums_;
};

}  // namespace headrace::fit
