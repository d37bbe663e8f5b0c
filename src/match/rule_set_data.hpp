// What a RuleSet holds, and the ways to make one.
#pragma once

#include <algorithm>
#include <string>
#include <string_view>
#include <vector>

#include "headrace/match.hpp"
#include "match/program.hpp"

namespace headrace::match {

inline bool is_blank(std::string_view line) {
  return line.find_first_not_of(" \t\r") == std::string_view::npos;
}

// Of a rules file. Throws InputError for what cannot be one.
std::vector<std::string> lines_of_rules(std::string_view text, Count memory);

// All that is needed to compile the set again.
struct RuleSource {
  std::vector<std::string> patterns;
  // Rule i is line i + 1 of a file, whose blank lines are no rules.
  bool is_from_lines = false;
  RuleOptions options;
  // One for each rule, or none.
  std::vector<std::string> names;
  // The rules that have no pattern, in rising order.
  std::vector<Index> gaps;

  std::string_view name(Count rule) const { return names.empty() ? std::string_view() : names[rule]; }
  bool has_pattern(Count rule) const {
    return !(is_from_lines && is_blank(patterns[rule])) && !std::ranges::binary_search(gaps, rule);
  }
};

struct RuleSetData {
  RuleSource source;
  bool is_raw = false;
  std::vector<RuleProblem> skipped;
  std::vector<RuleProblem> warnings;
  Program program;

  Index size() const { return static_cast<Index>(is_raw ? program.raw_tables.size() : program.rules.size()); }
  bool is_utf8() const { return !is_raw && !source.options.bytes; }
  // The automata know only ASCII's words.
  bool must_confirm_words() const { return is_utf8() && source.options.whole_words; }
};

RuleSetData compile_rules(RuleSource source);
RuleSetData import_tables(const std::vector<DfaTable>& tables);

inline constexpr std::string_view saved_magic = "HEADRACE RULES\r\n";
std::string save_rules(const RuleSetData& rules);
RuleSetData load_rules(std::string_view saved, const RuleOptions& options);

// Whether a scan stays within the program's arrays, whatever the text.
bool is_sound(const Program& program);

}  // namespace headrace::match
