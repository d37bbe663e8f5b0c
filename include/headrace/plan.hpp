// How many threads a device wants, how many of a kernel's it can hold, and how to cut work that does not fit.
// All of it is arithmetic, so it also serves for a card that you do not have. docs/probe.md has the rules.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

namespace headrace {

// What the blocks on one compute unit share. Here and in Hardware, 0 is unknown.
struct UnitLimits {
  int wavefronts = 0;
  int blocks = 0;
  // On AMD's cards `blocks` counts barriers, and a block of one wavefront needs none.
  bool are_single_wavefronts_exempt = false;
  int threads_per_block = 0;
  // As on Intel's cards and on CPUs. Only a block of one wavefront then has an occupancy.
  bool do_blocks_span_units = false;

  // Of 32 bits. They lie in equal files; a wavefront takes whole granules from one of them.
  int registers = 0;
  int register_files = 1;
  int register_granule = 1;
  int registers_per_thread = 0;
  int registers_per_block = 0;

  // A block takes what it asks for and the driver's reserve, in whole granules.
  std::int64_t shared_bytes = 0;
  std::int64_t shared_bytes_per_block = 0;
  int shared_reserve = 0;
  int shared_granule = 1;
};

struct Hardware {
  // NVIDIA's multiprocessors, AMD's compute units, Intel's execution units, or cores.
  int units = 0;
  int simds_per_unit = 0;
  int simd_width = 0;
  // The operations that one thread issues at once: a VLIW's slots, or the lanes of a CPU's vector.
  int issue_width = 1;
  // The threads that run in step; NVIDIA's warp.
  int wavefront = 0;
  UnitLimits limits;

  // units × SIMDs × width × issue width.
  std::optional<std::int64_t> processing_elements() const;
};

struct KernelNeeds {
  int block_threads = 256;
  // Of a thread.
  int registers = 0;
  // Of a block, static and dynamic together.
  std::int64_t shared_bytes = 0;
};

enum class OccupancyLimit { block_size, wavefronts, blocks, registers, shared_memory };

// Such as "shared memory".
std::string_view to_string(OccupancyLimit limit);

// Of one compute unit.
struct Occupancy {
  // 0 where the kernel cannot start.
  int blocks = 0;
  int wavefronts = 0;
  // Of the most wavefronts that a unit holds.
  double share = 0;
  // Each that allows no further block.
  std::vector<OccupancyLimit> limited_by;
};

// Empty where a limit that the kernel depends on is unknown. Throws InputError for a negative figure or an
// empty block.
std::optional<Occupancy> occupancy_of(const Hardware& hardware, const KernelNeeds& kernel);

// Items that each hold memory while they are worked on, in chunks that take turns with it.
struct Chunks {
  double total_bytes = 0;
  std::int64_t items_per_chunk = 0;
  std::int64_t count = 0;
};

// A chunk that is not the last holds a multiple of `granule` items, where that many fit. Throws InputError
// where not even one does.
Chunks cut_into_chunks(std::int64_t items, std::int64_t bytes_per_item, std::int64_t memory_bytes,
                       std::int64_t granule = 1);

// As measured. A plan that uses it varies from run to run, so nothing that changes a result may follow from
// it.
struct MemorySpeed {
  double bytes_per_second = 0;
  double latency_seconds = 0;
};

struct PlanRequest {
  KernelNeeds kernel;
  std::optional<MemorySpeed> memory_speed;
  // What one thread asks of memory before it waits.
  std::int64_t bytes_in_flight_per_thread = 16;
};

// What cannot be known is empty.
struct LaunchPlan {
  std::optional<std::int64_t> processing_elements;
  // A wavefront for each SIMD.
  std::optional<std::int64_t> threads_to_fill;
  // Four for each SIMD, or by Little's law where the memory's speed is given. Never fewer than fill the
  // device, nor more than it holds.
  std::optional<std::int64_t> threads_to_hide_latency;
  // Bandwidth × latency, for Little's law.
  std::optional<double> bytes_in_flight;
  std::optional<Occupancy> occupancy;
  // Of this kernel, on all units.
  std::optional<std::int64_t> resident_threads;
};

LaunchPlan plan_launch(const Hardware& hardware, const PlanRequest& request = {});

}  // namespace headrace
