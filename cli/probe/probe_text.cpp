#include <array>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "findings.hpp"

namespace headrace::cli {
namespace {

std::string or_unknown(const std::string& text) { return text.empty() ? "unknown" : text; }

std::string count_text(std::int64_t count) { return count > 0 ? format_count(count) : "unknown"; }

std::string bytes_text(std::int64_t bytes) { return bytes > 0 ? format_binary(bytes) : "unknown"; }

std::string limit_text(std::optional<double> theoretical, const std::optional<Ceiling>& ceiling,
                       std::string_view unit) {
  const std::string text = "theoretical " + (theoretical ? format_quantity(*theoretical, unit) : "unknown");
  return ceiling && ceiling->is_measured ? text + ", measured " + format_quantity(ceiling->value, unit)
                                         : text;
}

std::string unit_text(const Hardware& hardware) {
  const UnitLimits& limits = hardware.limits;
  std::vector<std::string> parts;
  if (limits.wavefronts > 0) parts.push_back(fmt::format("{} wavefronts", limits.wavefronts));
  if (limits.registers > 0) parts.push_back(format_count(limits.registers) + " registers");
  if (limits.shared_bytes > 0) parts.push_back(format_binary(limits.shared_bytes) + " of shared memory");
  if (limits.shared_bytes_per_block > 0)
    parts.push_back(format_binary(limits.shared_bytes_per_block) + " shared for one block");
  return or_unknown(fmt::format("{}", fmt::join(parts, ", ")));
}

std::string measurements_text(const Measurements& measurements) {
  std::string text;
  const Measurement* above = nullptr;
  for (const Measurement& row : measurements.rows) {
    const bool starts_topic = above == nullptr || above->topic != row.topic;
    if (starts_topic) text += '\n' + words_for(row.topic, measurements.device).title + '\n';
    if (starts_topic || above->series != row.series)
      text += fmt::format("  {}: {}\n", row.series, row.method);
    const TableRow figures = figures_of(row);
    text += fmt::format("  {:>12} {:>13}  spread {:>4}  {:>12}  {}\n", figures[0], figures[1], figures[2],
                        figures[3].empty() ? "" : figures[3] + " of peak", row.meaning);
    above = &row;
  }
  return text +
         (measurements.notes.empty() ? "" : fmt::format("\n{}\n", fmt::join(measurements.notes, "\n")));
}

}  // namespace

std::string device_title(const DeviceInfo& device) {
  return fmt::format("{} ({})", device.id, or_unknown(device.name));
}

std::string elements_text(const DeviceInfo& device) {
  const auto elements = device.hardware.processing_elements();
  return elements ? fmt::format("{} processing elements = {}", format_count(*elements), device.arithmetic)
                  : "unknown number of processing elements";
}

Facts device_facts(const DeviceFindings& device) {
  const DeviceInfo& info = device.info;
  const Hardware& hardware = info.hardware;
  std::vector<std::string> caches;
  caches.reserve(info.caches.size());
  for (const CacheInfo& cache : info.caches) caches.push_back(cache.name + ' ' + bytes_text(cache.bytes));

  Facts facts = {{"vendor", or_unknown(info.vendor)}, {"design", or_unknown(info.architecture)}};
  if (info.backend != Backend::cpu) facts.push_back({"driver", or_unknown(info.driver)});
  facts.insert(facts.end(), {{"units", count_text(hardware.units)},
                             {"elements", elements_text(info)},
                             {"wavefront", count_text(hardware.wavefront)}});
  if (info.is_gpu) facts.push_back({"a unit", unit_text(hardware)});
  facts.insert(facts.end(),
               {{"clock", info.clock_hertz > 0 ? format_quantity(info.clock_hertz, "Hz") : "unknown"},
                {"memory", bytes_text(info.memory_bytes)},
                {"caches", or_unknown(fmt::format("{}", fmt::join(caches, ", ")))}});
  if (info.backend != Backend::cpu) {
    const auto& peak = info.peak_link_bandwidth;
    facts.push_back(
        {"link", or_unknown(info.link) + (peak ? ", " + format_quantity(*peak, "B/s each way") : "")});
  }
  facts.insert(facts.end(), {{"bandwidth", limit_text(info.peak_bandwidth, device.ceilings.bandwidth, "B/s")},
                             {"FP32", limit_text(info.peak_flops, device.ceilings.flops, "FLOPS")}});
  if (const auto& measured = device.measurements) {
    facts.push_back(
        {"measured", fmt::format("in {}, on an array of {}; each figure is the best of its samples",
                                 format_seconds(measured->seconds), format_binary(measured->array_bytes))});
  }
  if (!device.stored_in.empty()) facts.push_back({"stored", device.stored_in});
  return facts;
}

TopicWords words_for(ProbeTopic topic, const DeviceInfo& device) {
  const std::string workers = device.is_gpu ? "wavefronts a unit" : "threads";
  return std::array<TopicWords, 10>{{{"Streaming bandwidth"},
                                     {"Dependent random lookups against table size", "table"},
                                     {"Latency against table size", "table"},
                                     {"Bandwidth against " + workers, workers},
                                     {"Updates against a thread's working set", "working set"},
                                     {"Roofline", "arithmetic for each byte"},
                                     {"Launch latency"},
                                     {"Transfers from and to the host"},
                                     {"Peer to peer"},
                                     {"Hand-over to OpenGL against size", "buffer"}}}
      .at(static_cast<int>(topic));
}

std::string format_x(ProbeTopic topic, double x) {
  if (topic == ProbeTopic::roofline) return fmt::format("{:g} FLOP/B", x);
  return topic == ProbeTopic::wavefronts ? fmt::format("{:g}", x) : format_binary(x);
}

std::string format_figure(double value, Quantity quantity) {
  return format_quantity(value, quantity == Quantity::accesses_per_second ? "/s" : unit_of(quantity));
}

TableRow figures_of(const Measurement& row) {
  return {row.x ? format_x(row.topic, *row.x) : "", format_figure(row.best, row.quantity),
          fmt::format("{:.0f}%", 100 * row.spread()),
          row.theoretical ? fmt::format("{:.0f}%", 100 * row.best / *row.theoretical) : ""};
}

std::string findings_text(const Findings& findings) {
  std::string text;
  for (const DeviceFindings& device : findings.devices) {
    if (!text.empty()) text += '\n';
    text += summary_line("device", device_title(device.info)) + to_text(device_facts(device));
    if (device.measurements) text += measurements_text(*device.measurements);
  }
  return text;
}

}  // namespace headrace::cli
