// What `headrace match` takes.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "../commands.hpp"
#include "headrace/match.hpp"

namespace headrace::cli {

enum class MatchOutput { lines, rules, first, counts, matches };

// An -e or an -f.
struct RuleArgument {
  std::string text;
  bool is_file = false;
};

// Globs for the names of files and directories.
struct NameFilters {
  std::vector<std::string> included;
  std::vector<std::string> excluded;
  std::vector<std::string> excluded_directories;
};

struct MatchArguments {
  std::vector<RuleArgument> rules;
  std::optional<std::string> saved_rules;
  std::optional<std::string> tables;
  std::optional<std::string> save;
  RuleOptions rule_options;
  bool forbids_multi_line = false;

  std::vector<std::string> files;
  bool is_recursive = false;
  NameFilters names;
  bool splits_at_nul = false;
  bool takes_binary_as_text = false;
  bool skips_binary = false;

  bool inverts = false;
  std::optional<std::int64_t> most_lines;

  MatchOutput output = MatchOutput::lines;
  bool wants_first_match = false;
  bool is_silent = false;
  bool lists_matching_files = false;
  bool lists_other_files = false;
  bool counts_lines = false;
  bool prints_only_matches = false;
  bool numbers_lines = false;
  std::optional<bool> names_files;
  std::optional<std::int64_t> lines_before;
  std::optional<std::int64_t> lines_after;
  std::optional<std::int64_t> lines_around;
  bool colours = false;
  bool shows_summary = false;

  char delimiter() const { return splits_at_nul ? '\0' : '\n'; }
  bool has_context() const { return lines_before || lines_after || lines_around; }
  std::int64_t context_before() const { return lines_before.value_or(lines_around.value_or(0)); }
  std::int64_t context_after() const { return lines_after.value_or(lines_around.value_or(0)); }
  // Whether one selected line settles all that is asked of a file.
  bool needs_one_line() const { return is_silent || lists_matching_files || lists_other_files; }
  // Whether anything is printed before a file's end.
  bool lists_lines() const { return output != MatchOutput::counts && !counts_lines && !needs_one_line(); }
};

// Compiles or loads the rules, and warns of their faults.
RuleSet rules_for(const CommonArguments& common, const MatchArguments& arguments);

ExitStatus run_match(const CommonArguments& common, MatchArguments arguments);

}  // namespace headrace::cli
