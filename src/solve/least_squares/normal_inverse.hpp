// (B' B + mu^2)^-1 by exact factors, where mu is as small as their rounding allows.
#pragma once

#include "solve/direct/factoriser.hpp"
#include "solve/least_squares/problem.hpp"

namespace headrace::fit {

enum class Equations {
  normal,    // that matrix itself
  augmented  // [mu B; B' -mu], whose condition is not squared, and which a dense row does not fill
};

class NormalInverse {
 public:
  // Forms the matrix and analyses it. The problem has entries, and outlives this.
  NormalInverse(const Problem& problem, Equations equations, std::function<void(double share)> report);

  Equations equations() const { return equations_; }
  double mu() const { return share_ * problem_.norm(); }
  // For the next factors.
  void set_mu(double mu) { share_ = mu / problem_.norm(); }
  // Nothing where they would not fit.
  std::optional<direct::FactorCost> cost() const { return factoriser_.cost(kind(), false); }

  // For the problem's present scales.
  void factor();
  // After that.
  Count entries() const { return factors_->findings().entries; }
  void apply(const Block& g, const Block& y) const;

 private:
  direct::Kind kind() const {
    return equations_ == Equations::normal ? direct::Kind::cholesky : direct::Kind::ldlt;
  }

  const Problem& problem_;
  Equations equations_;
  // Of B's norm, mu.
  double share_;
  direct::Factoriser factoriser_;
  // From the analysis until the first factors.
  direct::SquareMatrix matrix_;
  std::unique_ptr<direct::Decomposition> factors_;
};

}  // namespace headrace::fit
