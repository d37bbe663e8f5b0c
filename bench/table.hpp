// Markdown tables of results.
#pragma once

#include <cmath>
#include <cstdio>
#include <string>
#include <vector>

#include <fmt/format.h>
#include <fmt/ranges.h>

namespace headrace::bench {

// Prints each row at once, so that a run which is cut short still has some.
class Table {
 public:
  Table(const std::string& title, const std::vector<std::string>& heads) {
    fmt::print("\n### {}\n\n", title);
    row(heads);
    row(std::vector<std::string>(heads.size(), "---"));
  }

  void row(const std::vector<std::string>& cells) const {
    fmt::print("| {} |\n", fmt::join(cells, " | "));
    std::fflush(stdout);
  }

  // Formats a row's main ratio, and keeps it for the mean.
  std::string speed_up(double ratio) {
    log_sum_ += std::log(ratio);
    ++ratios_;
    return fmt::format("**{:.2f}×**", ratio);
  }

  void print_mean() const { fmt::print("\nGeometric mean: {:.2f}×\n", std::exp(log_sum_ / ratios_)); }

 private:
  double log_sum_ = 0;
  int ratios_ = 0;
};

inline std::string in_us(double seconds) { return fmt::format("{:.1f}", seconds * 1e6); }
inline std::string in_ms(double seconds) { return fmt::format("{:.2f}", seconds * 1e3); }
inline std::string as_ratio(double ratio) { return fmt::format("{:.2f}×", ratio); }

}  // namespace headrace::bench
