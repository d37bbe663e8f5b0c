// New vectors from a formula for each row. Files that use it are PORTABLE.
#pragma once

#include "runtime/parallel.hpp"

namespace headrace {
namespace detail {

template <class Formula>
struct StoreFormula {
  Formula formula;
  double* to;

  HEADRACE_HD void operator()(Count i) const { to[i] = formula(i); }
};

}  // namespace detail

template <class Formula>
Buffer<double> vector_of(Device& device, Count rows, const Formula& formula) {
  Buffer<double> vector(device, rows);
  for_each(device, rows, detail::StoreFormula<Formula>{formula, vector.data()});
  return vector;
}

// Uniform in [-1, 1), and the same for the same `i`.
HEADRACE_HD inline double random_value(Count i) {
  return static_cast<double>(scramble(~static_cast<std::uint64_t>(i)) >> 11) * 0x1p-52 - 1;
}

}  // namespace headrace
