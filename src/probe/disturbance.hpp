// Whether other work kept a measurement from the device's ceilings.
#pragma once

#include <string>

#include "base/stopwatch.hpp"
#include "headrace/probe.hpp"

namespace headrace::probe {

// How many of the cores that this process may use were busy with other work, in the worst stretch so far.
class LoadMeter {
 public:
  // Ends a stretch, unless it is still too short for the kernel's clock.
  void lap();
  double other_cores() const { return other_cores_; }

 private:
  static double others_cpu_seconds();

  Stopwatch stopwatch_;
  double seconds_ = 0;
  double others_at_start_ = others_cpu_seconds();
  double other_cores_ = 0;
};

// Empty where nothing shows any. `cores` are those of the host that the process may use.
std::string find_disturbance(const Measurements& measurements, double other_cores, int cores);

}  // namespace headrace::probe
