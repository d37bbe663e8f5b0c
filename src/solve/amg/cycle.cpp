#include "solve/amg/cycle.hpp"

#include <span>

namespace headrace::amg {
namespace {

// The weights of the Jacobi steps before the coarse correction, and again after it. The scaled matrix has its
// spectrum within 1, so any of these keeps the cycle definite.
constexpr float one_step[] = {1.7F};
// Chebyshev's for the spectrum from 0.15 to 1.
constexpr float two_steps[] = {1.142F, 3.643F};
// An unsymmetric matrix's spectrum fills a disc, where larger weights diverge.
constexpr float one_safe_step[] = {1.1F};
constexpr float two_safe_steps[] = {1, 1};
// A second step pays on small levels, and on an irregular mesh, whose l1 norms are far above its spectrum.
constexpr std::size_t large_levels = 2;
constexpr Count longest_stencil_row = 9;

std::span<const float> smoothing_weights(const Hierarchy& hierarchy, std::size_t depth) {
  if (!hierarchy.is_symmetric()) return depth == 0 ? std::span<const float>(one_safe_step) : two_safe_steps;
  const Level& finest = hierarchy.levels().front();
  const bool is_stencil = finest.all_entries <= longest_stencil_row * finest.all_rows;
  return depth < large_levels && is_stencil ? std::span<const float>(one_step) : two_steps;
}

// y = x_weight x + b_weight b + product_weight f (A x).
struct Terms {
  float x = 0;
  float b = 0;
  float product = 1;
};

Sweep with(Sweep pass, const float* x, float* y, Terms terms) {
  pass.x = x;
  pass.y = y;
  pass.x_weight = terms.x;
  pass.b_weight = terms.b;
  pass.product_weight = terms.product;
  return pass;
}

}  // namespace

Cycle::Cycle(Device& device, const Hierarchy& hierarchy, int count)
    : device_(device), hierarchy_(hierarchy), levels_(hierarchy.levels()), count_(count) {
  for (const Level& level : levels_) {
    vectors_.push_back(
        {{device, level.room * count}, {device, level.room * count}, {device, level.room * count}});
    // Every part sends as many values as the largest has.
    const Buffer<float>& b = vectors_.back().b;
    if (level.gathering) device.fill_bytes(b.data(), 0, b.bytes());
  }
}

const float* Cycle::run(int count, const int* skip) const {
  return solve_level(0, {.skip = skip, .count = count});
}

float* Cycle::solve_level(std::size_t index, Sweep pass) const {
  const Level& level = levels_[index];
  const float* b = vectors_[index].b.data();
  float* own = vectors_[index].first.data();
  float* spare = vectors_[index].second.data();
  pass.b = b;
  pass.row_factors = level.row_factors.data();
  pass.stride = pass.y_stride = level.rows;
  if (level.gathering) {
    level.gathering->gather(b, vectors_[index + 1].b.data());
    level.gathering->scatter(solve_level(index + 1, pass), own);
    return own;
  }
  if (level.inverse) {
    level.inverse->sweep(with(pass, b, own, {}));
    return own;
  }

  // The iterate is `weight` times `x`, so the first step from zero costs no sweep.
  const std::span<const float> weights = smoothing_weights(hierarchy_, level.depth);
  const float* x = b;
  float weight = weights[0];
  const auto smooth = [&](float step) {
    level.matrix->sweep(with(pass, x, spare, {weight, step, -step * weight}));
    std::swap(own, spare);
    x = own;
    weight = 1;
  };
  for (const float step : weights.subspan(1)) smooth(step);

  if (level.coarsening) {
    const Level& next = levels_[index + 1];
    level.matrix->sweep(with(pass, x, spare, {.b = 1, .product = -weight}));
    Sweep down = with(pass, spare, vectors_[index + 1].b.data(), {});
    down.row_factors = next.row_factors.data();
    down.y_stride = next.rows;
    PlainRows(device_, level.coarsening->restriction()).sweep(down);

    const std::optional<AggregateCrossing>& crossing = level.coarsening->crossing;
    if (crossing) crossing->return_ghosts(down.y);

    float* coarse = solve_level(index + 1, pass);
    if (crossing && !next.gathering) crossing->fetch_ghosts(coarse);
    Sweep up = with(pass, coarse, own, {.b = weight});
    up.b = x;
    up.row_factors = nullptr;
    up.stride = next.rows;
    PlainRows(device_, level.coarsening->prolongation()).sweep(up);
    x = own;
    weight = 1;
  }
  for (const float step : weights) smooth(step);
  return own;
}

std::size_t Cycle::bytes(const Hierarchy& hierarchy) {
  std::size_t bytes = 0;
  for (std::size_t index = 0; index < hierarchy.levels().size(); ++index) {
    const Level& level = hierarchy.levels()[index];
    const std::size_t vector = level.rows * sizeof(float);
    if (level.gathering) continue;
    if (level.inverse) return bytes + level.inverse->bytes();
    bytes += 2 * smoothing_weights(hierarchy, level.depth).size() * (level.matrix->bytes() + 4 * vector);
    if (level.coarsening)
      bytes +=
          level.coarsening->restriction().bytes() + level.coarsening->prolongation().bytes() + 3 * vector;
  }
  return bytes;
}

}  // namespace headrace::amg
