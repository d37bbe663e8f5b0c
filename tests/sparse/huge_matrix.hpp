// A matrix of more than 2^31 non-zeros, made and checked in the device's own memory.
#pragma once

#include "headrace/csr.hpp"
#include "runtime/buffer.hpp"

namespace headrace::testing {

// All its values are small whole numbers, so that every order of summation gives the same bits.
class HugeMatrix {
 public:
  explicit HugeMatrix(Device& device);

  // With `jitter`, a mask, the entries leave their diagonals.
  void fill(unsigned jitter);
  CsrView view() const;
  std::span<const double> x() const { return {x_.data(), static_cast<std::size_t>(x_.size())}; }
  std::span<double> y() const { return {y_.data(), static_cast<std::size_t>(y_.size())}; }
  // Also spoils y for the next product.
  Count count_wrong_rows() const;

 private:
  Device& device_;
  Buffer<Count> offsets_;
  Buffer<Index> indices_;
  Buffer<double> values_;
  Buffer<double> x_;
  Buffer<double> y_;
};

}  // namespace headrace::testing
