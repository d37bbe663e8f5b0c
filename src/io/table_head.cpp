#include "io/table_head.hpp"

#include <algorithm>
#include <utility>

#include "io/column_names.hpp"
#include "io/numbers.hpp"

namespace headrace::io {
namespace {

bool counts_from_zero(std::span<const std::string_view> fields) {
  for (std::size_t i = 0; i < fields.size(); ++i) {
    if (fields[i] != std::to_string(i)) return false;
  }
  return true;
}

// pandas writes ",0,1" above its index and columns that have no names.
bool is_pandas_heading(const Fields& fields) {
  return fields.size() > 1 && fields[0].empty() && counts_from_zero(std::span(fields).subspan(1));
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

// pandas and R leave the column of row labels without a name. Between blanks that shows only as a tab before
// the heading, or as quotes around the label alone.
bool has_row_labels(const Fields& names, bool is_heading_tabbed, const Fields& fields, std::string_view row) {
  if (names.size() == fields.size())
    return names.size() > 1 && (names[0].empty() || (is_label_name(names[0]) && is_heading({fields[0]})));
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

// Between tabs, a name may have spaces.
char separator_of_names(std::string_view heading, std::string_view row, char separator) {
  return separator == blanks && heading.find('\t') != not_found && row.find('\t') != not_found ? '\t'
                                                                                               : separator;
}

// "Load, kN" above "1,5" is one name and its unit: a program that writes columns spaces all its lines alike.
bool vouches_for_commas(std::string_view heading, const Fields& names) {
  if (is_label_name(names[0]) || heading.starts_with('"')) return true;
  return heading.find(", ") == not_found && (names.size() != 2 || !is_unit(names[1]) || is_unit(names[0]));
}

// The names in a line that need not be the heading: one above a row of units, or a comment, which is what
// numpy.savetxt makes of its heading. So one of them has to be telling.
Fields telling_names(std::string_view line, char separator) {
  if (line.starts_with('#') || line.starts_with('%')) {
    if (const std::string_view rest = trim(line.substr(1)); !rest.starts_with(separator)) line = rest;
  }
  Fields names;
  split_fields(line, separator, names);
  if (std::ranges::none_of(names, is_label_name) && std::ranges::none_of(names, is_row_name)) names.clear();
  return names;
}

// pandas' heading between tabs: an empty cell and 0, 1, 2, above lines that start with their labels.
bool is_tabbed_pandas_heading(TextReader& text, const Fields& fields) {
  if (!text.line().starts_with('\t') || !counts_from_zero(fields)) return false;
  const std::size_t length = text.line().size();
  const std::string_view lines = text.look_ahead(length + 1);
  return lines.size() > length && !ends_word(lines[length]);
}

}  // namespace

TableHead read_table_head(TextReader& text, const FormatChoice& format) {
  std::string heading;
  std::string upper_heading;
  std::string comment;
  std::int64_t heading_line = 0;
  std::int64_t empty_cell_line = 0;
  bool is_heading_tabbed = false;
  bool is_heading_of_pandas = false;
  Fields fields;
  Fields names;
  for (; !text.line().empty(); text.next_line()) {
    if (is_lone_empty_cell(text.line())) empty_cell_line = text.line_number();
    const std::string_view line = strip_line(text.line());
    // Abaqus starts its comments with two stars.
    if (line.empty() || line.starts_with("** ")) {
      if (trim(text.line()).find_first_of("#%") == 0) comment = trim(text.line());
      continue;
    }
    const char separator = separator_of(line, format.has_decimal_comma == true);
    split_fields(line, separator, fields);
    split_fields(heading, separator_of_names(heading, line, separator), names);
    const bool has_labels = has_row_labels(names, is_heading_tabbed, fields, text.line());
    const bool is_tabbed_count = is_tabbed_pandas_heading(text, fields);
    if (is_tabbed_count || (is_heading(fields) && !(has_labels && has_values_after_label(fields)))) {
      upper_heading = std::exchange(heading, line);
      is_heading_of_pandas = is_tabbed_count;
      empty_cell_line = 0;
      heading_line = text.line_number();
      is_heading_tabbed = text.line().starts_with('\t');
      continue;
    }
    if (empty_cell_line > 0 && fields.size() == 1) throw FormatError("column 1 is empty", empty_cell_line);
    if (is_heading_of_pandas ? !has_labels : could_be_a_row(names, fields.size())) {
      throw FormatError(fmt::format("{} could be a heading or a row with a bad value; put # before a heading",
                                    excerpt(heading)),
                        heading_line);
    }
    if (has_empty_named_column(names, is_heading_tabbed, fields, text.line(), separator)) {
      throw FormatError(fmt::format("column {} is empty", fields.size() + 1), text.line_number());
    }
    TableHead head = {.separator = separator,
                      .fields = fields.size(),
                      .label_fields = has_labels ? 1U : 0U,
                      .first_line = text.line_number(),
                      .first_row = std::string(line)};
    const bool is_named = names.size() == fields.size();
    head.vouches_for_commas = is_named && vouches_for_commas(heading, names);
    head.counts_columns = !is_named && !has_labels && counts_from_zero(fields);
    const std::string_view other = is_named || has_labels || !upper_heading.empty() ? upper_heading : comment;
    if (Fields telling = telling_names(other, separator_of_names(other, line, separator));
        telling.size() == fields.size() && (!is_named || telling_names(heading, separator).empty())) {
      names = std::move(telling);
      head.vouches_for_commas = true;
    }
    if (has_labels || names.size() == fields.size())
      head.names.assign(names.end() - std::ssize(fields) + (has_labels ? 1 : 0), names.end());
    return head;
  }
  throw NoNumbers(heading.empty() ? "the file holds no numbers"
                                  : "no line starts with a number; the last is " + excerpt(heading));
}

}  // namespace headrace::io
