// The forms of a node's block that the packed layouts have kernels for.
#pragma once

#include "runtime/portable.hpp"

namespace headrace {

// A complex block is that of real_form.hpp, of which the first column is stored.
HEADRACE_HD constexpr int stored_values(int side, bool is_complex) { return is_complex ? 2 : side * side; }

template <int Side, bool IsComplex = false>
struct BlockForm {
  static constexpr int side = Side;
  static constexpr bool is_complex = IsComplex;
  static constexpr int stored = stored_values(Side, IsComplex);

  // Element (i, j) is the stored value at this place, with this sign.
  HEADRACE_HD static constexpr int place(int i, int j) { return IsComplex ? i ^ j : i * Side + j; }
  template <class Real>
  HEADRACE_HD static constexpr Real with_sign(int i, int j, Real value) {
    return IsComplex && i < j ? -value : value;
  }

  template <class Real>
  HEADRACE_HD static Real at(const Real* values, int i, int j) {
    return with_sign(i, j, values[place(i, j)]);
  }
};

// Calls body(form) with the form of a view's blocks.
template <class View, class Body>
auto with_block_form(const View& view, const Body& body) {
  if (view.is_complex) return body(BlockForm<2, true>{});
  if (view.block == 3) return body(BlockForm<3>{});
  if (view.block == 2) return body(BlockForm<2>{});
  return body(BlockForm<1>{});
}

}  // namespace headrace
