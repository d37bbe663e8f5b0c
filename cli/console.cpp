#include "console.hpp"

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <cstring>
#include <utility>

#include <fmt/format.h>
#include <nlohmann/json.hpp>
#include <unistd.h>

#include "headrace/error.hpp"

namespace headrace::cli {
namespace {

using namespace std::chrono_literals;

constexpr std::string_view erase_line = "\r\033[K";

bool is_silent = false;

void write_to_stderr(std::string_view text) noexcept {
  if (!is_silent) std::fwrite(text.data(), 1, text.size(), stderr);
}

}  // namespace

void fall_silent() { is_silent = true; }

void print_result(std::string_view text) {
  if (is_silent) return;
  if (std::fwrite(text.data(), 1, text.size(), stdout) != text.size() || std::fflush(stdout) != 0) {
    throw IoError(fmt::format("could not write to standard output: {}", std::strerror(errno)));
  }
}

void print_json(const Json& object) {
  print_result(object.dump(-1, ' ', false, Json::error_handler_t::replace) + '\n');
}

void print_summary(std::string_view text, bool is_output_taken) {
  if (is_output_taken) {
    write_to_stderr(text);
  } else {
    print_result(text);
  }
}

void print_message(std::string_view text) noexcept {
  if (!is_silent) std::fprintf(stderr, "headrace: %.*s\n", static_cast<int>(text.size()), text.data());
}

std::string summary_line(std::string_view label, std::string_view value) {
  return fmt::format("{:<11}{}\n", label, value);
}

std::string format_count(std::int64_t count) { return fmt::format("{}", fmt::group_digits(count)); }

std::string format_seconds(double seconds) {
  return seconds < 0.9995 ? fmt::format("{:.3g} ms", seconds * 1e3) : fmt::format("{:.2f} s", seconds);
}

std::string format_shape(std::int64_t rows, std::int64_t columns, std::int64_t nonzeros, bool is_complex) {
  return fmt::format("{} x {}, {} {}non-zeros", format_count(rows), format_count(columns),
                     format_count(nonzeros), is_complex ? "complex " : "");
}

ProgressBar::ProgressBar(std::string label, bool is_quiet, std::optional<std::chrono::seconds> line_interval)
    : label_(std::move(label)),
      line_interval_(isatty(STDERR_FILENO) != 0 ? std::nullopt : line_interval),
      is_enabled_(!is_quiet && (line_interval || isatty(STDERR_FILENO) != 0)),
      next_draw_(std::chrono::steady_clock::now() + line_interval_.value_or(1s)) {}

ProgressBar::~ProgressBar() { hide(); }

void ProgressBar::hide() noexcept {
  if (std::exchange(is_shown_, false)) write_to_stderr(erase_line);
}

void ProgressBar::update(double fraction, std::string_view note) {
  if (!is_enabled_ || std::chrono::steady_clock::now() < next_draw_) return;
  next_draw_ = std::chrono::steady_clock::now() + (line_interval_ ? *line_interval_ : 100ms);
  const double done = fraction > 0 ? std::min(fraction, 1.0) : 0;
  if (line_interval_)
    return print_message(fmt::format("{}, {:.0f}%{}{}", label_, 100 * done, note.empty() ? "" : ": ", note));
  is_shown_ = true;
  constexpr int width = 24;
  write_to_stderr(fmt::format("{}{} [{:<{}}] {:3.0f}%  {}", erase_line, label_,
                              std::string(static_cast<int>(done * width), '#'), width, 100 * done, note));
}

}  // namespace headrace::cli
