// Counts what a part sends while it iterates, and how long its device stands waiting for the others.
#pragma once

#include <chrono>

#include "distributed/transport/channel.hpp"
#include "runtime/buffer.hpp"

namespace headrace {

// By the clock of the device that runs it.
HEADRACE_HD inline std::uint64_t device_nanoseconds() {
#ifdef __CUDA_ARCH__
  std::uint64_t now = 0;
  asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(now));
  return now;
#else
  return std::chrono::nanoseconds(std::chrono::steady_clock::now().time_since_epoch()).count();
#endif
}

struct MeterReading {
  Count iterations = 0;
  // Within those iterations.
  Load load;
  Count reductions = 0;

  double halo_seconds = 0;
  double reduction_seconds = 0;
};

class Meter {
 public:
  explicit Meter(Device& device) : device_(device) {}

  void restart();
  // Waits for the queued work.
  MeterReading read() const;

  // Exchanges are counted from the one call to the other.
  void begin_iteration() {
    ++counted_.iterations;
    is_iterating_ = true;
  }
  void end_iteration() { is_iterating_ = false; }
  void count(Lane lane, Load load);

  // In device memory, the nanoseconds of waiting in that lane.
  std::uint64_t* clock(Lane lane);

  // Times whatever holds up the device's queue during its life.
  class Wait {
   public:
    Wait(Meter& meter, Lane lane);
    Wait(const Wait&) = delete;
    Wait& operator=(const Wait&) = delete;
    ~Wait() noexcept(false);

   private:
    Device& device_;
    std::uint64_t* clock_;
    int exceptions_;
  };

 private:
  Device& device_;
  MeterReading counted_;
  bool is_iterating_ = false;
  Buffer<std::uint64_t> clocks_;
};

}  // namespace headrace
