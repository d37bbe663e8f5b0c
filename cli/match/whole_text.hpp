// With -U a text is one record. This turns what was found in it back into lines.
#pragma once

#include <string>
#include <vector>

#include "headrace/match.hpp"

namespace headrace::cli {

class WholeText {
 public:
  explicit WholeText(const RuleSet& rules) : rules_(rules), widths_(rules.size()) {}

  // Appends the text as the rules are to see it.
  void append_record(std::string_view text, HostArray<char>& records) const;

  // A match belongs to the line where it starts. The later lines that it touches are matched too, with no
  // rule. The batch is valid until the next call.
  LineBatch lines_of(std::string_view text, std::int64_t lines, const Matches& matches, std::int64_t record);

 private:
  struct Found {
    // In the text.
    std::int64_t begin;
    std::int32_t rule;
    std::span<const Span> spans;
  };

  void collect(std::string_view text, const Matches& matches, std::int64_t record);
  std::int64_t in_text(std::int64_t in_record) const;

  const RuleSet& rules_;
  // The spans of one match; 0 until it is needed.
  std::vector<std::int64_t> widths_;
  // The places in the record at which a CR is left out.
  std::vector<std::int64_t> dropped_;
  std::vector<Found> found_;
  std::vector<MatchedLine> matched_;
  std::vector<std::int32_t> line_rules_;
  std::vector<std::int64_t> span_offsets_;
  std::vector<Span> spans_;
};

}  // namespace headrace::cli
