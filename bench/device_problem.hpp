// A problem as a user's program holds it, in the device's memory.
#pragma once

#include "problem.hpp"
#include "runtime/buffer.hpp"

namespace headrace::bench {

template <class Range>
auto upload(Device& device, const Range& host) {
  return Buffer<typename Range::value_type>::copy_of(device, host.data(), std::ssize(host));
}

struct DeviceProblem {
  DeviceProblem(const Context& context, const Problem& problem);
  CsrView view() const;
  ValueView b_span() const { return {b.data(), static_cast<std::size_t>(rows), type}; }
  MutableValueView x_span() const { return {x.data(), static_cast<std::size_t>(rows), type}; }
  // Returns x, and fills it with NaN so that the next result cannot lean on it.
  std::vector<double> take_x() const;

  Device& device;
  Count rows;
  ScalarType type;
  Buffer<int> offsets;
  Buffer<int> indices;
  Buffer<double> values;
  Buffer<double> b;
  Buffer<double> x;
};

}  // namespace headrace::bench
