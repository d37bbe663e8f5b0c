#include "match/syntax/pattern_reader.hpp"

#include <algorithm>
#include <charconv>

#include <fmt/format.h>

#include "match/syntax/regex.hpp"

namespace headrace::match {
namespace {

constexpr auto npos = std::string_view::npos;

bool starts_with_one_of(std::string_view text, std::string_view characters) {
  return !text.empty() && characters.find(text[0]) != npos;
}

}  // namespace

// Cases are added before negating, so that (?i)\W does not match k by way of the Kelvin sign.
RuneSet PatternReader::finish_class(RuneSet runes, bool ignores_case, bool is_negated) const {
  if (ignores_case) runes = with_other_cases(std::move(runes), highest_cased_rune());
  return is_negated ? complement(runes) : runes;
}

bool PatternReader::take(std::string_view prefix) {
  if (!rest_.starts_with(prefix)) return false;
  rest_.remove_prefix(prefix.size());
  return true;
}

Rune PatternReader::take_rune() {
  if (is_utf8_) {
    if (const auto rune = take_utf8(rest_)) return *rune;
    refuse(rest_, "the pattern is not UTF-8: save it as that, or match bytes");
  }
  const Rune byte = static_cast<unsigned char>(rest_[0]);
  rest_.remove_prefix(1);
  return byte;
}

int PatternReader::position_of(std::string_view mark) const {
  return static_cast<int>(
      std::ranges::count_if(pattern_.substr(0, pattern_.size() - mark.size()),
                            [&](char byte) { return !is_utf8_ || (byte & 0xC0) != 0x80; }));
}

void PatternReader::refuse(std::string_view mark, std::string_view why) const {
  constexpr std::size_t longest_quote = 24;
  const std::string_view read = mark.substr(0, mark.size() - rest_.size());
  std::string message(why);
  if (!read.empty()) message += ": ";
  for (const char byte : read.substr(0, longest_quote))
    message += byte >= ' ' && byte <= '~' ? std::string(1, byte) : fmt::format("\\x{:02X}", byte & 0xFF);
  throw BadPattern(position_of(mark), read.size() > longest_quote ? message + "..." : message);
}

Rune PatternReader::take_character() {
  const std::string_view mark = rest_;
  if (!take("\\")) return take_rune();
  if (at_end()) refuse(mark, "the pattern ends in a backslash");
  const Rune rune = take_escape(mark);
  if (rune > highest_rune()) refuse(mark, is_utf8_ ? "no character has this code" : "no byte has this code");
  return rune;
}

Rune PatternReader::take_escape(std::string_view mark) {
  constexpr std::string_view octal = "01234567";
  const Rune letter = take_rune();
  if (letter == '0' || (letter >= '1' && letter <= '7' && starts_with_one_of(rest_, octal))) {
    Rune code = letter - '0';
    for (int more = 0; more < 2 && starts_with_one_of(rest_, octal); ++more)
      code = 8 * code + take_rune() - '0';
    return code;
  }
  if (letter == 'x') return take_hexadecimal(mark);
  if (letter < 0x80) {
    if (letter == '_' || side_of(letter) != Side::word) return letter;
    const auto control = std::string_view("afnrtv").find(static_cast<char>(letter));
    if (control != npos) return "\a\f\n\r\t\v"[control];
  }
  const bool refers_back = (letter >= '1' && letter <= '9') || letter == 'k' || letter == 'g';
  refuse(mark, refers_back ? "back-references are not supported" : "unknown escape");
}

Rune PatternReader::take_hexadecimal(std::string_view mark) {
  const bool has_braces = take("{");
  const std::string_view digits = has_braces ? rest_ : rest_.substr(0, 2);
  unsigned code = ~0U;
  const auto length =
      std::from_chars(digits.data(), digits.data() + digits.size(), code, 16).ptr - digits.data();
  rest_.remove_prefix(length);
  if (has_braces ? length == 0 || !take("}") : length != 2)
    refuse(mark, "\\x takes two hexadecimal digits, or some in braces");
  return static_cast<Rune>(std::min<unsigned>(code, last_rune + 1));
}

std::optional<RuneSet> PatternReader::take_class(bool ignores_case) {
  const std::string_view mark = rest_;
  return take("[") ? take_brackets(mark, ignores_case) : take_class_escape(ignores_case);
}

std::optional<RuneSet> PatternReader::take_class_escape(bool ignores_case) {
  const std::string_view mark = rest_;
  if (!mark.starts_with('\\') || !starts_with_one_of(mark.substr(1), "dhswpDHSWP")) return std::nullopt;
  rest_.remove_prefix(2);
  const char letter = static_cast<char>(mark[1] | 0x20);
  bool is_negated = letter != mark[1];
  if (letter != 'p') return finish_class(perl_class(letter), ignores_case, is_negated);

  std::string_view name = rest_.substr(0, 1);
  if (take("{")) {
    name = rest_.substr(0, rest_.find('}'));
    rest_.remove_prefix(name.size());
    if (!take("}")) refuse(mark, "this { has no }");
  } else {
    rest_.remove_prefix(name.size());
  }
  if (name.starts_with('^')) {
    is_negated = !is_negated;
    name.remove_prefix(1);
  }
  const auto runes = unicode_class(name);
  if (!runes) refuse(mark, "unknown Unicode category or script");
  return finish_class(*runes, ignores_case, is_negated);
}

std::optional<RuneSet> PatternReader::take_posix_class(bool ignores_case) {
  const std::string_view mark = rest_;
  if (!may_close_posix_class_ || !mark.starts_with("[:")) return std::nullopt;
  const auto close = mark.find(":]", 2);
  may_close_posix_class_ = close != npos;
  if (close == npos) return std::nullopt;
  rest_.remove_prefix(close + 2);
  const bool is_negated = mark[2] == '^';
  const auto runes = posix_class(mark.substr(0, close).substr(is_negated ? 3 : 2));
  if (!runes) refuse(mark, "unknown POSIX class");
  return finish_class(*runes, ignores_case, is_negated);
}

RuneSet PatternReader::take_brackets(std::string_view mark, bool ignores_case) {
  const bool is_negated = take("^");
  RuneSet runes;
  std::size_t tidy_size = 0;
  do {  // so that a ] at the start stands for itself
    if (at_end()) refuse(mark, "this [ has no ]");
    auto item = take_posix_class(ignores_case);
    if (!item) item = take_class_escape(ignores_case);
    if (!item) {
      const std::string_view range_mark = rest_;
      const Rune first = take_character();
      const Rune last = rest_.size() > 1 && rest_[1] != ']' && take("-") ? take_character() : first;
      if (last < first) refuse(range_mark, "the range runs backwards");
      item = finish_class({{first, last}}, ignores_case, false);
    }
    runes.insert(runes.end(), item->begin(), item->end());
    // Now and then, so that [\pL\pL...] stays small.
    if (runes.size() > 2 * tidy_size + 1024) tidy_size = (runes = tidy(std::move(runes))).size();
  } while (!take("]"));
  return finish_class(tidy(std::move(runes)), false, is_negated);
}

}  // namespace headrace::match
