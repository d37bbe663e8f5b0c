#include "cards.hpp"

#include <fmt/format.h>

#include "headrace/error.hpp"
#include "json_values.hpp"

namespace headrace::cli {

KnownCard card_named(const std::string& name) try {
  return find_card(name);
} catch (const InputError& error) {
  const std::string_view cause = error.what();
  if (cause.ends_with('?')) throw;
  throw InputError(
      fmt::format("{}; see --list-cards, or describe it by --units, --simd-width and --wavefront", cause));
}

void add_card_facts(Facts& facts, const KnownCard& card) {
  const char* label = "cores";
  for (const auto& [count, name, meaning] : card.counts) {
    facts.push_back({label, fmt::format("{} {}, {}", format_count(count), name, meaning)});
    label = "";
  }
  facts.push_back(
      {"sources", fmt::format("the units{}: {}", card.device.memory_bytes > 0 ? " and the memory" : "",
                              card.card_source)});
  facts.push_back({"", "what a unit has: " + card.design_source});
}

Json card_json(const KnownCard& card) {
  const DeviceInfo& device = card.device;
  Json counts = Json::array();
  for (const auto& [count, name, meaning] : card.counts)
    counts.push_back({{"count", count}, {"name", name}, {"meaning", meaning}});
  return {{"name", device.name},
          {"architecture", device.architecture},
          {"compute_units", device.hardware.units},
          {"simds", device.hardware.simds_per_unit},
          {"simd_width", device.hardware.simd_width},
          {"issue_width", device.hardware.issue_width},
          {"wavefront", device.hardware.wavefront},
          {"memory_bytes", or_null(device.memory_bytes)},
          {"cores", std::move(counts)},
          {"sources", {{"card", card.card_source}, {"design", card.design_source}}}};
}

ExitStatus list_cards(const CommonArguments& common) {
  Json cards = Json::array();
  std::string text;
  for (const KnownCard& card : known_cards()) {
    cards.push_back(card_json(card));
    text += fmt::format("{:<36} {:>6} {:<18} {}\n", card.device.name, format_count(card.counts[0].count),
                        card.counts[0].name, card.device.architecture);
  }
  common.json ? print_json({{"cards", std::move(cards)}}) : print_result(text);
  return success;
}

}  // namespace headrace::cli
