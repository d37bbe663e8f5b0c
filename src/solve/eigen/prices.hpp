// Forecasts in seconds of each way to the eigenvalues. Like a solve's, they never look at a clock.
#pragma once

#include "solve/eigen/journal.hpp"
#include "solve/eigen/shifted.hpp"
#include "solve/plan/forecast.hpp"

namespace headrace::spectral {

class Prices {
 public:
  // The pencil has entries. It and the factors outlive this.
  Prices(const Pencil& pencil, ShiftedFactors& factors, Request request);

  double lobpcg_iteration() const;
  double lobpcg() const;
  double lanczos_iteration() const;
  // With the analysis and the proof of the count, from a glance at the graph. Infinite where the factors are
  // far too large.
  double guess_at_shift_invert() const { return guess_; }

  // Whether an iteration of that price, with this history, should give way to factors. It has them analysed
  // once that costs little beside it.
  bool is_slow(double iteration, std::span<const double> history);

 private:
  double shift_invert(double factoring, double substitution) const;

  const Pencil& pencil_;
  ShiftedFactors& factors_;
  Request request_;
  Forecast forecast_;
  // To read one panel.
  double pass_;
  double guess_;
  // Once they are analysed.
  std::optional<double> price_;
};

}  // namespace headrace::spectral
