#include <algorithm>
#include <cmath>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "../report/facts.hpp"
#include "base/format.hpp"
#include "base/memory_limit.hpp"
#include "cards.hpp"
#include "commands.hpp"
#include "devices.hpp"
#include "findings.hpp"
#include "headrace/error.hpp"
#include "json_values.hpp"
#include "runtime/architectures.hpp"

namespace headrace::cli {
namespace {

// The driver and the program need some too.
constexpr double usable_memory = 0.9;

struct Answer {
  // Without an id for a card that is not here.
  DeviceInfo device;
  // Why it may be no GPU.
  std::vector<std::string> advice;
  // The architecture that a described card has its other limits from.
  std::string model;
  // As the table has it, whatever the options change.
  std::optional<KnownCard> card;
  bool is_changed = false;
  PlanRequest request;
  LaunchPlan plan;

  std::int64_t bytes_per_item = 0;
  std::optional<std::int64_t> items;
  std::int64_t memory_bytes = 0;
  std::optional<double> total_bytes;
  std::optional<std::int64_t> items_per_chunk;
  std::optional<std::int64_t> chunks;

  bool can_start() const { return !plan.occupancy || plan.occupancy->blocks > 0; }
};

bool describes_a_card(const Hardware& card) {
  return std::max<std::int64_t>({card.units, card.simds_per_unit, card.simd_width, card.issue_width,
                                 card.wavefront, card.limits.wavefronts, card.limits.registers,
                                 card.limits.shared_bytes, card.limits.blocks,
                                 card.limits.register_granule}) > 0;
}

Answer for_described_card(Hardware card, const CommonArguments& common) {
  if (common.device != "auto") throw InputError("name a --device or describe a card, not both");
  if (card.units == 0 || card.simd_width == 0 || card.wavefront == 0)
    throw InputError("a card is described by --units, --simd-width and --wavefront at least");
  card.simds_per_unit = std::max(card.simds_per_unit, 1);
  card.issue_width = std::max(card.issue_width, 1);
  Answer answer = {.model = borrow_limits(card)};
  answer.device = {.is_gpu = true, .hardware = card, .arithmetic = lane_arithmetic(card)};
  return answer;
}

Answer for_named_card(const std::string& name, const Hardware& given, const CommonArguments& common) {
  if (common.device != "auto") throw InputError("name a --device or a --card, not both");
  const KnownCard known = card_named(name);
  Answer answer = {.device = known.device, .card = known, .is_changed = describes_a_card(given)};
  Hardware& card = answer.device.hardware;
  const auto replace = [](auto& figure, auto by) { figure = by > 0 ? by : figure; };
  for (const auto figure : {&Hardware::units, &Hardware::simds_per_unit, &Hardware::simd_width,
                            &Hardware::issue_width, &Hardware::wavefront})
    replace(card.*figure, given.*figure);
  for (const auto limit :
       {&UnitLimits::wavefronts, &UnitLimits::blocks, &UnitLimits::registers, &UnitLimits::register_granule})
    replace(card.limits.*limit, given.limits.*limit);
  replace(card.limits.shared_bytes, given.limits.shared_bytes);
  replace(card.limits.shared_bytes_per_block, given.limits.shared_bytes);
  answer.device.arithmetic = lane_arithmetic(card);
  return answer;
}

Answer for_present_device(const CommonArguments& common) {
  const auto [devices, advice] = find_devices(common.device, Wanted::first_gpu);
  if (devices.size() > 1 && devices.front().backend != Backend::cpu)
    throw InputError("a plan is for one device, and --device names several");
  const auto gpu = std::ranges::find(devices, true, &DeviceInfo::is_gpu);
  return gpu != devices.end() ? Answer{*gpu} : Answer{devices.front(), advice};
}

std::int64_t usable_memory_of(const DeviceInfo& device) {
  const auto bytes = static_cast<double>(device.memory_bytes);
  return static_cast<std::int64_t>(usable_memory *
                                   (device.is_gpu ? bytes : std::min(bytes, host_memory_limit())));
}

void add_chunks(Answer& answer) {
  if (answer.items)
    answer.total_bytes = static_cast<double>(*answer.items) * static_cast<double>(answer.bytes_per_item);
  if (answer.memory_bytes == 0) return;
  const Chunks chunks =
      cut_into_chunks(answer.items.value_or(std::numeric_limits<std::int64_t>::max()), answer.bytes_per_item,
                      answer.memory_bytes, answer.request.kernel.block_threads);
  answer.items_per_chunk = chunks.items_per_chunk;
  if (answer.items) answer.chunks = chunks.count;
}

Answer answer_for(const CommonArguments& common, const PlanArguments& arguments) {
  if ((arguments.items || arguments.memory_bytes > 0) && arguments.bytes_per_thread == 0)
    throw InputError(fmt::format("{} needs --per-thread, the memory that each item holds",
                                 arguments.items ? "--items" : "--memory"));
  const bool is_described = arguments.card_name || describes_a_card(arguments.card);
  Answer answer = arguments.card_name ? for_named_card(*arguments.card_name, arguments.card, common)
                  : is_described      ? for_described_card(arguments.card, common)
                                      : for_present_device(common);
  answer.request = arguments.request;
  answer.bytes_per_item = arguments.bytes_per_thread;
  answer.items = arguments.items;
  answer.memory_bytes = arguments.memory_bytes > 0 ? arguments.memory_bytes : usable_memory_of(answer.device);
  int& block = answer.request.kernel.block_threads;
  if (block == 0) block = answer.device.is_gpu ? KernelNeeds().block_threads : 1;
  if (!is_described) answer.request.memory_speed = ceilings_of(answer.device).memory_speed();
  answer.plan = plan_launch(answer.device.hardware, answer.request);
  if (answer.bytes_per_item > 0) add_chunks(answer);
  return answer;
}

std::vector<std::string_view> names_of(const std::vector<OccupancyLimit>& limits) {
  std::vector<std::string_view> names(limits.size());
  std::ranges::transform(limits, names.begin(), [](OccupancyLimit limit) { return to_string(limit); });
  return names;
}

std::string counted(std::int64_t count, std::string_view thing) {
  return fmt::format("{} {}{}", format_count(count), thing, count == 1 ? "" : "s");
}

std::string latency_text(const Answer& answer) {
  const LaunchPlan& plan = answer.plan;
  if (!plan.threads_to_hide_latency) return "unknown";
  const std::int64_t threads = *plan.threads_to_hide_latency;
  const auto& speed = answer.request.memory_speed;
  if (speed && plan.bytes_in_flight) {
    const double each = std::ceil(*plan.bytes_in_flight / static_cast<double>(threads));
    const auto given = static_cast<double>(answer.request.bytes_in_flight_per_thread);
    const std::string verdict =
        each <= given ? fmt::format("hidden by {} with {} in flight each", counted(threads, "thread"),
                                    format_bytes(each))
                      : fmt::format("not hidden with {} in flight a thread: all {} would need {} each",
                                    format_bytes(given), counted(threads, "thread"), format_bytes(each));
    return fmt::format("{}; by Little's law, {} x {} = {} in all", verdict,
                       format_quantity(speed->bytes_per_second, "B/s"),
                       format_quantity(speed->latency_seconds, "s"), format_bytes(*plan.bytes_in_flight));
  }
  return fmt::format(
      "hidden by {}, {} a SIMD{}", counted(threads, "thread"),
      counted(threads / plan.threads_to_fill.value_or(threads), "wavefront"),
      answer.device.id.empty() ? "" : "; after headrace probe --measure, Little's law is used");
}

std::string occupancy_text(const Answer& answer) {
  const auto& occupancy = answer.plan.occupancy;
  if (!occupancy) {
    if (answer.device.hardware.limits.do_blocks_span_units)
      return "unknown, since a block may span several units";
    if (answer.card) {
      return answer.device.hardware.limits.wavefronts > 0
                 ? "unknown without --unit-registers"
                 : "unknown without --unit-wavefronts and --unit-registers";
    }
    return answer.device.id.empty() ? "unknown without --unit-wavefronts, --unit-registers and --unit-shared"
                                    : "unknown, since a unit's limits are";
  }
  std::string limits = fmt::format("{}", fmt::join(names_of(occupancy->limited_by), ", "));
  std::ranges::replace(limits, '_', ' ');
  if (occupancy->blocks == 0) return "none: the kernel cannot start, for the limit on " + limits;
  return fmt::format("{:.0f}%: {} of {}, or {}, on each unit; limited by {}", 100 * occupancy->share,
                     counted(occupancy->blocks, "block"),
                     counted(answer.request.kernel.block_threads, "thread"),
                     counted(occupancy->wavefronts, "wavefront"), limits);
}

std::string limits_text(const Answer& answer) {
  const UnitLimits& limits = answer.device.hardware.limits;
  return fmt::format("{} a unit, and registers in granules of {}; {}",
                     limits.blocks > 0 ? counted(limits.blocks, "block") : "any number of blocks",
                     limits.register_granule,
                     answer.model.empty() ? "see --unit-blocks and --register-granule"
                                          : "what is not given is as on " + answer.model);
}

std::string planned_title(const Answer& answer) {
  const DeviceInfo& device = answer.device;
  if (!answer.card) return device.id.empty() ? "as described" : device_title(device);
  return fmt::format("{} ({}){}", device.name, device.architecture,
                     answer.is_changed ? ", changed as described" : "");
}

Facts facts_of(const Answer& answer) {
  const LaunchPlan& plan = answer.plan;
  const DeviceInfo& device = answer.device;
  Facts facts = {
      {"device", planned_title(answer)},
      {"elements", elements_text(device)},
      {"fill",
       plan.threads_to_fill ? counted(*plan.threads_to_fill, "thread") + ", a wavefront a SIMD" : "unknown"},
      {"latency", latency_text(answer)},
      {"occupancy", occupancy_text(answer)}};
  if (device.id.empty() && !answer.card && plan.occupancy) facts.push_back({"limits", limits_text(answer)});
  if (const auto threads = plan.resident_threads.value_or(0); threads > 0) {
    facts.push_back(
        {"resident", counted(threads, "thread") +
                         (threads < plan.threads_to_hide_latency ? ", too few to hide latency" : "")});
  }
  if (answer.items && answer.total_bytes) {
    facts.push_back(
        {"job", fmt::format("{} of {}: {}", counted(*answer.items, "item"),
                            format_binary(answer.bytes_per_item), format_bytes(*answer.total_bytes))});
  }
  if (const auto each = answer.items_per_chunk) {
    const bool is_starved = answer.chunks.value_or(2) > 1 && *each < plan.threads_to_hide_latency;
    facts.push_back({"chunks", fmt::format("{}up to {} each, in {} of memory{}",
                                           answer.chunks ? format_count(*answer.chunks) + ", of " : "",
                                           counted(*each, "item"), format_bytes(answer.memory_bytes),
                                           is_starved ? "; too few to hide latency" : "")});
  } else if (answer.bytes_per_item > 0) {
    facts.push_back({"chunks", "unknown without --memory"});
  }
  if (answer.card) add_card_facts(facts, *answer.card);
  return facts;
}

Json json_of(const Answer& answer) {
  const LaunchPlan& plan = answer.plan;
  Json occupancy;
  if (plan.occupancy) {
    occupancy = {{"blocks_per_unit", plan.occupancy->blocks},
                 {"wavefronts_per_unit", plan.occupancy->wavefronts},
                 {"share", plan.occupancy->share},
                 {"limited_by", names_of(plan.occupancy->limited_by)}};
  }
  return {{"device", or_null(answer.device.id)},
          {"card", answer.card ? card_json(*answer.card) : Json()},
          {"processing_elements", or_null(plan.processing_elements)},
          {"threads_to_fill", or_null(plan.threads_to_fill)},
          {"threads_to_hide_latency", or_null(plan.threads_to_hide_latency)},
          {"bytes_in_flight", or_null(plan.bytes_in_flight)},
          {"block_threads", answer.request.kernel.block_threads},
          {"occupancy", std::move(occupancy)},
          {"limits_as_on", or_null(answer.model)},
          {"resident_threads", or_null(plan.resident_threads)},
          {"memory_bytes", or_null(answer.memory_bytes)},
          {"total_bytes", or_null(answer.total_bytes)},
          {"items_per_chunk", or_null(answer.items_per_chunk)},
          {"chunks", or_null(answer.chunks)},
          {"advice", answer.advice}};
}

}  // namespace

ExitStatus run_plan(const CommonArguments& common, const PlanArguments& arguments) {
  if (arguments.lists_cards) return list_cards(common);
  const Answer answer = answer_for(common, arguments);
  if (common.json) {
    print_json(json_of(answer));
  } else {
    print_result(to_text(facts_of(answer)));
    if (!common.quiet) std::ranges::for_each(answer.advice, print_message);
  }
  return answer.can_start() ? success : answer_is_no;
}

}  // namespace headrace::cli
