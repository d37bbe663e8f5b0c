// A matrix as a user's operator, which hides its entries.
#pragma once

#include "headrace/matrix.hpp"
#include "headrace/operator.hpp"

namespace headrace::testing {

class WrappedMatrix final : public Operator {
 public:
  WrappedMatrix(const Context& context, const HostCsr& a) : matrix_(context, a.view()) {}
  std::int64_t rows() const override { return matrix_.rows(); }
  void apply(std::span<const double> x, std::span<double> y) const override { matrix_.multiply(x, y); }

 private:
  Matrix matrix_;
};

}  // namespace headrace::testing
