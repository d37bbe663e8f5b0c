// What `headrace probe` and `headrace plan` take.
#pragma once

#include "../commands.hpp"
#include "headrace/probe.hpp"

namespace headrace::cli {

struct ProbeArguments {
  bool measures = false;
  // 0 where it is not given, here and below.
  std::int64_t memory_bytes = 0;
  std::optional<double> seconds;
  std::optional<std::string> report;
};

struct PlanArguments {
  PlanRequest request = {.kernel = {.block_threads = 0}};
  std::int64_t bytes_per_thread = 0;
  std::optional<std::int64_t> items;
  std::int64_t memory_bytes = 0;
  // A card that is not here: its name, its figures, or both.
  std::optional<std::string> card_name;
  bool lists_cards = false;
  Hardware card = {.issue_width = 0, .limits = {.register_granule = 0}};
};

ExitStatus run_probe(const CommonArguments& common, const ProbeArguments& arguments);
ExitStatus run_plan(const CommonArguments& common, const PlanArguments& arguments);

}  // namespace headrace::cli
