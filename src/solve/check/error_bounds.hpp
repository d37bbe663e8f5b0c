// The error of x from its residual alone, with no further iteration.
//
// A small residual says little where the matrix has an eigenvalue that the iteration has not met: b may hold
// too little of its vector to show. So a bound is given only where something rules that out: a dominant
// diagonal, a multigrid that reaches every smooth vector, or a solve with a random b.
#pragma once

#include "solve/check/structure.hpp"
#include "solve/refinement.hpp"

namespace headrace {

struct ErrorBound {
  // The share that falls with the residual, and what the residual's rounding may hide.
  double reducible;
  double hidden;

  double total() const { return reducible + hidden; }
};

struct ResidualVectors {
  double* r;
  // M^-1 r, or null where that is not known yet.
  const double* z = nullptr;
};

// Collective. From the eigenvalues that the iterations have met, which may be far too little.
double guess_error(const Engine& engine, const Column& column);

// It holds for one set of values. All of it is collective.
class ErrorBounds {
 public:
  // `structure` is null for a user's operator, and otherwise outlives this.
  explicit ErrorBounds(Structure* structure) : structure_(structure) {}

  void forget_preconditioner();

  // For the column's x, whose residual `r` it may change.
  std::optional<ErrorBound> find(const Engine& engine, const Column& column, ResidualVectors r,
                                 double tolerance);

  // A probe solves for a random b, which holds some of every eigenvector. It is set-up work, and its
  // iterations are not the outcome's. It returns false where the monitor stopped it.
  bool wants_probe(const Engine& engine, const SolveOptions& options, const Column& column) const;
  bool probe(const Engine& engine, const SolveOptions& options, const Outcome& outcome);

 private:
  struct Probe {
    // From conjugate gradients. It has the least eigenvalue of all.
    std::optional<Spectrum> spectrum;
    // About the Frobenius norm of A^-1 D, and that times the norm of A / D.
    double inverse_norm;
    double condition;
  };

  // Nothing where multigrid may have missed a smooth vector.
  std::optional<ErrorBound> find_by_multigrid(const Engine& engine, const Column& column, ResidualVectors r,
                                              double tolerance);
  double by_spectrum(const Engine& engine, const Column& column, std::optional<Spectrum> spectrum,
                     ResidualVectors r, double tolerance, const NullSpace* null_space);

  Structure* structure_;
  // These hold for one preconditioner.
  std::optional<bool> damps_noise_;
  bool was_probed_ = false;
  std::optional<Probe> probe_;
};

}  // namespace headrace
