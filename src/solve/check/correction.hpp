// One run on A d = r, as a problem of its own, so that a tiny r is as well in range as any b.
#pragma once

#include "solve/run.hpp"

namespace headrace {

class Correction {
 public:
  // `r` is finite and in the solver's order, and is not kept.
  Correction(const Engine& engine, const double* r);
  Correction(const Correction&) = delete;
  Correction& operator=(const Correction&) = delete;

  bool is_zero() const { return problem_.is_zero(); }
  // The norms of another vector of rows, over r's.
  ResidualNorms shares_of(const double* vector) const;

  // Until both norms of r have fallen by `reduction`. The iterations count in `outcome`, whose history falls
  // in step.
  void run(const SolveOptions& options, double reduction, Outcome& outcome);
  // The same for a d that is not meant for x. It gives way to no other attempt, and the outcome and the
  // monitor see no progress. Returns what conjugate gradients have met.
  std::optional<Spectrum> run_apart(const SolveOptions& options, double reduction, Count most_iterations,
                                    const Outcome& outcome);

  // Why it stopped short.
  std::optional<Ending> failure;
  Buffer<double> d;
  // r - A d, and its norms over r's.
  Buffer<double> leftover;
  ResidualNorms left;
  // Whether that is as small as was asked, or as its own rounding lets it be seen.
  bool is_solved = false;
  // Where a run broke down past its best d, the last.
  Buffer<double> last_iterate;

 private:
  void iterate(const SolveOptions& options, double reduction, Outcome& outcome);

  Engine engine_;
  System unordered_;
  ScaledProblem problem_;
};

}  // namespace headrace
