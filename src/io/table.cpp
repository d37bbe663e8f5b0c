#include "io/table.hpp"

#include <algorithm>
#include <atomic>
#include <charconv>
#include <cmath>

#include "io/collectives.hpp"
#include "io/numbers.hpp"

namespace headrace::io {
namespace {

// What a table shows somewhere. Only all of its lines together tell how to read it.
enum Spelling : unsigned {
  decimal_point = 1,
  decimal_comma = 2,
  comma_of_no_thousands = 4,
  // A line that cannot be one number, and one such as "1,05", which is hardly two.
  sure_columns = 8,
  zero_after_comma = 16,
  // Below the first row: "1" in the first column and in the last, and "1.0" in either.
  integer_first = 32,
  integer_last = 64,
  integers = integer_first | integer_last,
  whole_real = 128
};

// As in "1 234,5".
bool has_space_between_digits(std::string_view line) {
  for (std::size_t i = 1; i + 1 < line.size(); ++i) {
    if (line[i] == ' ' && is_digit(line[i - 1]) && is_digit(line[i + 1])) return true;
  }
  return false;
}

class RowParser {
 public:
  // `first` is what the table's first row has shown.
  RowParser(const TableHead& head, const FormatChoice& format, NonFinite non_finite, unsigned first)
      : head_(head), format_(format), non_finite_(non_finite), first_(first) {}

  // As parse_lines wants it.
  bool take_line(const char*& at, const char* limit, bool is_first) {
    std::string_view line = take_plain_row(at, limit);
    if (line.empty()) {
      line = {at, end_of_line(at)};
      if (head_.fields == 1 && is_lone_empty_cell(line)) refuse("column 1 is empty");
      line = strip_line(line);
      if (line.empty()) return false;
      take_row(line);
    }
    at += line.size();
    if (head_.separator == ',' && (spellings & sure_columns) == 0) note_commas(line);
    if (head_.counts_columns && !is_first && (spellings & integers) != integers) note_outer_fields(line);
    return true;
  }

  void take_row(std::string_view line) {
    split_fields(line, head_.separator, fields_);
    for (std::size_t i = head_.label_fields; i < fields_.size(); ++i) {
      if (fields_[i].empty()) refuse("column {} is empty", i + 1);
      values.push_back(number_in(fields_[i], line));
      if (non_finite_ == NonFinite::refuse && !std::isfinite(values.back())) refuse_non_finite(values.back());
    }
    if (fields_.size() != head_.fields) {
      refuse(
          "the count of columns is {} here, but {} in line {}{}", fields_.size(), head_.fields,
          head_.first_line,
          head_.separator == ','
              ? "; a comma separates columns, so write decimals with a point, or pass --format decimal-comma"
              : "");
    }
  }

  std::vector<double> values;
  unsigned spellings = 0;

 private:
  // The short path for the most common line: finite numbers as C writes them, and nothing else.
  std::string_view take_plain_row(const char* start, const char* limit) {
    if (head_.label_fields > 0 || (first_ & decimal_comma) != 0) return {};
    const std::size_t held = values.size();
    for (const char* at = start;;) {
      double value = 0;
      const auto [end, error] = std::from_chars(at, limit, value);
      if (error != std::errc{} || !std::isfinite(value)) break;
      values.push_back(value);
      at = skip_blanks(end);
      if (values.size() == held + head_.fields) {
        if (*at != '\n') break;
        if ((spellings & decimal_point) == 0 && std::find(start, end, '.') != end) spellings |= decimal_point;
        return {start, end};
      }
      if (head_.separator == blanks ? at == end : *at != head_.separator) break;
      if (head_.separator != blanks) at = skip_blanks(at + 1);
    }
    values.resize(held);
    return {};
  }

  double number_in(std::string_view field, std::string_view line) {
    if (const auto value = parse_real(field)) {
      if (field.find('.') == not_found) return *value;
      if ((first_ & decimal_comma) != 0)
        refuse("{} has a point, but line {} has a decimal comma; write no separator of thousands",
               excerpt(field), head_.first_line);
      spellings |= decimal_point;
      return *value;
    }
    const auto value = parse_decimal_comma(field);
    if (value && (first_ & decimal_point) == 0 && format_.has_decimal_comma != false) {
      if (!format_.has_decimal_comma && could_be_other_fields(field, line))
        refuse("{} is not a number; write a decimal point, or pass --format decimal-comma", excerpt(field));
      spellings |= decimal_comma | (could_have_thousands_comma(field) ? 0U : comma_of_no_thousands);
      return *value;
    }
    refuse_complex_spelling(line);
    // The whole line shows a comma that was taken for a separator.
    refuse_number(field.find_first_of(" \t") != not_found ? line : field);
  }

  // Spreadsheets set a number with a comma apart by semicolons, tabs or quotes.
  bool could_be_other_fields(std::string_view field, std::string_view line) {
    const bool is_quoted = field.data() > line.data() && *(field.data() - 1) == '"';
    if (head_.separator != blanks || is_quoted) return false;
    // Once for each line, which may be long.
    if (std::exchange(checked_line_, line.data()) == line.data()) return false;
    return line.find('\t') == not_found || has_space_between_digits(line);
  }

  void note_commas(std::string_view line) {
    if (!could_be_one_number(line)) spellings |= sure_columns;
    const std::string_view fraction = line.substr(line.find(',') + 1);
    if (fraction.size() > 1 && fraction[0] == '0' && is_digit(fraction[1])) spellings |= zero_after_comma;
  }

  void note_outer_fields(std::string_view line) {
    split_fields(line, head_.separator, fields_);
    for (const auto& [field, integer] :
         {std::pair(fields_.front(), integer_first), {fields_.back(), integer_last}}) {
      if (field.find_first_of(".,eE") == not_found) spellings |= integer;
      if (field.ends_with(".0") || field.ends_with(",0")) spellings |= whole_real;
    }
  }

  const TableHead& head_;
  const FormatChoice& format_;
  NonFinite non_finite_;
  unsigned first_;
  Fields fields_;
  const char* checked_line_ = nullptr;
};

void require_one_reading(const TableHead& head, unsigned spellings, const FormatChoice& format) {
  const auto shows = [&](Spelling spelling) { return (spellings & spelling) != 0; };
  if (shows(decimal_point) && shows(decimal_comma))
    refuse(
        "some numbers have a point and some a comma; write one kind of decimal mark, and no separator of "
        "thousands");
  if (format.has_decimal_comma) return;
  if (shows(decimal_comma) && !shows(comma_of_no_thousands)) {
    refuse(
        "three digits follow each comma, so it could mark decimals or thousands; pass --format "
        "decimal-comma, or write "
        "a decimal point and no separator of thousands");
  }
  if (head.separator != ',' || head.fields == 1 || shows(sure_columns)) return;
  const bool is_vouched_for = head.vouches_for_commas || (head.counts_columns && format.has_heading == true);
  if (is_vouched_for && !shows(zero_after_comma)) return;
  throw FormatError(
      fmt::format("{} could be one number or several, as could every line; pass --format decimal-comma for "
                  "one, or --format "
                  "decimal-point for several{}",
                  excerpt(head.first_row),
                  head.counts_columns ? ", or --format heading if pandas wrote this line as a heading" : ""),
      head.first_line);
}

}  // namespace

Table::Table(Input& input, NonFinite non_finite, std::int64_t max_rows)
    : format_(input.format()), pieces_(input.threads()) {
  TextReader text(input);
  head_ = read_table_head(text, format_);
  RowParser first(head_, format_, non_finite, 0);
  try {
    first.take_row(head_.first_row);
  } catch (FormatError& error) {
    error.line = head_.first_line;
    throw;
  }
  first_row_ = std::move(first.values);

  std::atomic<unsigned> spellings = 0;
  rows_ = text.parse_rest(max_rows, [&](const Chunk& chunk) {
    RowParser parser(head_, format_, non_finite, first.spellings);
    const ChunkTally tally = parse_lines(chunk, [&](const char*& at) {
      return parser.take_line(at, chunk.limit(), chunk.sequence == 0 && parser.values.empty());
    });
    pieces_.add_copy(chunk.sequence, chunk.worker, parser.values);
    spellings |= parser.spellings;
    return tally;
  });
  if (rows_ > max_rows) refuse("the table has more than the limit of {} rows", max_rows);
  for (const unsigned shown : gather(input.readers(), std::vector{spellings.load()})) spellings_ |= shown;
  require_one_reading(head_, spellings_, format_);
  for (const auto& [sequence, values] : pieces_.in_order())
    runs_.push_back({sequence, text.records_before(sequence), values});
}

bool Table::spells_reals_below() const { return (spellings_ & integers) != integers; }

bool Table::spells_whole_reals_below() const {
  return spells_reals_below() && (spellings_ & whole_real) != 0;
}

void Table::settle_heading(std::optional<bool> is_heading) {
  if (format_.has_heading) is_heading = format_.has_heading;
  if (!is_heading) {
    throw FormatError(
        fmt::format("{} could be a row, or the heading that pandas writes above columns with no names; pass "
                    "--format heading or --format no-heading, or save the file with header=False",
                    excerpt(head_.first_row)),
        head_.first_line);
  }
  if (*is_heading) drop_first_row();
}

void Table::drop_first_row() {
  --rows_;
  for (Run& run : runs_) {
    if (run.first_row == 0) {
      run.values = run.values.subspan(columns());
    } else {
      --run.first_row;
    }
  }
}

void Table::release() {
  runs_.clear();
  pieces_.release();
}

}  // namespace headrace::io
