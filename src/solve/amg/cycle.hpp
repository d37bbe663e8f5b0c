// One V-cycle from a zero guess, in single precision.
#pragma once

#include <vector>

#include "solve/amg/hierarchy.hpp"

namespace headrace::amg {

class Cycle {
 public:
  // For multivectors up to this width.
  Cycle(Device& device, const Hierarchy& hierarchy, int width);

  int width() const { return width_; }
  // Where `run` expects S^-1 r.
  float* input() const { return vectors_[0].b.data(); }
  const float* run(int width, const int* skip) const {
    return solve_level(0, {.skip = skip, .width = width});
  }

  // What a cycle reads and writes for one vector.
  static std::size_t bytes(const Hierarchy& hierarchy);

 private:
  struct Vectors {
    Buffer<float> b;
    Buffer<float> first;
    Buffer<float> second;
  };

  // `pass` has the width and the skip flags. Returns the level's x.
  float* solve_level(std::size_t index, Sweep pass) const;
  void correct_from_below(std::size_t index, const Coarsening& step, Iterate& iterate) const;

  Device& device_;
  const std::vector<Level>& levels_;
  int width_;
  std::vector<Vectors> vectors_;
};

}  // namespace headrace::amg
