// Lines before the first number are headings. The first line of numbers settles the separator and the count
// of columns, and every later line must agree with it: nothing after it is passed over but comments.
#include "io/plain_text.hpp"

#include <algorithm>
#include <atomic>
#include <charconv>
#include <cmath>
#include <vector>

#include "io/dense_layouts.hpp"
#include "io/limits.hpp"
#include "io/pieces.hpp"
#include "io/text_reader.hpp"

namespace headrace::io {
namespace {

using Fields = std::vector<std::string_view>;

constexpr std::size_t not_found = std::string_view::npos;
constexpr char blanks = ' ';  // as a separator, any run of spaces and tabs

// The line without its comment; empty too if it has only empty cells.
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

char separator_of(std::string_view line) {
  bool is_quoted = false;
  char separator = blanks;
  for (const char c : line) {
    if (c == '"') is_quoted = !is_quoted;
    if (!is_quoted && (c == ';' || c == '|')) return c;
    if (!is_quoted && c == ',') separator = c;
  }
  return separator;
}

// Drops quotes, and the empty fields that separators at the end of a line make.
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

// pandas writes ",0,1" above columns that have no names.
bool is_pandas_heading(const Fields& fields) {
  for (std::size_t i = 1; i < fields.size(); ++i) {
    if (fields[i] != std::to_string(i - 1)) return false;
  }
  return fields.size() > 1 && fields[0].empty();
}

// A heading starts with a word. A mistyped number is not one, and so gets its error.
bool is_heading(const Fields& fields) {
  if (is_pandas_heading(fields)) return true;
  const auto first = std::ranges::find_if_not(fields, &std::string_view::empty);
  if (first == fields.end()) return true;
  if (parse_real(*first) || starts_with_missing_value(*first)) return false;
  constexpr std::string_view full_width_zero = "\xef\xbc\x90", full_width_nine = "\xef\xbc\x99";
  if (first->substr(0, 3) >= full_width_zero && first->substr(0, 3) <= full_width_nine) return false;
  const auto is_letter = [](char c) { return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z'); };
  return std::ranges::none_of(*first, is_digit) || is_letter(first->front());
}

// A row's label may be a word.
bool has_values_after_label(const Fields& fields) {
  return !fields[0].empty() && std::any_of(fields.begin() + 1, fields.end(),
                                           [](std::string_view field) { return !is_heading({field}); });
}

// "Load case 3" is a title, but "about 1.5" or "x,2" above the numbers may be their first row.
bool could_be_a_row(const Fields& names, std::size_t columns) {
  return !is_pandas_heading(names) && std::ranges::any_of(names, [&](std::string_view name) {
    return parse_real(name) && (names.size() == columns || name.find('.') != not_found);
  });
}

bool is_all_digits(std::string_view text) { return !text.empty() && std::ranges::all_of(text, is_digit); }

// Such as 12,345,678 where `mark` is a comma.
bool has_thousands_marks(std::string_view text, char mark) {
  if (text.size() < 5 || text.size() % 4 == 0) return false;
  for (std::size_t i = 0; i < text.size(); ++i) {
    if ((text.size() - i) % 4 == 0 ? text[i] != mark : !is_digit(text[i])) return false;
  }
  return true;
}

// "1,5" is two columns or a decimal comma, and "1,234.5" two columns or a separator of thousands.
bool could_be_one_number(std::string_view line) {
  if (line.starts_with('-') || line.starts_with('+')) line.remove_prefix(1);
  const std::string_view whole = line.substr(0, line.find(','));
  const std::string_view fraction = line.substr(std::min(whole.size() + 1, line.size()));
  return (is_all_digits(whole) && is_all_digits(fraction.substr(0, fraction.find_first_of("eE")))) ||
         (has_thousands_marks(whole, '.') && is_all_digits(fraction)) ||
         has_thousands_marks(line.substr(0, line.find('.')), ',');
}

// pandas and R leave the column of row labels without a name. Between blanks that shows only as a tab before
// the heading, or as quotes around the label alone.
bool has_row_labels(const Fields& names, bool is_heading_tabbed, const Fields& fields, std::string_view row) {
  if (names.size() == fields.size()) return names.size() > 1 && names[0].empty();
  if (names.empty() || names.size() + 1 != fields.size()) return false;
  const bool is_row_tabbed = row.find('\t') != not_found && !is_blank(row.front());
  return (is_heading_tabbed && is_row_tabbed) || (row.front() == '"' && trim(row).back() != '"');
}

// A row such as "1.5," under "load,heat". Without the second name, that comma would be only a habit.
bool has_empty_named_column(const Fields& names, bool is_heading_tabbed, const Fields& fields,
                            std::string_view row, char separator) {
  if (separator != blanks) return names.size() > fields.size() && trim(row).ends_with(separator);
  // A row label would move into its place.
  return is_heading_tabbed && !is_blank(row.front()) && names.size() >= fields.size() &&
         row[row.find_last_not_of("\r\n")] == '\t';
}

struct Table {
  char separator = blanks;
  std::size_t fields = 0;
  std::size_t label_fields = 0;  // a first column that numbers or names the rows
  bool heading_names_each_field = false;
  std::int64_t first_line = 0;
  std::string first_row;
};

// Leaves `text` at the first line of numbers.
Table read_headings(TextReader& text) {
  std::string heading;
  std::int64_t heading_line = 0;
  bool is_heading_tabbed = false;
  Fields fields;
  Fields names;
  for (; !text.line().empty(); text.next_line()) {
    const std::string_view line = strip_line(text.line());
    if (line.empty()) continue;
    const char separator = separator_of(line);
    split_fields(line, separator, fields);
    split_fields(heading, separator, names);
    const bool has_labels = has_row_labels(names, is_heading_tabbed, fields, text.line());
    if (is_heading(fields) && !(has_labels && has_values_after_label(fields))) {
      heading = line;
      heading_line = text.line_number();
      is_heading_tabbed = text.line().starts_with('\t');
      continue;
    }
    if (could_be_a_row(names, fields.size())) {
      throw FormatError(fmt::format("{} could be a heading or a row with a bad value; put # before a heading",
                                    excerpt(heading)),
                        heading_line);
    }
    if (has_empty_named_column(names, is_heading_tabbed, fields, text.line(), separator)) {
      throw FormatError(fmt::format("column {} is empty", fields.size() + 1), text.line_number());
    }
    const bool names_each_field = names.size() == fields.size();
    return {separator,        fields.size(),      has_labels ? 1U : 0U,
            names_each_field, text.line_number(), std::string(line)};
  }
  if (heading.empty()) refuse("the file holds no numbers");
  refuse("no line starts with a number; the last is {}", excerpt(heading));
}

// The short path for the most common line: one finite number and nothing else.
bool take_lone_number(const char*& at, const char* limit, std::vector<double>& values) {
  double value = 0;
  const auto [end, error] = std::from_chars(at, limit, value);
  if (error != std::errc{} || *skip_blanks(end) != '\n' || !std::isfinite(value)) return false;
  values.push_back(value);
  at = end;
  return true;
}

void parse_row(std::string_view line, const Table& table, Fields& fields, std::vector<double>& values) {
  split_fields(line, table.separator, fields);
  for (std::size_t i = table.label_fields; i < fields.size(); ++i) {
    if (fields[i].empty()) refuse("column {} is empty", i + 1);
    const auto value = parse_real(fields[i]);
    // The whole line shows a comma that was taken for a separator.
    if (!value) refuse_number(fields[i].find_first_of(" \t") != not_found ? line : fields[i]);
    if (!std::isfinite(*value)) refuse_non_finite(*value);
    values.push_back(*value);
  }
  if (fields.size() != table.fields) {
    refuse("the count of columns is {} here, but {} in line {}{}", fields.size(), table.fields,
           table.first_line,
           table.separator == ',' ? "; a comma separates columns, so write decimals with a point" : "");
  }
}

}  // namespace

HostDense read_plain_text(Input& input) {
  TextReader text(input);
  const Table table = read_headings(text);
  Pieces<double> pieces(input.threads());
  std::atomic<bool> is_ambiguous =
      table.separator == ',' && table.fields > 1 && !table.heading_names_each_field;

  const std::int64_t rows = text.parse_rest(max_dimension, [&](const Chunk& chunk) {
    Fields fields;
    std::vector<double> values;
    const ChunkTally tally = parse_lines(chunk, [&](const char*& at) {
      if (table.fields == 1 && take_lone_number(at, chunk.limit(), values)) return true;
      const std::string_view line = strip_line({at, end_of_line(at)});
      if (line.empty()) return false;
      parse_row(line, table, fields, values);
      if (is_ambiguous && !could_be_one_number(line)) is_ambiguous = false;
      at += line.size();
      return true;
    });
    pieces.add_copy(chunk.sequence, chunk.worker, values);
    return tally;
  });

  if (is_ambiguous) {
    throw FormatError(fmt::format("{} could be one number or several, as could every line; write a decimal "
                                  "point for a decimal comma, or put a space after a comma between columns",
                                  excerpt(table.first_row)),
                      table.first_line);
  }
  const auto columns = static_cast<std::int64_t>(table.fields - table.label_fields);
  check_shape(rows, columns, rows);
  return from_row_major(rows, columns, pieces.concatenate(), input.threads());
}

}  // namespace headrace::io
