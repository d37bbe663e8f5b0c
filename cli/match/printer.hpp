// The forms in which `headrace match` prints.
#pragma once

#include <fmt/format.h>

#include "../console.hpp"
#include "arguments.hpp"
#include "match/walk/records.hpp"

namespace headrace::cli {

struct PrintedLine {
  // From 0.
  std::int64_t number;
  // With its ending, if it has one. A match that spans lines goes on past it.
  std::string_view text;
  std::span<const std::int32_t> rules;
  // One more than the rules, or none. They count in `spans`.
  std::span<const std::int64_t> span_offsets;
  const Span* spans = nullptr;
  // How much of it a match from an earlier line covers.
  std::int64_t covered = 0;
};

class MatchPrinter {
 public:
  MatchPrinter(const MatchArguments& arguments, const RuleSet& rules, bool is_json);

  void start_text(const std::string& name, bool shows_name);
  void print_selected(const PrintedLine& line);
  void print_context(const PrintedLine& line);
  void end_text(std::int64_t selected_lines, bool is_binary);
  // With --json, the summary's fields join those of the matches.
  void finish(Json summary, std::span<const std::int64_t> lines_by_rule);
  void flush();

 private:
  struct FileTotals {
    std::string name;
    std::int64_t selected_lines;
    bool is_binary;
  };
  struct Match {
    std::int32_t rule;
    // The whole, and then the groups.
    const Span* spans;
  };

  // From left to right.
  std::span<const Match> matches_of(const PrintedLine& line);
  const std::vector<std::string>& groups_of(std::int32_t rule);
  std::string_view record_of(std::string_view line) const;

  void put_line(const PrintedLine& line, char separator);
  void put_parts(const PrintedLine& line, char separator);
  void put_prefix(std::int64_t line, char separator);
  void put_rules(const PrintedLine& line);
  void put_matches(const PrintedLine& line);
  void put_match_as_json(const PrintedLine& line, const Match& match);
  void open_json_item(std::int64_t line);

  void put(std::string_view text);
  void put(char letter) { pending_.push_back(letter); }
  void put_number(std::int64_t number);
  void put_coloured(std::string_view colour, std::string_view text);
  void put_quoted(std::string_view text);

  const MatchArguments& arguments_;
  const RuleSet& rules_;
  bool is_json_;
  match::LineEnding ending_;
  // Each rule's name or number, as it is printed.
  std::vector<std::string> labels_;
  std::vector<std::optional<std::vector<std::string>>> group_names_;

  std::string name_;
  bool shows_name_ = false;
  std::string json_item_start_;
  // The line that would follow the last one printed without a gap.
  std::optional<std::int64_t> next_line_;
  bool has_printed_ = false;
  std::vector<FileTotals> files_;
  std::vector<Match> matches_;
  fmt::memory_buffer pending_;
};

}  // namespace headrace::cli
