#include "queens/count/frame_counter.hpp"

#include <algorithm>

namespace headrace::queens {
namespace {

// The rig's arrays. Tasks and their children take turns in the middle two.
enum { rows_array, tasks_array, children_array, counters_array };

constexpr Count quad_words = sizeof(Quad) / sizeof(Word);
// Small blocks fill a unit's shared memory most fully.
constexpr int counting_block_threads = 128;
// Of a launch, so that its threads end at nearly the same time.
constexpr Count tasks_per_gpu_thread = 128;
constexpr Count most_cpu_tasks = 1 << 20;
// For a card whose limits are unknown.
constexpr Count threads_per_unknown_unit = 1024;

template <class Item>
std::span<const Word> words_of(std::span<const Item> items) {
  return {reinterpret_cast<const Word*>(items.data()), items.size_bytes() / sizeof(Word)};
}

// As many threads as run at once. They fetch tasks until none is left.
Launch plan_counting(Rig& rig) {
  Launch launch = {.kernel = Kernel::count_tasks};
  launch.block_threads = std::min(counting_block_threads, rig.block_threads(launch.kernel));
  while (Count{launch.block_threads} * thread_words > rig.shared_words() && launch.block_threads > 1)
    launch.block_threads /= 2;
  launch.shared_words = Count{launch.block_threads} * thread_words;

  const DeviceInfo& device = rig.info();
  const KernelNeeds needs = {.block_threads = launch.block_threads,
                             .shared_bytes = Count{sizeof(Word)} * launch.shared_words};
  const Count threads = plan_launch(device.hardware, {needs})
                            .resident_threads.value_or(threads_per_unknown_unit * device.hardware.units);
  launch.blocks = std::max<Count>(1, device.is_gpu                    ? threads / launch.block_threads
                                     : device.backend == Backend::cpu ? rig.threads()
                                                                      : device.hardware.units);
  return launch;
}

}  // namespace

FrameCounter::FrameCounter(std::unique_ptr<Rig> rig, const Frames& frames)
    : rig_(std::move(rig)),
      expansions_(std::max(frames.unit_rows() - task_rows, 0)),
      expanding_threads_(expansions_ > 0 ? rig_->block_threads(Kernel::expand_tasks) : 1),
      counting_(plan_counting(*rig_)),
      most_units_(counting_.blocks) {
  counting_.job.rows_left = frames.unit_rows() - expansions_;
  rig_->write(rows_array, words_of<Row>(frames.rows()));
}

std::span<const Word> FrameCounter::run(const Launch& launch) {
  rig_->write(counters_array, std::array<Word, counter_words>{});
  rig_->launch(launch);
  return rig_->read(counters_array, counter_words);
}

// Returns how many children the launch's tasks have. It is run again if they did not fit.
Count FrameCounter::expand(Launch& launch) {
  Count& capacity = capacities_.at(launch.arrays[children_array]);
  launch.blocks = divide_up(launch.job.tasks, launch.block_threads);
  for (;;) {
    launch.job.capacity = static_cast<Word>(capacity);
    const Count children = run(launch)[tasks_counter];
    if (children <= capacity) return children;
    rig_->reserve(launch.arrays[children_array], quad_words * (children + children / 4));
    capacity = children + children / 4;
  }
}

std::optional<std::uint64_t> FrameCounter::count(std::span<const Quad> units,
                                                 const std::stop_token& /*stop*/) {
  rig_->write(tasks_array, words_of(units));
  Launch launch = {.kernel = Kernel::expand_tasks, .block_threads = expanding_threads_};
  launch.job.tasks = static_cast<Word>(units.size());
  for (int level = 0; level < expansions_ && launch.job.tasks > 0; ++level) {
    launch.job.tasks = static_cast<Word>(expand(launch));
    std::swap(launch.arrays[tasks_array], launch.arrays[children_array]);
  }
  const Count most_tasks = rig_->info().is_gpu
                               ? tasks_per_gpu_thread * counting_.blocks * counting_.block_threads
                               : most_cpu_tasks;
  most_units_ =
      divide_up(most_tasks * std::ssize(units), std::max<Count>(launch.job.tasks, std::ssize(units)));

  counting_.arrays = launch.arrays;
  counting_.job.tasks = launch.job.tasks;
  const std::span<const Word> counters = run(counting_);
  return std::uint64_t{counters[total_high]} << 32 | counters[total_low];
}

}  // namespace headrace::queens
