// No driver says how many lanes a device has. These rules derive that, and a unit's limits, from what it does
// say. Hardware that they do not know stays unknown.
#pragma once

#include <cstdint>

#include "headrace/probe.hpp"

namespace headrace {

struct Version {
  int major = 0;
  int minor = 0;
  int stepping = 0;
};

// As cl_amd_device_attribute_query has it.
struct AmdReport {
  int simds_per_unit = 0;
  int simd_width = 0;
  int issue_width = 0;
  int wavefront = 0;
  // 9.0.10 for gfx90a.
  Version graphics_ip;
};

struct IntelReport {
  std::uint32_t ip_version = 0;
  int narrowest_sub_group = 0;
  int threads_per_unit = 0;
};

// Each takes a GPU whose units, clock and limits of a block are filled in, and adds the rest.
void identify_nvidia(DeviceInfo& device, Version compute_capability);
void identify_amd(DeviceInfo& device, const AmdReport& report);
void identify_intel(DeviceInfo& device, const IntelReport& report);
void identify_apple(DeviceInfo& device);

// For a card that a user describes: takes the limits that are still 0, and the granules, from the known
// architecture that is most like it. Returns that one's name, or nothing where none has its wavefront.
std::string borrow_limits(Hardware& card);

// As DeviceInfo::arithmetic.
std::string lane_arithmetic(const Hardware& hardware);

// Of memory whose clock is given as CUDA does: two transfers a cycle.
inline double memory_bandwidth(double clock_hertz, int bus_bits) { return 2 * clock_hertz * bus_bits / 8; }

}  // namespace headrace
