// One device's measuring: how its kernels are shaped, how a row is timed and checked, and the rows so far.
#pragma once

#include "probe/rig.hpp"

namespace headrace::probe {

class Survey {
 public:
  // `memory_bytes` is the budget, of which the rig's array takes `array_bytes`.
  Survey(Rig& rig, const DeviceInfo& device, Count array_bytes, Count memory_bytes,
         const MeasureOptions& options);

  Rig& rig() const { return rig_; }
  const DeviceInfo& device() const { return measurements_.device; }
  const Abilities& abilities() const { return abilities_; }
  const MeasureOptions& options() const { return options_; }
  Count array_bytes() const { return measurements_.array_bytes; }
  Count memory_bytes() const { return memory_bytes_; }
  // All that the device runs at once.
  Count resident_threads() const { return resident_threads_; }

  // At most `threads`, in whole blocks of at most `block_threads` whose threads interleave their data.
  Run shape(Kernel kernel, Count threads, int block_threads = most_block_threads) const;
  // One block to each tile of the first `bytes`, where a thread has `steps` quads on a GPU.
  Run tiles(Kernel kernel, Count bytes, Word steps = batch) const;

  // With a new seed, so that no run finds another's lookups in a cache, or passes with its results.
  void queue(Run& run);
  // Makes the word at each place of the first `bytes` word_at(seed + place).
  void fill(Count bytes, Word seed = 0);
  Word new_seed() { return word_at(++seeds_); }

  // Does about `amount` of something, waits, and returns how much that was in the row's unit.
  using Work = std::function<double(Count amount)>;
  // Finds the amount, from `least` up, that takes as long as a sample should. Then takes the samples.
  Measurement sample(Measurement row, const Work& work, Count least = 1) const;
  // For a kernel whose amount is its steps, each of which counts `per_step` in all.
  void add_steps(Measurement row, Run run, double per_step, Count least = 1);

  // Throws DeviceError unless `is_right`.
  void add(Measurement row, bool is_right);
  void note(std::string text) { measurements_.notes.push_back(std::move(text)); }
  Measurements take() { return std::move(measurements_); }

 private:
  Rig& rig_;
  const MeasureOptions& options_;
  Abilities abilities_;
  Count memory_bytes_;
  Count resident_threads_;
  Word seeds_ = 0;
  Measurements measurements_;
};

// Each adds the rows of its topics. They find the array filled, and all but the last leave it so.
void measure_streaming(Survey& survey);
void measure_wavefronts(Survey& survey);
void measure_roofline(Survey& survey);
void measure_lookups(Survey& survey);
void measure_launches(Survey& survey);
void measure_transfers(Survey& survey);
void measure_working_sets(Survey& survey);

// All of them, with what they mean.
Measurements measure_all(Survey& survey);

// Gives each row its method and its meaning.
void explain(Measurements& measurements);

}  // namespace headrace::probe
