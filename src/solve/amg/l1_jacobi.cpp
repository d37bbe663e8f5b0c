#include "solve/amg/l1_jacobi.hpp"

#include <span>

namespace headrace::amg {
namespace {

// The weights of the steps. The scaled matrix has its spectrum within 1, so any of these keeps the cycle
// definite.
constexpr float one_step[] = {1.7F};
// Chebyshev's for the spectrum from 0.15 to 1.
constexpr float two_steps[] = {1.142F, 3.643F};
// And from 0.04 and 0.025.
constexpr float four_steps[] = {1.038F, 1.421F, 2.973F, 13.07F};
constexpr float six_steps[] = {1.017F, 1.167F, 1.566F, 2.588F, 5.96F, 24.03F};
// An unsymmetric matrix's spectrum fills a disc, where larger weights diverge.
constexpr float one_safe_step[] = {1.1F};
constexpr float two_safe_steps[] = {1, 1};

// A second step pays on small levels, and on an irregular mesh, whose l1 norms are far above its spectrum.
constexpr std::size_t large_levels = 2;
constexpr Count longest_stencil_row = 9;

class L1Jacobi final : public Smoother {
 public:
  explicit L1Jacobi(std::span<const float> weights) : weights_(weights) {}

  void smooth_from_zero(Iterate& iterate) const override {
    iterate.x = iterate.pass.b;
    iterate.weight = weights_[0];
    take_steps(weights_.subspan(1), iterate);
  }
  void smooth(Iterate& iterate) const override { take_steps(weights_, iterate); }
  int sweeps() const override { return static_cast<int>(weights_.size()); }

 private:
  static void take_steps(std::span<const float> weights, Iterate& iterate) {
    for (const float step : weights) {
      iterate.sweep_to_spare(1, step, -step);
      iterate.take_spare();
    }
  }

  std::span<const float> weights_;
};

}  // namespace

std::unique_ptr<Smoother> make_l1_jacobi(bool is_symmetric, const LevelFacts& own, const LevelFacts& finest) {
  using Weights = std::span<const float>;
  if (!is_symmetric)
    return std::make_unique<L1Jacobi>(own.depth == 0 ? Weights(one_safe_step) : two_safe_steps);
  // Coarse levels with rotations are poorly scaled and small, so their steps gain most and cost least.
  if (finest.next_block == rigid_motions && own.depth > 0)
    return std::make_unique<L1Jacobi>(own.depth == 1 ? Weights(four_steps) : six_steps);
  const bool is_stencil = finest.all_entries <= longest_stencil_row * finest.all_rows;
  return std::make_unique<L1Jacobi>(own.depth < large_levels && is_stencil ? Weights(one_step) : two_steps);
}

}  // namespace headrace::amg
