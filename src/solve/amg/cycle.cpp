#include "solve/amg/cycle.hpp"

namespace headrace::amg {

Cycle::Cycle(Device& device, const Hierarchy& hierarchy, int width)
    : device_(device), levels_(hierarchy.levels()), width_(width) {
  for (const Level& level : levels_) {
    // A sweep reads the first node in place of an absent one, also on a part that has none.
    const bool is_empty = level.rows == 0;
    const Count size = larger<Count>(level.room, is_empty ? max_node_unknowns : 0) * width;
    const auto vector = [&](bool is_zeroed) {
      return is_zeroed ? Buffer<float>::zeros(device, size) : Buffer<float>(device, size);
    };
    // In a gathering, every part sends as many values as the largest has.
    vectors_.push_back({vector(is_empty || level.gathering), vector(is_empty), vector(is_empty)});
  }
}

float* Cycle::solve_level(std::size_t index, Sweep pass) const {
  const Level& level = levels_[index];
  const float* b = vectors_[index].b.data();
  float* x = vectors_[index].first.data();
  if (level.gathering) {
    level.gathering->gather(b, pass.width, vectors_[index + 1].b.data());
    level.gathering->scatter(solve_level(index + 1, pass), pass.width, x);
    return x;
  }
  if (level.solver) {
    level.solver->sweep({.x = b, .y = x, .skip = pass.skip, .width = pass.width});
    return x;
  }

  pass.b = b;
  pass.row_factors = level.row_factors.data();
  Iterate iterate = {pass, &level.matrix.sweeps(), nullptr, 0, x, vectors_[index].second.data()};
  level.smoother->smooth_from_zero(iterate);
  if (level.coarsening) correct_from_below(index, *level.coarsening, iterate);
  level.smoother->smooth(iterate);
  return iterate.own;
}

void Cycle::correct_from_below(std::size_t index, const Coarsening& step, Iterate& iterate) const {
  const Level& next = levels_[index + 1];
  const int width = iterate.pass.width;
  const int* skip = iterate.pass.skip;
  float* coarse_b = vectors_[index + 1].b.data();
  iterate.residual_to_spare();
  PlainRows(device_, step.restriction())
      .sweep({.x = iterate.spare,
              .y = coarse_b,
              .row_factors = next.row_factors.data(),
              .skip = skip,
              .width = width});
  if (step.crossing() != nullptr) step.crossing()->return_ghosts(coarse_b, width);

  float* coarse_x = solve_level(index + 1, iterate.pass);

  if (step.crossing() != nullptr && !next.gathering) step.crossing()->fetch_ghosts(coarse_x, width);
  PlainRows(device_, step.prolongation())
      .sweep({.x = coarse_x,
              .y = iterate.own,
              .b = iterate.x,
              .b_weight = iterate.weight,
              .skip = skip,
              .width = width});
  iterate.take_own();
}

std::size_t Cycle::bytes(const Hierarchy& hierarchy) {
  std::size_t bytes = 0;
  for (const Level& level : hierarchy.levels()) {
    const std::size_t vector = level.rows * sizeof(float);
    if (level.gathering) continue;
    if (level.solver) return bytes + level.solver->bytes();
    bytes += (level.matrix.sweeps().bytes() + 4 * vector) * 2 * level.smoother->sweeps();
    if (level.coarsening)
      bytes +=
          level.coarsening->restriction().bytes() + level.coarsening->prolongation().bytes() + 3 * vector;
  }
  return bytes;
}

}  // namespace headrace::amg
