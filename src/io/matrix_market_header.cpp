#include "io/matrix_market_header.hpp"

#include <algorithm>
#include <initializer_list>
#include <string>
#include <vector>

#include <fmt/ranges.h>

#include "headrace/csr.hpp"
#include "io/limits.hpp"

namespace headrace::io {
namespace {

constexpr std::string_view sample_banner = "%%MatrixMarket matrix coordinate real general";

// A misspelt banner counts too. Otherwise it would pass for a comment in a file of plain numbers.
bool is_banner(std::string_view line) {
  const std::string text = lower_case(trim(line));
  const std::size_t name = text.find_first_not_of("% \t");
  return text.starts_with("%%matrix") ||
         (text.starts_with('%') && name != std::string::npos && text.find("matrixmarket", name) == name);
}

// The words before any comment, of a line that has its '\n'.
std::vector<std::string_view> split_words(std::string_view line) {
  const char* at = line.data();
  std::vector<std::string_view> words;
  for (at = skip_blanks(at); *at != '\n' && *at != '%'; at = skip_blanks(at + words.back().size())) {
    words.push_back(word_at(at));
  }
  return words;
}

std::string_view one_of(std::string_view word, std::string_view role,
                        std::initializer_list<std::string_view> choices) {
  if (std::ranges::find(choices, word) == choices.end()) {
    refuse("the banner's {} is {}; it must be one of: {}", role, excerpt(word),
           fmt::format("{}", fmt::join(choices.begin(), choices.end(), ", ")));
  }
  return word;
}

void parse_banner(std::string_view line, MatrixMarketHeader& header) {
  const std::string banner = lower_case(line);
  const auto words = split_words(std::string_view(banner).substr(banner.find_first_not_of("% \t")));
  if (words.size() != 5 || words[0] != "matrixmarket") {
    refuse("the banner {} does not have the five words of '{}'", excerpt(trim(line)), sample_banner);
  }
  header.is_vector = one_of(words[1], "object", {"matrix", "vector"}) == "vector";
  header.is_array = one_of(words[2], "format", {"coordinate", "array"}) == "array";
  header.is_complex = words[3] == "complex";
  header.is_pattern =
      one_of(words[3], "field", {"real", "double", "complex", "integer", "unsigned-integer", "pattern"}) ==
      "pattern";
  if (one_of(words[4], "symmetry", {"general", "symmetric", "skew-symmetric", "hermitian"}) != "general") {
    header.symmetry = words[4] == "skew-symmetric" ? Symmetry::skew
                      : words[4] == "hermitian"    ? Symmetry::hermitian
                                                   : Symmetry::symmetric;
    if (header.is_vector) refuse("a vector cannot be {}", words[4]);
  }
  if (header.is_array && header.is_pattern) refuse("an array cannot be a pattern: it is nothing but values");
}

std::int64_t array_entries(const MatrixMarketHeader& header) {
  if (header.symmetry == Symmetry::general) return header.rows * header.columns;
  return header.rows * (header.symmetry == Symmetry::skew ? header.rows - 1 : header.rows + 1) / 2;
}

void parse_size(std::string_view line, MatrixMarketHeader& header) {
  std::vector<std::string_view> roles = {"rows"};
  if (!header.is_vector) roles.emplace_back("columns");
  if (!header.is_array) roles.emplace_back("entries");
  const auto words = split_words(line);
  std::vector<std::int64_t> sizes;
  for (const std::string_view word : words) {
    if (const auto size = parse_integer(word)) sizes.push_back(*size);
  }
  if (words.size() != roles.size() || sizes.size() != roles.size()) {
    refuse("the size line is {}; it must be whole numbers for: {}", excerpt(trim(line)),
           fmt::format("{}", fmt::join(roles, ", ")));
  }
  if (std::ranges::min(sizes) < 0) refuse("the size line {} has a negative number", excerpt(trim(line)));

  header.rows = sizes[0];
  if (!header.is_vector) header.columns = sizes[1];
  if (header.symmetry != Symmetry::general && header.rows != header.columns) {
    refuse("the banner declares a symmetry, but {} x {} is not square", header.rows, header.columns);
  }
  // An array stores every row and column, unless it is empty.
  const std::int64_t array_floor = std::min(header.rows, header.columns) > 0 ? max_dimension : 0;
  check_shape(header.rows, header.columns, header.is_array ? array_floor : sizes.back());
  header.entries = header.is_array ? array_entries(header) : sizes.back();
}

}  // namespace

bool has_matrix_market_banner(std::string_view start) {
  if (start.starts_with(byte_order_mark)) start.remove_prefix(byte_order_mark.size());
  while (!start.empty()) {
    const std::string_view line = start.substr(0, start.find_first_of("\r\n"));
    if (is_banner(line)) return true;
    start.remove_prefix(std::min(start.size(), line.size() + 1));
  }
  return false;
}

MatrixMarketHeader read_matrix_market_header(TextReader& text, bool allow_complex) {
  MatrixMarketHeader header;
  try {
    while (!is_banner(text.line())) text.next_line();
    parse_banner(text.line(), header);
    if (header.is_complex) admit_complex(allow_complex);
    while (!text.line().empty() && split_words(text.line()).empty()) text.next_line();
    if (text.line().empty()) refuse("the file ends before its size line");
    parse_size(text.line(), header);
  } catch (FormatError& error) {
    error.line = text.line_number();
    throw;
  }
  header.size_line = text.line_number();
  text.next_line();
  return header;
}

}  // namespace headrace::io
