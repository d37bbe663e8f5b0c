#include "summary.hpp"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "../report/traffic.hpp"

namespace headrace::cli {
namespace {

std::int64_t count_compiled(const RuleSet& rules) {
  std::int64_t count = 0;
  for (std::int32_t rule = 0; rule < rules.size(); ++rule) count += rules.is_compiled(rule) ? 1 : 0;
  return count;
}

Json json_of(const std::vector<RuleProblem>& problems) {
  Json list = Json::array();
  for (const auto& [rule, position, message] : problems)
    list.push_back({{"rule", rule + 1}, {"character", position + 1}, {"message", message}});
  return list;
}

// No GPU matches text faster than its bus brings it.
Traffic traffic_of(const MatchSummary& summary) {
  const Ceilings ceilings = ceilings_of(summary.context);
  Traffic traffic = {static_cast<double>(summary.totals.bytes), summary.scan_seconds,
                     summary.context.is_gpu() ? ceilings.upload : ceilings.bandwidth};
  drop_exceeded_ceiling(traffic, traffic.bytes, summary.context);
  return traffic;
}

}  // namespace

Json MatchSummary::as_json() const {
  return {{"lines", totals.lines},
          {"matching_lines", totals.selected_lines},
          {"bytes", totals.bytes},
          {"rules", count_compiled(rules)},
          {"skipped", json_of(rules.skipped())},
          {"warnings", json_of(rules.warnings())},
          {"device", context.device_id()},
          {"seconds", {{"compile", compile_seconds}, {"scan", scan_seconds}}},
          {"traffic", traffic_json(traffic_of(*this))}};
}

std::string MatchSummary::as_text() const {
  return summary_line("rules", fmt::format("{} in {}", format_count(count_compiled(rules)),
                                           format_seconds(compile_seconds))) +
         summary_line("lines", fmt::format("{} of {} selected in {}", format_count(totals.selected_lines),
                                           format_count(totals.lines), format_seconds(scan_seconds))) +
         summary_line("device", fmt::format("{} ({})", context.device_id(), context.device_name())) +
         summary_line("traffic", traffic_text(traffic_of(*this)));
}

}  // namespace headrace::cli
