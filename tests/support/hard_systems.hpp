// Systems on which a small residual says little of x, or rounding keeps the residual large. Their data are
// short binary fractions, so that the solution given is the exact one.
#pragma once

#include <string>

#include "support/matrices.hpp"

namespace headrace::testing {

struct KnownSystem {
  std::string name;
  HostCsr a;
  Vector b;
  Vector x;
  // Its connected components are this many runs of equal length.
  int components = 1;

  // In the component where it is largest.
  double error_of(const Vector& solution) const;
};

// Whole numbers from 1 to 32.
Vector whole_numbers(std::int64_t size, int seed = 1);
// The fourth difference, whose condition grows as the fourth power of its rows.
HostCsr bending_rod(int rows);
// Five layers of a square grid, of which the second and fourth are `contrast` as conductive. x is all ones.
KnownSystem layered_diffusion(int side, double contrast);

// Those with a grid have `side` points each way.
std::vector<KnownSystem> hard_systems(int side);

}  // namespace headrace::testing
