// The right-hand side and the true residual.
//
// b is multiplied by a power of two that brings r.z near 1, whatever the units of A and b. That changes no
// rounding, so a residual computed here is the one that the user's own values give.
#pragma once

#include "runtime/buffer.hpp"
#include "solve/stop_rule.hpp"
#include "solve/system.hpp"

namespace headrace {

struct TrueResidual {
  ResidualNorms norms;
  // The norms with room for the rounding in b - A x itself. Near the floor that rounding decides, and a
  // residual that passed by luck would fail when the user recomputes it.
  ResidualNorms bounds;
  ResidualNorms rounding;
};

class ScaledProblem {
 public:
  // `b` is device memory in the user's order, and is not kept. Throws InputError where it is not finite.
  ScaledProblem(const System& system, const double* b);

  bool is_zero() const { return b_norms_.plain == 0; }
  // Whether b / D, which is roughly x, is at the edge of what a double holds to full precision.
  bool strains_range() const { return strains_range_; }
  NormWeights weights() const { return weights_; }
  ResidualNorms b_norms() const { return b_norms_; }
  ResidualNorms relative(const ResidualNorms& norms) const {
    return {norms.plain / b_norms_.plain, norms.scaled / b_norms_.scaled};
  }
  // In the solver's order and units.
  const double* b() const { return b_.data(); }
  // Of a vector in the solver's order, and the units that b was given in.
  ResidualNorms norms_of(const double* vector) const;
  // After the system's scales of the rows have been exchanged.
  void follow_row_scales();
  bool has_row_norms() const { return has_row_norms_; }
  // A plain norm in the user's units, as the norms here give it.
  double weighted(double user_norm) const;
  // Of b, in the user's units.
  double given_norm() const { return b_norms_.plain / weighted(1); }

  // Between the user's order and units and the solver's. Importing throws InputError where x is not finite.
  void import_guess(const double* user_x, double* x) const;
  void export_solution(const double* x, double* user_x) const;

  // x += base, rounded to what export_solution can represent.
  void add_base(const double* base, double* x) const;
  // Rounds x to what single precision holds in the user's units. Returns false, and leaves x zero, where it
  // is out of that range.
  bool round_to_single(double* x, bool may_underflow) const;

  // r = b - A x. The norms are not finite where r is not.
  TrueResidual residual(const double* x, double* r) const;
  // The same where r holds A x.
  TrueResidual residual_from_product(const double* x, double* r) const;
  // `r` may be host memory.
  void copy_b(double* r) const;
  // Another b in the solver's order and units, for the old one. The tolerances stay those of the first.
  Buffer<double> exchange_b(Buffer<double> b) { return std::exchange(b_, std::move(b)); }

 private:
  const System& system_;
  Buffer<double> b_;
  bool has_row_norms_;
  double scale_ = 1;
  bool strains_range_ = false;
  NormWeights weights_;
  ResidualNorms b_norms_;
};

}  // namespace headrace
