#include "io/fortran_fields.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <optional>
#include <vector>

#include "io/numbers.hpp"

namespace headrace::io {
namespace {

// Reads a format from left to right. Each call takes its part only if that comes next.
class FormatScanner {
 public:
  explicit FormatScanner(std::string_view text) : rest_(text) {}

  bool take(std::string_view mark) {
    const bool is_next = rest_.starts_with(mark);
    if (is_next) rest_.remove_prefix(mark.size());
    return is_next;
  }

  // A number, and `mark` after it.
  std::optional<int> number(std::string_view mark = "") {
    std::int16_t value = 0;
    const auto [end, error] = std::from_chars(rest_.data(), rest_.data() + rest_.size(), value);
    const std::string_view after = rest_.substr(end - rest_.data());
    if (error != std::errc{} || !after.starts_with(mark)) return std::nullopt;
    rest_ = after.substr(mark.size());
    return value;
  }

  // Takes any scale factor and blanks, and returns how many blanks.
  int controls(int& scale) {
    for (int blanks = 0;; take(",")) {
      if (const auto factor = number("p")) {
        scale = *factor;
      } else if (const auto count = number("x")) {
        blanks += *count;
      } else {
        return blanks;
      }
    }
  }

  bool is_closed() const { return rest_.starts_with(')') && rest_.find_first_not_of(')') == not_found; }

 private:
  std::string_view rest_;
};

// What Fortran takes beyond C: D or Q for E, a blank for the exponent's plus, a sign with no letter before
// it, and a scale factor, which counts only where there is no exponent.
std::optional<double> parse_unusual_real(std::string_view field, const FortranFormat& format) {
  const std::size_t mark = field.find_first_of("EeDdQq+-", 1);
  if (mark == not_found) {
    const auto unscaled = parse_real(field);
    if (format.scale == 0 || field.find('.') == not_found) return unscaled;
    return parse_real(fmt::format("{}e{}", field, -format.scale));
  }
  const bool has_letter = field[mark] != '+' && field[mark] != '-';
  return parse_real(
      fmt::format("{}e{}", field.substr(0, mark), trim(field.substr(mark + (has_letter ? 1 : 0)))));
}

std::optional<double> parse_field(std::string_view field, const FortranFormat& format) {
  if (format.is_integer) {
    if (field.starts_with('+')) field.remove_prefix(1);
    std::int64_t whole = 0;
    const auto [end, error] = std::from_chars(field.data(), field.data() + field.size(), whole);
    return error == std::errc{} && end == field.data() + field.size() ? std::optional<double>(whole)
                                                                      : std::nullopt;
  }
  double value = 0;
  const auto [end, error] = std::from_chars(field.data(), field.data() + field.size(), value);
  const bool is_unscaled = format.scale == 0 || field.find('E') != not_found;
  if (error == std::errc{} && end == field.data() + field.size() && is_unscaled) return value;
  return parse_unusual_real(field, format);
}

// Fortran puts in a point that is left out, and so reads 4 in E20.12 as 4e-12. Other readers get 4.
bool lacks_point(std::string_view field, double value, const FortranFormat& format) {
  return (format.decimals > 0 || format.scale != 0) && !format.is_integer && field.find('.') == not_found &&
         value != 0 && std::isfinite(value);
}

bool split_at_blanks(std::string_view line, const FortranFormat& format, std::vector<double>& numbers) {
  numbers.clear();
  for (const char* at = skip_blanks(&line.front()); *at != '\n';) {
    const std::string_view word = word_at(at);
    // Whole numbers that touch look like one, and only their length gives them away.
    if (std::ssize(word) > format.width && word.find('.') == not_found) return false;
    const auto number = parse_field(word, format);
    if (!number || lacks_point(word, *number, format)) return false;
    numbers.push_back(*number);
    at = skip_blanks(at + word.size());
  }
  return true;
}

std::size_t used_length(std::string_view line) { return line.find_last_not_of(" \t\r\n") + 1; }

void split_by_columns(std::string_view line, const FortranFormat& format, std::vector<double>& numbers) {
  numbers.clear();
  line = line.substr(0, used_length(line));
  for (std::size_t begin = 0, end = format.indent + format.width; begin < line.size(); end += format.width) {
    const std::string_view field = trim(line.substr(begin, end - begin));
    const auto number = parse_field(field, format);
    if (!number) {
      refuse("columns {} to {} hold {}, which is not a number of the format {}", begin + 1, end,
             excerpt(field), format.text);
    }
    if (lacks_point(field, *number, format)) {
      refuse(
          "{} has no decimal point, so Fortran would scale it by the format {} and other programs would "
          "not; write the point",
          excerpt(field), format.text);
    }
    numbers.push_back(*number);
    begin = end;
  }
}

}  // namespace

FortranFormat parse_fortran_format(std::string_view text) {
  FortranFormat format{.text = excerpt(text)};
  std::string spelling = lower_case(text);
  std::erase_if(spelling, is_blank);
  FormatScanner scan(spelling);
  scan.take("(");
  format.indent = scan.controls(format.scale);
  scan.number();
  const int gap = scan.take("(") ? scan.controls(format.scale) : 0;
  scan.number();
  format.is_integer = scan.take("i");
  const bool is_known =
      format.is_integer || std::ranges::any_of(std::array{"es", "en", "e", "d", "f", "g"},
                                               [&](const char* kind) { return scan.take(kind); });
  const int width = scan.number().value_or(0);
  if (scan.take(".")) format.decimals = scan.number().value_or(-1);
  if (scan.take("e")) scan.number();
  const int gap_after = scan.take(",") ? scan.number("x").value_or(-1) : 0;
  if (!is_known || width < 1 || std::min({format.indent, gap, gap_after, format.decimals}) < 0 ||
      !scan.is_closed()) {
    refuse("the format {} is not one repeated field of a fixed width, such as (16I5) or (1P,4E20.12)",
           format.text);
  }
  format.width = gap + width + gap_after;
  return format;
}

void read_fortran_fields(TextReader& text, const FortranFormat& format, std::int64_t count, const char* what,
                         const std::function<void(std::int64_t, double)>& take) try {
  std::vector<double> numbers;
  for (std::int64_t place = 0; place < count; text.next_data_line()) {
    const std::string_view line = text.line();
    if (line.empty()) refuse("the file ends after {} of its {} {}", place, count, what);
    // What is left of a number is often a number too.
    if (!text.has_line_break() && (used_length(line) - format.indent) % format.width != 0) {
      refuse("the file ends inside a field, so it seems cut short; if it is whole, end it with a line break");
    }
    if (!split_at_blanks(line, format, numbers)) split_by_columns(line, format, numbers);
    if (std::ssize(numbers) > count - place) {
      refuse("the line has {} numbers, but only {} of the {} {} are left", numbers.size(), count - place,
             count, what);
    }
    for (const double number : numbers) take(place++, number);
  }
} catch (FormatError& error) {
  if (error.line == 0) error.line = text.line_number();
  throw;
}

}  // namespace headrace::io
