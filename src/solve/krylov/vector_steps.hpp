// The vector steps of the methods other than conjugate gradients. They only queue their work, read their
// scalars from device memory, and do nothing once the flag that they were given is set.
//
// Inner products weigh each row by 1 / D^2, so that no row's units hide the others.
#pragma once

#include <initializer_list>

#include "solve/stop_rule.hpp"
#include "solve/system.hpp"

namespace headrace {

struct Term {
  const double* vector = nullptr;
  // In device memory; null for 1.
  const double* factor = nullptr;
  double sign = 1;
};

// Of one vector.
struct VectorSums {
  double inner = 0;
  ResidualNorms squares;
};

class VectorSteps {
 public:
  static constexpr int max_terms = 3;

  VectorSteps(const System& system, NormWeights weights, const int* skip)
      : system_(system), weights_(weights), skip_(skip) {}

  // y = the sum of the terms, which may include y. Where given, `sums` gets y's, with its inner product with
  // `other`.
  void combine(double* y, std::initializer_list<Term> terms, VectorSums* sums = nullptr,
               const double* other = nullptr) const;
  void measure(const double* y, VectorSums* sums, const double* other = nullptr) const {
    combine(nullptr, {{y}}, sums, other);
  }

  // y = A x, and y = M^-1 x. Where given, `dot` gets the plain product x.y.
  void multiply(const double* x, double* y, double* dot = nullptr) const;
  void precondition(const double* x, double* y, double* dot = nullptr) const;

  // Runs whatever the flag.
  VectorSteps unconditional() const { return {system_, weights_, nullptr}; }

 private:
  const System& system_;
  NormWeights weights_;
  const int* skip_;
};

}  // namespace headrace
