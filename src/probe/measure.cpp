// Chooses the memory to use, runs every measurement, and picks the ceilings from the rows.
#include <algorithm>
#include <bit>
#include <cmath>

#include <fmt/format.h>

#include "base/format.hpp"
#include "base/stopwatch.hpp"
#include "base/threads.hpp"
#include "headrace/error.hpp"
#include "probe/disturbance.hpp"
#include "probe/survey.hpp"
#include "runtime/ceiling_store.hpp"
#include "runtime/descriptions.hpp"

namespace headrace {
namespace probe {
namespace {

// The staging ring takes no smaller copies than half of this.
constexpr Count least_memory = Count{4} << 20;
// A table of 1 GiB; or 4 KiB of private memory for each thread of the largest cards.
constexpr Count usual_memory = Count{5} << 28;
// Places are 32 bits.
constexpr Count largest_array = Count{4} << 30;
constexpr double longest_seconds = 3600;

Count largest_cache(const DeviceInfo& device) {
  Count bytes = 0;
  for (const CacheInfo& cache : device.caches) bytes = std::max(bytes, cache.bytes);
  return bytes;
}

Count memory_to_use(const DeviceInfo& device, const MeasureOptions& options) {
  if (options.memory == 0) {
    const Count wanted = std::max(usual_memory, 4 * largest_cache(device));
    return std::max(least_memory, std::min(wanted, device.memory_bytes / 2));
  }
  if (options.memory < least_memory)
    throw InputError(fmt::format("measuring needs 4 MiB of memory or more; got {} bytes", options.memory));
  return options.memory;
}

Count array_within(Count memory, const DeviceInfo& device) {
  Count allowed = std::min(memory, largest_array);
  if (device.largest_allocation > 0)
    allowed = std::min(allowed, std::max(least_memory, device.largest_allocation));
  return static_cast<Count>(std::bit_floor<std::uint64_t>(allowed));
}

std::unique_ptr<Rig> open_rig(const DeviceInfo& device, Count array_bytes, int threads) {
  if (device.backend == Backend::cpu) return open_cpu_rig(array_bytes, threads);
  if constexpr (with_cuda) {
    if (device.backend == Backend::cuda) return open_cuda_rig(device.ordinal, array_bytes, threads);
  }
  if constexpr (with_opencl) {
    if (device.backend == Backend::opencl) return open_opencl_rig(device.ordinal, array_bytes, threads);
  }
  throw DeviceError(fmt::format("this build of Headrace has no back end for {}", device.id));
}

// Empty where they are.
std::string why_no_ceilings(const Survey& survey) {
  const DeviceInfo& device = survey.device();
  const MeasureOptions& options = survey.options();
  // Drivers do not report every cache.
  const Count least_array = std::max(2 * largest_cache(device), Count{64} << 20);
  if (survey.array_bytes() < least_array)
    return fmt::format("an array under {} may lie in a cache", format_bytes(least_array));
  if (options.seconds < 1) return "the samples had less than a second";
  if (device.backend == Backend::cpu && resolve_threads(options.threads) < device.hardware.units)
    return "not all cores took part";
  return "";
}

// Each curve's points together, and the curves of a topic in the order that they began.
void sort_rows(std::vector<Measurement>& rows) {
  std::vector<std::pair<ProbeTopic, std::string>> series;
  series.reserve(rows.size());
  for (const Measurement& row : rows) series.emplace_back(row.topic, row.series);
  std::ranges::stable_sort(rows, {}, [&](const Measurement& row) {
    return std::pair(row.topic, std::ranges::find(series, std::pair(row.topic, row.series)));
  });
}

void raise(std::optional<Ceiling>& ceiling, double value) {
  if (!ceiling || value > ceiling->value) ceiling = Ceiling{value, true};
}

}  // namespace

Measurements measure_all(Survey& survey) {
  survey.fill(survey.array_bytes());
  LoadMeter load;
  for (const auto measure_topic : {measure_streaming, measure_wavefronts, measure_roofline, measure_lookups,
                                   measure_launches, measure_transfers, measure_working_sets}) {
    measure_topic(survey);
    load.lap();
  }
  std::string objection = why_no_ceilings(survey);
  Measurements measurements = survey.take();
  if (const std::string sign =
          find_disturbance(measurements, load.other_cores(), static_cast<int>(allowed_cpus().size()));
      objection.empty() && !sign.empty()) {
    objection = fmt::format("the measurement was disturbed, for {}; repeat it on an idle machine", sign);
  }
  if (!objection.empty())
    measurements.notes.push_back(fmt::format("These are not the device's ceilings: {}.", objection));
  measurements.are_ceilings = objection.empty();
  sort_rows(measurements.rows);
  explain(measurements);
  return measurements;
}

}  // namespace probe

std::string_view to_string(ProbeTopic topic) {
  return std::array{"streaming", "lookups", "latency",   "wavefronts", "working_set",
                    "roofline",  "launch",  "transfers", "peer",       "hand_over"}
      .at(static_cast<int>(topic));
}

std::string_view unit_of(Quantity quantity) {
  return std::array{"B/s", "1/s", "FLOPS", "s"}.at(static_cast<int>(quantity));
}

double Measurement::spread() const { return best > 0 ? std::abs(worst - best) / best : 0; }

Measurements measure_device(const DeviceInfo& device, const MeasureOptions& options) {
  if (std::isnan(options.seconds) || options.seconds <= 0 || options.seconds > probe::longest_seconds)
    throw InputError(
        fmt::format("the seconds to measure for must be above 0, and at most {}", probe::longest_seconds));
  Stopwatch stopwatch;
  const Count memory = probe::memory_to_use(device, options);
  const Count array_bytes = probe::array_within(memory, device);
  const auto rig = probe::open_rig(device, array_bytes, resolve_threads(options.threads));
  probe::Survey survey(*rig, device, array_bytes, memory, options);
  Measurements measurements = probe::measure_all(survey);
  measurements.seconds = stopwatch.lap();
  return measurements;
}

std::string store_ceilings(const Measurements& measurements) {
  if (!measurements.are_ceilings)
    throw InputError("these measurements are not the device's ceilings; see their notes");
  Ceilings ceilings;
  for (const Measurement& row : measurements.rows) {
    const bool is_uncached = row.series == "plain" && row.x == measurements.array_bytes;
    if (row.topic == ProbeTopic::streaming) probe::raise(ceilings.bandwidth, row.best);
    if (row.topic == ProbeTopic::roofline) probe::raise(ceilings.flops, row.best);
    if (row.topic == ProbeTopic::lookups && is_uncached) probe::raise(ceilings.lookups, row.best);
    if (row.topic == ProbeTopic::latency && is_uncached) probe::raise(ceilings.latency, row.best);
    if (row.topic == ProbeTopic::transfers)
      probe::raise(row.series.starts_with("upload") ? ceilings.upload : ceilings.download, row.best);
  }
  write_ceilings(measurements.device, ceilings);
  return ceiling_path(measurements.device);
}

}  // namespace headrace
