#include "io/numbers.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "io/format_error.hpp"

namespace headrace::io {
namespace {

// from_chars takes no '+', and none of Fortran's exponents: 1.5D+02, or 1.5-102 where three digits leave
// no room for the letter.
std::string respell(std::string_view text) {
  if (text.starts_with('+') && !text.starts_with("+-")) text.remove_prefix(1);
  std::string spelling = lower_case(text);
  std::ranges::replace(spelling, 'd', 'e');
  const std::size_t sign = spelling.find_last_of("+-");
  if (sign != std::string::npos && sign + 4 == spelling.size() && spelling.find('.') < sign &&
      is_digit(spelling[sign - 1])) {
    spelling.insert(sign, 1, 'e');
  }
  return spelling;
}

std::errc convert(std::string_view text, double& value) {
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  return end == text.data() + text.size() ? error : std::errc::invalid_argument;
}

// As Python, MATLAB, R and Julia write it.
bool has_imaginary_unit(std::string_view text) {
  constexpr std::string_view bounds = " \t,;|()\"'+-";
  for (std::size_t begin = 0, end = 0; begin < text.size(); begin = end + 1) {
    end = std::min(text.find_first_of(bounds, begin), text.size());
    const std::string_view term = text.substr(begin, end - begin);
    for (const std::string_view unit : {"i", "j", "im", "*i"}) {
      if (term.ends_with(unit) && parse_real(term.substr(0, term.size() - unit.size()))) return true;
    }
  }
  return false;
}

// As Fortran and C++ write it.
bool has_pair_in_parentheses(std::string_view text) {
  const std::size_t open = text.find('('), comma = text.find(',', open), close = text.find(')', comma);
  return close != not_found && parse_real(trim(text.substr(open + 1, comma - open - 1))) &&
         parse_real(trim(text.substr(comma + 1, close - comma - 1)));
}

}  // namespace

std::string_view trim(std::string_view text) {
  while (!text.empty() && ends_word(text.front())) text.remove_prefix(1);
  while (!text.empty() && ends_word(text.back())) text.remove_suffix(1);
  return text;
}

std::string lower_case(std::string_view text) {
  std::string lower(text);
  for (char& c : lower) c = c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c;
  return lower;
}

std::optional<double> parse_real(std::string_view text) {
  double value = 0;
  if (convert(text, value) == std::errc{}) return value;
  const std::string spelling = respell(text);
  const std::errc error = convert(spelling, value);
  if (error == std::errc{}) return value;
  const bool underflows = error == std::errc::result_out_of_range && spelling.find("e-") != std::string::npos;
  return underflows ? std::optional(0.0) : std::nullopt;
}

std::optional<std::int64_t> parse_integer(std::string_view text) {
  const auto value = parse_real(text);
  if (!value || *value != std::trunc(*value) || std::abs(*value) >= 0x1p63) return std::nullopt;
  return static_cast<std::int64_t>(*value);
}

bool starts_with_missing_value(std::string_view text) {
  constexpr std::array<std::string_view, 10> marks = {"#n/a",   "#div/0!", "#value!", "#num!", "#ref!",
                                                      "#name?", "na",      "n/a",     "null",  "none"};
  return std::ranges::find(marks, lower_case(text.substr(0, text.find_first_of(",;| \t")))) != marks.end();
}

void refuse_complex_spelling(std::string_view text) {
  if (!has_imaginary_unit(lower_case(text)) && !has_pair_in_parentheses(text)) return;
  refuse(
      "{} has a complex number in a spelling that Headrace does not read; save the values as .npy, or as "
      "Matrix Market with the field 'complex' and a blank between the two parts",
      excerpt(text));
}

void refuse_number(std::string_view text) {
  refuse_complex_spelling(text);
  if (double value = 0; convert(respell(text), value) == std::errc::result_out_of_range) {
    refuse("{} is outside the range of double precision", excerpt(text));
  }
  if (text.find(',') != std::string_view::npos) {
    refuse("{} is not a number; write a decimal point, and no separator of thousands", excerpt(text));
  }
  refuse("{} is not a number", excerpt(text));
}

void refuse_non_finite(double value) { refuse("the value is {}, and a vector must be finite", value); }

}  // namespace headrace::io
