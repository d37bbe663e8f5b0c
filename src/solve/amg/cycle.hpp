// One V-cycle from a zero guess, in single precision. Smoothing is l1-Jacobi with Chebyshev's weights, and
// each step is one sweep.
#pragma once

#include "solve/amg/hierarchy.hpp"

namespace headrace::amg {

class Cycle {
 public:
  // For up to `count` vectors at once.
  Cycle(Device& device, const Hierarchy& hierarchy, int count);

  int count() const { return count_; }
  // Where `run` expects D^-1 r. Vectors are the finest level's rows apart, here and in the result.
  float* input() const { return vectors_[0].b.data(); }
  const float* run(int count, const int* skip) const;

  // What a cycle reads and writes for one vector.
  static std::size_t bytes(const Hierarchy& hierarchy);

 private:
  struct Vectors {
    Buffer<float> b;
    Buffer<float> first;
    Buffer<float> second;
  };

  // `pass` has the count and the skip flag. Returns the level's x.
  float* solve_level(std::size_t index, Sweep pass) const;

  Device& device_;
  const Hierarchy& hierarchy_;
  const std::vector<Level>& levels_;
  int count_;
  std::vector<Vectors> vectors_;
};

}  // namespace headrace::amg
