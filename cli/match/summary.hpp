// The totals and the speed of `headrace match`.
#pragma once

#include "../console.hpp"
#include "headrace/match.hpp"

namespace headrace::cli {

struct MatchTotals {
  std::int64_t bytes = 0;
  std::int64_t lines = 0;
  std::int64_t matched_lines = 0;
  std::int64_t selected_lines = 0;
};

struct MatchSummary {
  const Context& context;
  const RuleSet& rules;
  MatchTotals totals;
  double compile_seconds;
  double scan_seconds;

  Json as_json() const;
  std::string as_text() const;
};

}  // namespace headrace::cli
