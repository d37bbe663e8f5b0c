// Passes over a field on its device. A node has `components` consecutive values.
#pragma once

#include <cstdint>
#include <span>

#include "headrace/context.hpp"

namespace headrace::view {

struct Range {
  double low = 0;
  double high = 0;
};

// Of the finite values, or of the nodes' lengths where those have several. Only its 16 bytes come to the
// host.
Range range_of(const Context& context, std::span<const double> field, int components);

// Puts the values at their places, with `filler` between; or, without places, in order. Both may be the
// host's.
void spread(const Context& context, std::span<const double> values, std::span<const std::int32_t> places,
            double filler, std::span<double> field);

// The right-hand side b + u / dt of an implicit step of du/dt = b - A u.
void implicit_load(const Context& context, std::span<const double> b, std::span<const double> u, double dt,
                   std::span<double> load);

}  // namespace headrace::view
