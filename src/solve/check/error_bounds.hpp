// The error of x from its residual alone, with no further iteration.
//
// A small residual says little where the matrix has an eigenvalue that the iteration has not met: b may hold
// too little of its vector to show. So a bound is given only where something rules that out: a dominant
// diagonal, a multigrid that reaches every smooth vector, or an earlier solve with a random b.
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

// It holds for one set of values. All of it is collective.
class ErrorBounds {
 public:
  // `structure` is null for a user's operator, and otherwise outlives this.
  explicit ErrorBounds(Structure* structure) : structure_(structure) {}

  // What conjugate gradients have shown holds for one preconditioner.
  void note(const std::optional<Spectrum>& spectrum);
  void forget_preconditioner();

  // For the column's x, whose residual `r` it may change.
  std::optional<ErrorBound> find(const Engine& engine, const Column& column, double* r, double tolerance);
  // From what the iterations have met, which may be far too little.
  double guess(const Engine& engine, const Column& column) const;

  // Solves for a random b, which holds some of every eigenvector, in at most `most_iterations`. Returns
  // false where the monitor stopped it.
  bool probe(const Engine& engine, const SolveOptions& options, Count most_iterations, Outcome& outcome);

 private:
  // Nothing where multigrid may have missed a smooth vector.
  std::optional<ErrorBound> find_by_multigrid(const Engine& engine, const Column& column, double* r,
                                              double tolerance);
  double by_spectrum(const Engine& engine, const Column& column, double* r, double tolerance,
                     const NullSpace* null_space);

  Structure* structure_;
  std::optional<Spectrum> spectrum_;
  std::optional<bool> damps_noise_;
  // Whether the spectrum includes a probe's, and so has the least eigenvalue of all.
  bool is_spectrum_whole_ = false;
  // After a probe: about the Frobenius norm of A^-1 S for the rows' scales S, which depend on the kind of
  // method, and that times the norm of A / S.
  std::optional<double> inverse_norm_;
  double condition_ = 0;
  bool was_probed_by_cg_ = false;
};

}  // namespace headrace
