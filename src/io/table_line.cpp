#include "io/table_line.hpp"

#include <algorithm>
#include <string>

#include "io/numbers.hpp"

namespace headrace::io {
namespace {

// Such as 12,345,678 where `mark` is a comma.
bool has_thousands_marks(std::string_view text, char mark) {
  if (text.size() < 5 || text.size() % 4 == 0) return false;
  for (std::size_t i = 0; i < text.size(); ++i) {
    if ((text.size() - i) % 4 == 0 ? text[i] != mark : !is_digit(text[i])) return false;
  }
  return true;
}

std::string_view without_sign(std::string_view text) {
  return text.substr(text.starts_with('-') || text.starts_with('+') ? 1 : 0);
}

// As in "1,5<TAB>2,5", and not in "1,<TAB>5".
bool has_tab_between_cells(std::string_view line) {
  Fields cells;
  split_fields(line, '\t', cells);
  return cells.size() > 1 && std::ranges::none_of(cells, [](std::string_view cell) {
           return cell.starts_with(',') || cell.ends_with(',');
         });
}

bool has_only_numbers_between_blanks(std::string_view line) {
  Fields words;
  split_fields(line, blanks, words);
  return std::ranges::all_of(
      words, [](std::string_view word) { return parse_real(word) || parse_decimal_comma(word); });
}

}  // namespace

std::string_view strip_line(std::string_view line) {
  line = trim(line);
  for (std::size_t i = 0; i < line.size(); ++i) {
    const bool is_mark = line[i] == '#' || (line[i] == '%' && i == 0);
    if (is_mark && (i == 0 || is_blank(line[i - 1])) && !starts_with_missing_value(line.substr(i))) {
      line = trim(line.substr(0, i));
    }
  }
  return line.find_first_not_of(",;|\" \t") == not_found ? "" : line;
}

bool is_lone_empty_cell(std::string_view line) { return trim(line) == "\"\""; }

char separator_of(std::string_view line, bool prefers_decimal_comma) {
  bool is_quoted = false;
  char separator = blanks;
  for (const char c : line) {
    if (c == '"') is_quoted = !is_quoted;
    if (!is_quoted && (c == ';' || c == '|')) return c;
    if (!is_quoted && c == ',') separator = c;
  }
  if (separator == ',' &&
      (has_tab_between_cells(line) || (prefers_decimal_comma && has_only_numbers_between_blanks(line))))
    return blanks;
  return separator;
}

void split_fields(std::string_view line, char separator, Fields& fields) {
  fields.clear();
  while (!line.empty()) {
    const bool is_quoted = line.front() == '"' || line.front() == '\'';
    std::size_t end = is_quoted ? std::min(line.find(line.front(), 1), line.size()) : 0;
    while (end < line.size() && !(separator == blanks ? is_blank(line[end]) : line[end] == separator)) ++end;
    std::string_view field = trim(line.substr(0, end));
    if (is_quoted && field.size() > 1 && field.back() == field.front()) {
      field = trim(field.substr(1, field.size() - 2));
    }
    fields.push_back(field);
    line = trim(line.substr(std::min(end + 1, line.size())));
  }
  while (!fields.empty() && fields.back().empty()) fields.pop_back();
}

bool is_all_digits(std::string_view text) { return !text.empty() && std::ranges::all_of(text, is_digit); }

std::optional<double> parse_decimal_comma(std::string_view field) {
  const std::size_t comma = field.find(',');
  if (comma == not_found || comma + 1 == field.size() || !is_digit(field[comma + 1])) return std::nullopt;
  std::string spelling(field);
  spelling[comma] = '.';
  return parse_real(spelling);
}

bool could_have_thousands_comma(std::string_view field) {
  field = without_sign(field);
  return has_thousands_marks(field, ',') && field.front() != '0';
}

bool could_be_one_number(std::string_view line) {
  line = without_sign(line);
  const std::string_view whole = line.substr(0, line.find(','));
  const std::string_view fraction = line.substr(std::min(whole.size() + 1, line.size()));
  return (is_all_digits(whole) && is_all_digits(fraction.substr(0, fraction.find_first_of("eE")))) ||
         (has_thousands_marks(whole, '.') && is_all_digits(fraction)) ||
         has_thousands_marks(line.substr(0, line.find('.')), ',');
}

}  // namespace headrace::io
