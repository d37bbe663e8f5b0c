// Results go to standard output; messages and progress go to standard error.
#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include <nlohmann/json_fwd.hpp>

namespace headrace::cli {

using Json = nlohmann::ordered_json;

// From here on this process prints nothing, as on every rank but the first.
void fall_silent();

// These throw IoError where the output cannot be written.
void print_result(std::string_view text);
void print_json(const Json& object);
// Goes to standard error where the data has taken standard output.
void print_summary(std::string_view text, bool is_output_taken);

void print_message(std::string_view text) noexcept;

// One line of a summary.
std::string summary_line(std::string_view label, std::string_view value);
// Such as "1,234,567", and "12.3 ms".
std::string format_count(std::int64_t count);
std::string format_seconds(double seconds);
// Such as "8 x 8, 22 non-zeros".
std::string format_shape(std::int64_t rows, std::int64_t columns, std::int64_t nonzeros,
                         bool is_complex = false);

// Shows on a terminal once its work has taken a second, and leaves no trace. Elsewhere it prints a line each
// `line_interval`, or without one nothing.
class ProgressBar {
 public:
  ProgressBar(std::string label, bool is_quiet, std::optional<std::chrono::seconds> line_interval = {});
  ProgressBar(const ProgressBar&) = delete;
  ProgressBar& operator=(const ProgressBar&) = delete;
  ~ProgressBar();

  bool is_enabled() const { return is_enabled_; }
  void update(double fraction, std::string_view note = {});
  // Until the next update, so that results can go to the same terminal.
  void hide() noexcept;

 private:
  std::string label_;
  // Empty on a terminal.
  std::optional<std::chrono::seconds> line_interval_;
  bool is_enabled_;
  bool is_shown_ = false;
  std::chrono::steady_clock::time_point next_draw_;
};

}  // namespace headrace::cli
