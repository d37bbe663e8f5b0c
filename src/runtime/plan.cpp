#include "headrace/plan.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <initializer_list>

#include <fmt/format.h>

#include "base/format.hpp"
#include "headrace/error.hpp"
#include "runtime/portable.hpp"

namespace headrace {
namespace {

// While one computes, the others wait for memory.
constexpr int wavefronts_to_hide_latency = 4;
// Far beyond any device, and exact as a double.
constexpr double largest_figure = 0x1p53;

// Empty where a factor is unknown.
std::optional<Count> product_of(std::initializer_list<Count> factors) {
  double product = 1;
  for (const Count factor : factors) {
    if (factor < 0) throw InputError("a device's figures cannot be negative");
    product *= static_cast<double>(factor);
  }
  if (product > largest_figure) throw InputError("the device's figures multiply to more than 2^53");
  return product > 0 ? std::optional(static_cast<Count>(product)) : std::nullopt;
}

bool exceeds(Count wanted, Count limit) { return limit > 0 && wanted > limit; }

Count blocks_by_registers(const Hardware& hardware, int registers, Count block_wavefronts) {
  const UnitLimits& limits = hardware.limits;
  const Count of_wavefront = round_up(Count{registers} * hardware.wavefront, limits.register_granule);
  const Count per_file = limits.registers / limits.register_files / of_wavefront;
  if (per_file == 0 || exceeds(registers, limits.registers_per_thread)) return 0;
  // A launch is checked as if it took the same from every file.
  const Count of_block = of_wavefront * round_up(block_wavefronts, limits.register_files);
  return exceeds(of_block, limits.registers_per_block) ? 0
                                                       : per_file * limits.register_files / block_wavefronts;
}

Count blocks_by_shared_memory(const UnitLimits& limits, Count bytes) {
  if (bytes > limits.shared_bytes || exceeds(bytes, limits.shared_bytes_per_block)) return 0;
  return limits.shared_bytes / round_up(bytes + limits.shared_reserve, limits.shared_granule);
}

}  // namespace

std::optional<std::int64_t> Hardware::processing_elements() const {
  return product_of({units, simds_per_unit, simd_width, issue_width});
}

std::string_view to_string(OccupancyLimit limit) {
  return std::array{"block_size", "wavefronts", "blocks", "registers", "shared_memory"}.at(
      static_cast<int>(limit));
}

std::optional<Occupancy> occupancy_of(const Hardware& hardware, const KernelNeeds& kernel) {
  const UnitLimits& limits = hardware.limits;
  if (kernel.block_threads < 1 || kernel.registers < 0 || kernel.shared_bytes < 0)
    throw InputError(
        "a block needs a thread or more, and its registers and shared memory cannot be negative");
  if (limits.register_files < 1 || limits.register_granule < 1 || limits.shared_granule < 1)
    throw InputError("a device's granules and its count of register files must be 1 or more");
  if (exceeds(kernel.block_threads, limits.threads_per_block))
    return Occupancy{.limited_by = {OccupancyLimit::block_size}};
  if (exceeds(kernel.shared_bytes, limits.shared_bytes_per_block))
    return Occupancy{.limited_by = {OccupancyLimit::shared_memory}};
  if (hardware.wavefront <= 0 || limits.wavefronts <= 0 || (kernel.registers > 0 && limits.registers <= 0) ||
      (kernel.shared_bytes > 0 && limits.shared_bytes <= 0))
    return std::nullopt;

  const Count block_wavefronts = divide_up(kernel.block_threads, hardware.wavefront);
  if (limits.do_blocks_span_units && block_wavefronts > 1) return std::nullopt;
  std::vector<std::pair<OccupancyLimit, Count>> allowed = {
      {OccupancyLimit::wavefronts, limits.wavefronts / block_wavefronts}};
  const bool is_exempt = limits.are_single_wavefronts_exempt && block_wavefronts == 1;
  if (limits.blocks > 0 && !is_exempt) allowed.emplace_back(OccupancyLimit::blocks, limits.blocks);
  if (kernel.registers > 0)
    allowed.emplace_back(OccupancyLimit::registers,
                         blocks_by_registers(hardware, kernel.registers, block_wavefronts));
  if (kernel.shared_bytes > 0)
    allowed.emplace_back(OccupancyLimit::shared_memory, blocks_by_shared_memory(limits, kernel.shared_bytes));

  const Count blocks = std::ranges::min(allowed, {}, &std::pair<OccupancyLimit, Count>::second).second;
  Occupancy occupancy = {.blocks = static_cast<int>(blocks),
                         .wavefronts = static_cast<int>(blocks * block_wavefronts),
                         .share = static_cast<double>(blocks * block_wavefronts) / limits.wavefronts};
  for (const auto& [limit, count] : allowed) {
    if (count == blocks) occupancy.limited_by.push_back(limit);
  }
  return occupancy;
}

Chunks cut_into_chunks(std::int64_t items, std::int64_t bytes_per_item, std::int64_t memory_bytes,
                       std::int64_t granule) {
  if (items < 0 || bytes_per_item < 1 || granule < 1)
    throw InputError("the count of items cannot be negative, and their size and granule must be 1 or more");
  const Count room = memory_bytes / bytes_per_item;
  if (room < 1) {
    throw InputError(fmt::format("one item needs {}, and there is only {} of memory to use",
                                 format_bytes(bytes_per_item), format_bytes(memory_bytes)));
  }
  const Count each = items <= room ? items : room >= granule ? room - room % granule : room;
  return {.total_bytes = static_cast<double>(items) * static_cast<double>(bytes_per_item),
          .items_per_chunk = each,
          .count = items == 0 ? 0 : (items - 1) / each + 1};
}

LaunchPlan plan_launch(const Hardware& hardware, const PlanRequest& request) {
  LaunchPlan plan = {
      .processing_elements = hardware.processing_elements(),
      .threads_to_fill = product_of({hardware.units, hardware.simds_per_unit, hardware.wavefront}),
      .occupancy = occupancy_of(hardware, request.kernel)};
  if (plan.occupancy && hardware.units > 0) {
    plan.resident_threads =
        product_of({hardware.units, plan.occupancy->blocks, request.kernel.block_threads}).value_or(0);
  }

  std::optional<Count> wanted;
  if (const auto& speed = request.memory_speed) {
    plan.bytes_in_flight = speed->bytes_per_second * speed->latency_seconds;
    const double threads = *plan.bytes_in_flight / static_cast<double>(request.bytes_in_flight_per_thread);
    const bool is_sound = speed->latency_seconds > 0 && request.bytes_in_flight_per_thread > 0 &&
                          threads > 0 && threads < largest_figure;
    if (!is_sound)
      throw InputError("the bandwidth, the latency and the bytes in flight must be positive and finite");
    wanted = round_up(static_cast<Count>(std::ceil(threads)), std::max(hardware.wavefront, 1));
  } else if (plan.threads_to_fill) {
    wanted = wavefronts_to_hide_latency * *plan.threads_to_fill;
  }
  if (wanted) {
    const auto held = product_of({hardware.units, hardware.limits.wavefronts, hardware.wavefront});
    plan.threads_to_hide_latency =
        std::max(plan.threads_to_fill.value_or(1), std::min(*wanted, held.value_or(*wanted)));
  }
  return plan;
}

}  // namespace headrace
