// Turns batches of matches into the output of `headrace match`, as they come.
#pragma once

#include <fmt/format.h>

#include "../console.hpp"
#include "arguments.hpp"
#include "summary.hpp"

namespace headrace::cli {

// Such as "logs.zip:monday/server.log".
std::string name_of_text(std::string file, const std::string& member);

class MatchPrinter {
 public:
  MatchPrinter(const MatchArguments& arguments, const RuleSet& rules, bool is_json);

  // `member` is empty, or the text's path in that archive.
  void start_file(const std::string& path, const std::string& member);
  void take(const LineBatch& batch);
  void end_file(bool is_binary);
  // With --json, the summary's fields join those of the matches.
  void finish(Json summary);

  const MatchTotals& totals() const { return totals_; }
  // Whether it prints anything before `finish` or `end_file`.
  bool lists_lines() const { return arguments_.output != MatchOutput::counts && !arguments_.counts_lines; }

 private:
  struct FileTotals {
    std::string name;
    std::int64_t selected_lines;
    bool is_binary;
  };

  void list_unmatched(const LineBatch& batch);
  // `text` has the line's ending, if it has one.
  void list(std::int64_t line, std::string_view text, std::span<const std::int32_t> rules);
  void list_as_json(std::int64_t line, std::string_view text, std::span<const std::int32_t> rules);
  void put(std::string_view text);
  void put_number(std::int64_t number) { put(fmt::format_int(number).c_str()); }
  void put_escaped(std::string_view text);
  void put_rules(std::span<const std::int32_t> rules);
  void flush();

  const MatchArguments& arguments_;
  const RuleSet& rules_;
  bool is_json_;
  bool has_opened_json_ = false;
  std::string name_;
  bool shows_name_ = false;
  std::string name_as_json_;
  std::int64_t selected_before_file_ = 0;
  std::vector<FileTotals> files_;
  std::vector<std::int64_t> lines_by_rule_;
  MatchTotals totals_;
  fmt::memory_buffer pending_;
};

}  // namespace headrace::cli
