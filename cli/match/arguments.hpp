// What `headrace match` takes.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "../commands.hpp"
#include "headrace/match.hpp"

namespace headrace::cli {

enum class MatchOutput { lines, rules, first, counts };

struct MatchArguments {
  std::vector<std::string> patterns;
  std::optional<std::string> rules_file;
  std::optional<std::string> saved_rules;
  std::vector<std::string> files;
  std::optional<std::string> save;
  RuleOptions rule_options;
  MatchOutput output = MatchOutput::lines;
  bool inverts = false;
  bool counts_lines = false;
  bool numbers_lines = false;
  bool splits_at_nul = false;
  bool shows_summary = false;

  char delimiter() const { return splits_at_nul ? '\0' : '\n'; }
};

// Compiles or loads the rules, and warns of their faults.
RuleSet rules_for(const CommonArguments& common, const MatchArguments& arguments);

ExitStatus run_match(const CommonArguments& common, MatchArguments arguments);

}  // namespace headrace::cli
