// Fields and numbers in a line of text. The scanning functions take a pointer into a line that ends with
// '\n', so their loops need no other bound.
#pragma once

#include <charconv>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace headrace::io {

inline constexpr std::size_t not_found = std::string_view::npos;

// CR counts as a blank, which is all that CRLF needs.
inline bool is_blank(char c) { return c == ' ' || c == '\t' || c == '\r'; }
inline bool is_digit(char c) { return c >= '0' && c <= '9'; }
inline bool ends_word(char c) { return is_blank(c) || c == '\n'; }

inline const char* skip_blanks(const char* at) {
  while (is_blank(*at)) ++at;
  return at;
}

inline const char* end_of_line(const char* at) {
  while (*at != '\n') ++at;
  return at;
}

inline std::string_view word_at(const char* at) {
  const char* end = at;
  while (!ends_word(*end)) ++end;
  return {at, end};
}

std::string_view trim(std::string_view text);
std::string lower_case(std::string_view text);

// All of `text` as a number, in any spelling that C or Fortran writes. Empty if it is none, or overflows.
std::optional<double> parse_real(std::string_view text);

// The same for a whole number, which may be spelled as a real one: 3, +3, 3.0 or 3e0.
std::optional<std::int64_t> parse_integer(std::string_view text);

// What spreadsheets and R write for a value that they lack. Taken for a comment or a heading, it would
// shift all later rows.
bool starts_with_missing_value(std::string_view text);

// Refuses text that has a number such as 1+2j, 1 + 2im or (1,2) in it. For text that has already failed.
void refuse_complex_spelling(std::string_view text);

// Says why parse_real does not take `text`.
[[noreturn]] void refuse_number(std::string_view text);

[[noreturn]] void refuse_non_finite(double value);

// Reads the word at `at` as a number, and moves `at` past it. `limit` is the end of the buffer.
inline double scan_real(const char*& at, const char* limit) {
  double value = 0;
  const auto [end, error] = std::from_chars(at, limit, value);
  if (error == std::errc{} && ends_word(*end)) [[likely]] {
    at = end;
    return value;
  }
  const std::string_view word = word_at(at);
  const auto unusual = parse_real(word);
  if (!unusual) refuse_number(word);
  at += word.size();
  return *unusual;
}

}  // namespace headrace::io
