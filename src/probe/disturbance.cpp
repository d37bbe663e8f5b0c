#include "probe/disturbance.hpp"

#include <algorithm>
#include <ctime>
#include <fstream>
#include <sstream>

#include <fmt/format.h>
#include <unistd.h>

#include "runtime/descriptions.hpp"

namespace headrace::probe {
namespace {

// The kernel counts in hundredths of a second.
constexpr double shortest_stretch = 0.4;
// An idle device repeats a stream to within a few percent.
constexpr double least_steadiness = 0.75;

const Measurement* best_of(const Measurements& measurements, ProbeTopic topic) {
  const Measurement* best = nullptr;
  for (const Measurement& row : measurements.rows) {
    if (row.topic == topic && (best == nullptr || row.best > best->best)) best = &row;
  }
  return best;
}

}  // namespace

// With an arbitrary origin. What a hypervisor gives to other guests counts too.
double LoadMeter::others_cpu_seconds() {
  const std::vector<int> own = allowed_cpus();
  double ticks = 0;
  std::ifstream file("/proc/stat");
  for (std::string line; std::getline(file, line) && line.starts_with("cpu");) {
    std::istringstream words(line.substr(3));
    int core = 0;
    double user = 0, nice = 0, system = 0, idle = 0, waiting = 0, interrupts = 0, deferred = 0, stolen = 0;
    words >> core >> user >> nice >> system >> idle >> waiting >> interrupts >> deferred >> stolen;
    if (line[3] != ' ' && std::ranges::binary_search(own, core))
      ticks += user + nice + system + interrupts + deferred + stolen;
  }
  return ticks / static_cast<double>(sysconf(_SC_CLK_TCK)) -
         static_cast<double>(std::clock()) / CLOCKS_PER_SEC;
}

void LoadMeter::lap() {
  seconds_ += stopwatch_.lap();
  if (seconds_ < shortest_stretch) return;
  const double others = others_cpu_seconds();
  other_cores_ = std::max(other_cores_, (others - std::exchange(others_at_start_, others)) / seconds_);
  seconds_ = 0;
}

std::string find_disturbance(const Measurements& measurements, double other_cores, int cores) {
  const bool is_gpu = measurements.device.is_gpu;
  // A GPU needs little of the host.
  if (other_cores > std::max(0.4, is_gpu ? cores - 1.5 : cores / 8.0))
    return fmt::format("other programs kept {:.1f} of {} cores busy", other_cores, cores);
  // Work that the host does not show, such as another program's on the card, shows in the figures.
  const Measurement* stream = best_of(measurements, ProbeTopic::streaming);
  if (stream == nullptr) return "";
  if (stream->median < least_steadiness * stream->best) return "the bandwidth varied from sample to sample";
  const Measurement* later = best_of(measurements, ProbeTopic::wavefronts);
  if (later != nullptr && stream->best < least_steadiness * later->best)
    return "the bandwidth was higher later on";
  return "";
}

}  // namespace headrace::probe
