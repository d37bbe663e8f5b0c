// Counts the solutions below units of frames on one device, which first cuts them into tasks.
#pragma once

#include "queens/count/frames.hpp"
#include "queens/count/workers.hpp"
#include "queens/rigs/rig.hpp"

namespace headrace::queens {

class FrameCounter final : public Counter<Quad> {
 public:
  FrameCounter(std::unique_ptr<Rig> rig, const Frames& frames);

  Count most_units() const override { return most_units_; }
  std::optional<std::uint64_t> count(std::span<const Quad> units, const std::stop_token& stop) override;

 private:
  std::span<const Word> run(const Launch& launch);
  Count expand(Launch& launch);

  std::unique_ptr<Rig> rig_;
  int expansions_;
  int expanding_threads_;
  Launch counting_;
  // In tasks, of each array.
  std::array<Count, rig_arrays> capacities_{};
  Count most_units_;
};

}  // namespace headrace::queens
