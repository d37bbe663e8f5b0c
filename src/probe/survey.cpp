#include "probe/survey.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <ctime>

#include <fmt/format.h>

#include "base/stopwatch.hpp"
#include "base/threads.hpp"
#include "headrace/error.hpp"
#include "probe/expected.hpp"

namespace headrace::probe {
namespace {

constexpr int samples = 5;
// A GPU has about this many rows, and finding a row's amount costs about as much as two samples.
constexpr int usual_rows = 100;
constexpr int runs_per_row = samples + 2;
// Steps are 32 bits.
constexpr Count largest_amount = 1 << 28;
// 64 KiB to a thread: a CPU's prefetcher needs long runs.
constexpr Word cpu_tile_steps = 4096;
// Where the most that a unit holds is unknown. No GPU holds much more.
constexpr Count usual_threads_per_unit = 2048;

Count resident_threads_of(const DeviceInfo& device, const Abilities& abilities, int threads) {
  const Hardware& hardware = device.hardware;
  if (device.backend == Backend::cpu) return resolve_threads(threads);
  const Count units = std::max(hardware.units, 1);
  if (!device.is_gpu) return units;
  return units * (hardware.limits.wavefronts > 0 ? hardware.limits.wavefronts * abilities.wavefront
                                                 : usual_threads_per_unit);
}

Abilities abilities_of(const Rig& rig, const DeviceInfo& device) {
  Abilities abilities = rig.abilities();
  if (!device.is_gpu) abilities.block_threads = abilities.wavefront = 1;
  return abilities;
}

double cpu_seconds() { return static_cast<double>(std::clock()) / CLOCKS_PER_SEC; }

double seconds_for(const Survey::Work& work, Count amount) {
  Stopwatch stopwatch;
  work(amount);
  return stopwatch.lap();
}

Count amount_that_takes(double target, const Survey::Work& work, Count amount) {
  // The first run may compile the kernel.
  work(amount);
  while (amount < largest_amount) {
    double seconds = seconds_for(work, amount);
    // One delay by another process must not end the search.
    if (seconds > target / 2) seconds = std::min(seconds, seconds_for(work, amount));
    if (seconds > target / 2) break;
    const double growth = std::clamp(target / seconds, 2.0, 16.0);
    amount = std::min(largest_amount, static_cast<Count>(static_cast<double>(amount) * growth));
  }
  return amount;
}

}  // namespace

Survey::Survey(Rig& rig, const DeviceInfo& device, Count array_bytes, Count memory_bytes,
               const MeasureOptions& options)
    : rig_(rig),
      options_(options),
      abilities_(abilities_of(rig, device)),
      memory_bytes_(memory_bytes),
      resident_threads_(resident_threads_of(device, abilities_, options.threads)),
      measurements_{.device = device, .array_bytes = array_bytes} {}

Run Survey::shape(Kernel kernel, Count threads, int block_threads) const {
  const unsigned block =
      std::bit_floor<unsigned>(std::min<Count>({threads, block_threads, abilities_.block_threads}));
  return {
      .kernel = kernel,
      .blocks = threads / block,
      .block_threads = static_cast<int>(block),
      .job = {.lane_bits = static_cast<Word>(std::countr_zero(block)), .sharers = 1, .spacing = 1, .one = 1}};
}

Run Survey::tiles(Kernel kernel, Count bytes, Word steps) const {
  if (!device().is_gpu) steps = cpu_tile_steps;
  Run run = shape(kernel, bytes / Count{sizeof(Quad)} / steps);
  run.job.steps = steps;
  return run;
}

void Survey::queue(Run& run) {
  run.job.seed = new_seed();
  // Odd, so that the witnesses are different lanes.
  run.job.spacing = static_cast<Word>(divide_up(run.threads(), witnesses)) | 1U;
  rig_.queue(run);
}

void Survey::fill(Count bytes, Word seed) {
  Run run = tiles(Kernel::write, bytes);
  run.job.seed = seed;
  run.job.spacing = static_cast<Word>(run.threads());
  rig_.queue(run);
  rig_.finish();
}

Measurement Survey::sample(Measurement row, const Work& work, Count least) const {
  // A card that drives a display ends a long launch.
  constexpr double longest_run = 0.2;
  const Count amount =
      amount_that_takes(std::min(options_.seconds / (usual_rows * runs_per_row), longest_run), work, least);
  std::array<double, samples> rates{};
  double total = 0;
  const double cpu_start = cpu_seconds();
  for (double& rate : rates) {
    Stopwatch stopwatch;
    const double done = work(amount);
    rate = done / stopwatch.lap();
    total += done;
  }
  if (row.topic == ProbeTopic::transfers || row.topic == ProbeTopic::peer)
    row.cpu_seconds_per_gigabyte = (cpu_seconds() - cpu_start) / (total / 1e9);

  std::ranges::sort(rates);
  const auto figure = [&](double rate) { return row.quantity == Quantity::seconds ? 1 / rate : rate; };
  row.best = figure(rates.back());
  row.median = figure(rates[samples / 2]);
  row.worst = figure(rates.front());
  return row;
}

void Survey::add_steps(Measurement row, Run run, double per_step, Count least) {
  const auto work = [&](Count steps) {
    run.job.steps = static_cast<Word>(steps);
    queue(run);
    rig_.finish();
    return per_step * static_cast<double>(steps);
  };
  // A kernel that does nothing would seem so fast that replaying its steps took seconds.
  work(least);
  if (has_right_results(rig_, run)) row = sample(std::move(row), work, least);
  add(std::move(row), has_right_results(rig_, run));
}

void Survey::add(Measurement row, bool is_right) {
  if (!is_right) {
    throw DeviceError(fmt::format("{} gave a wrong result in {} ({}); its memory or its driver is faulty",
                                  device().id, to_string(row.topic), row.series));
  }
  std::vector<Measurement>& rows = measurements_.rows;
  rows.push_back(std::move(row));
  if (options_.progress)
    options_.progress(std::min(1.0, static_cast<double>(rows.size()) / usual_rows), rows.back().topic);
}

}  // namespace headrace::probe
