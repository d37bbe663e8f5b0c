// What the machine's devices have, and what they reach. docs/probe.md explains each figure.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "headrace/context.hpp"
#include "headrace/plan.hpp"

namespace headrace {

enum class Backend { cpu, cuda, opencl };

struct CacheInfo {
  // Such as "L2".
  std::string name;
  // Of all its instances together.
  std::int64_t bytes = 0;
};

// What is unknown is empty, or 0.
struct DeviceInfo {
  Backend backend = Backend::cpu;
  int ordinal = 0;
  // "cpu", "cuda:N" or "opencl:N".
  std::string id;
  std::string name;
  std::string vendor;
  std::string architecture;
  std::string driver;
  bool is_gpu = false;

  Hardware hardware;
  // Such as "132 units x 4 SIMDs x 32 lanes".
  std::string arithmetic;
  double clock_hertz = 0;
  std::int64_t memory_bytes = 0;
  std::int64_t largest_allocation = 0;
  std::vector<CacheInfo> caches;
  // Such as "0000:3b:00.0" and "PCIe 5.0 x16".
  std::string bus_address;
  std::string link;

  // By the data sheet's arithmetic: bytes a second, the link's in one direction, and single-precision FLOPS.
  std::optional<double> peak_bandwidth;
  std::optional<double> peak_link_bandwidth;
  std::optional<double> peak_flops;
};

struct InventoryOptions {
  // "auto" for all, or such as "cpu", "cuda:0,1" or "opencl:1". One that is named and missing is a
  // DeviceError.
  std::string device = "auto";
  // For "auto". OpenCL's drivers are loaded into the process, and a broken one can end it.
  bool with_opencl = true;
};

struct Inventory {
  // The CPU, then CUDA's and then OpenCL's. A card that both drive is listed twice.
  std::vector<DeviceInfo> devices;
  // A line for each driver or platform that is missing or broken.
  std::vector<std::string> advice;
};

// Starts no device.
Inventory take_inventory(const InventoryOptions& options = {});

struct Ceiling {
  double value = 0;
  // Otherwise it is theoretical.
  bool is_measured = false;
};

// Each is the one that store_ceilings kept, or else the theoretical one, or else empty. They are for reports
// and plans: no result depends on them.
struct Ceilings {
  // In bytes a second.
  std::optional<Ceiling> bandwidth;
  std::optional<Ceiling> upload;
  std::optional<Ceiling> download;
  std::optional<Ceiling> flops;
  // In a table that no cache holds: dependent lookups a second by all threads, and the seconds of one.
  std::optional<Ceiling> lookups;
  std::optional<Ceiling> latency;

  // For a PlanRequest, where it has been measured.
  std::optional<MemorySpeed> memory_speed() const;
};

// A stored file that is missing, damaged or of another version counts as no measurement.
Ceilings ceilings_of(const DeviceInfo& device);
// Of this process's devices together, each counted once.
Ceilings ceilings_of(const Context& context);
// Removes what store_ceilings kept, as when a run has proved it too low. A file that cannot be removed stays.
void drop_ceilings(const DeviceInfo& device);

enum class ProbeTopic {
  streaming,
  lookups,
  latency,
  wavefronts,
  working_set,
  roofline,
  launch,
  transfers,
  peer,
  hand_over
};
enum class Quantity { bytes_per_second, accesses_per_second, flops, seconds };

// As above.
std::string_view to_string(ProbeTopic topic);
// "B/s", "1/s", "FLOPS" or "s".
std::string_view unit_of(Quantity quantity);

struct Measurement {
  ProbeTopic topic = ProbeTopic::streaming;
  // Which row or curve of the topic, such as "copy" or "texture".
  std::string series;
  // On a curve: a table's, a working set's or a buffer's bytes, a unit's wavefronts or a CPU's threads, or
  // FLOPs a byte.
  std::optional<double> x;
  Quantity quantity = Quantity::bytes_per_second;
  double best = 0;
  double median = 0;
  double worst = 0;
  std::optional<double> theoretical;
  // For a transfer: the CPU time of all the process's threads.
  std::optional<double> cpu_seconds_per_gigabyte;
  // Sentences for people: how the series is measured, and what this row says.
  std::string method;
  std::string meaning;

  // How far the worst sample is from the best, as a share of the best.
  double spread() const;
};

struct Measurements {
  DeviceInfo device;
  std::vector<Measurement> rows;
  // What was left out, and why.
  std::vector<std::string> notes;
  // The array that was streamed, and the largest table.
  std::int64_t array_bytes = 0;
  // Whether these are the whole device's limits: no cache held the array, no core was held back, the
  // samples had a second or more, and no other work disturbed them.
  bool are_ceilings = false;
  double seconds = 0;
};

struct MeasureOptions {
  // The device memory to use, from 4 MiB. With 0 it is 1.25 GiB or four times the largest cache, but at most
  // half of what the device has.
  std::int64_t memory = 0;
  // About how long to spend on samples.
  double seconds = 6;
  // CPU threads; 0 is all of them.
  int threads = 0;
  // The devices to copy to. Only pairs of different CUDA devices count.
  std::vector<DeviceInfo> peers;
  // Called after each row, with a fraction that never falls. An exception from it passes to the caller.
  std::function<void(double fraction, ProbeTopic topic)> progress;
};

// Throws DeviceError where the device cannot be used, or computes a wrong result.
Measurements measure_device(const DeviceInfo& device, const MeasureOptions& options = {});

// Keeps the ceilings among them for ceilings_of, and returns the file's path. Throws InputError unless
// `are_ceilings`, and IoError.
std::string store_ceilings(const Measurements& measurements);

}  // namespace headrace
