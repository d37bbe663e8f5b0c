#include "distributed/meter.hpp"

#include <exception>

#include "runtime/parallel.hpp"

namespace headrace {
namespace {

struct Stamp {
  std::uint64_t* clock;
  bool is_end;

  HEADRACE_HD void operator()(Count /*i*/) const {
    *clock += is_end ? device_nanoseconds() : 0 - device_nanoseconds();
  }
};

}  // namespace

void Meter::restart() {
  counted_ = {};
  is_iterating_ = false;
  device_.fill_bytes(clocks_.data(), 0, clocks_.bytes());
}

MeterReading Meter::read() const {
  MeterReading reading = counted_;
  if (clocks_.empty()) return reading;
  const std::vector<std::uint64_t> clocks = clocks_.to_host();
  reading.halo_seconds = 1e-9 * static_cast<double>(clocks[0]);
  reading.reduction_seconds = 1e-9 * static_cast<double>(clocks[1]);
  return reading;
}

void Meter::count(Lane lane, Load load) {
  if (!is_iterating_) return;
  counted_.load += load;
  if (lane == Lane::sum) ++counted_.reductions;
}

std::uint64_t* Meter::clock(Lane lane) {
  if (clocks_.empty()) clocks_ = Buffer<std::uint64_t>::zeros(device_, 2);
  return clocks_.data() + (lane == Lane::halo ? 0 : 1);
}

Meter::Wait::Wait(Meter& meter, Lane lane)
    : device_(meter.device_), clock_(meter.clock(lane)), exceptions_(std::uncaught_exceptions()) {
  for_each(device_, 1, Stamp{clock_, false});
}

Meter::Wait::~Wait() noexcept(false) {
  if (std::uncaught_exceptions() == exceptions_) for_each(device_, 1, Stamp{clock_, true});
}

}  // namespace headrace
