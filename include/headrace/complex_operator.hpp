// An Operator on complex vectors.
#pragma once

#include <complex>
#include <span>

#include "headrace/operator.hpp"

namespace headrace {

// Its rows are complex ones.
class ComplexOperator : public Operator {
 public:
  using Number = std::complex<double>;

  // As Operator::apply.
  virtual void apply(std::span<const Number> x, std::span<Number> y) const = 0;

  bool is_complex() const final { return true; }

 private:
  void apply(std::span<const double> x, std::span<double> y) const final {
    apply(std::span(reinterpret_cast<const Number*>(x.data()), x.size() / 2),
          std::span(reinterpret_cast<Number*>(y.data()), y.size() / 2));
  }
};

}  // namespace headrace
