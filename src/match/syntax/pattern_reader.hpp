// The parts of a pattern that do not nest: characters, escapes and classes.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "match/syntax/runes.hpp"

namespace headrace::match {

class PatternReader {
 public:
  PatternReader(std::string_view pattern, bool is_utf8)
      : pattern_(pattern), rest_(pattern), is_utf8_(is_utf8) {}

  // Also serves as a mark, to come back to or to blame.
  std::string_view rest() const { return rest_; }
  void go_to(std::string_view mark) { rest_ = mark; }
  bool at_end() const { return rest_.empty(); }
  bool take(std::string_view prefix);
  Rune take_rune();

  // A character, or an escape that stands for one.
  Rune take_character();
  // \d, \pL and their kin, or a class in brackets, where one comes next.
  std::optional<RuneSet> take_class(bool ignores_case);

  Rune highest_rune() const { return is_utf8_ ? last_rune : 0xFF; }
  // Among bytes only ASCII has cases, as in RE2.
  Rune highest_cased_rune() const { return is_utf8_ ? last_rune : 0x7F; }
  int position_of(std::string_view mark) const;
  // Throws BadPattern, and quotes what was read since the mark.
  [[noreturn]] void refuse(std::string_view mark, std::string_view why) const;

 private:
  RuneSet finish_class(RuneSet runes, bool ignores_case, bool is_negated) const;
  Rune take_escape(std::string_view mark);
  Rune take_hexadecimal(std::string_view mark);
  std::optional<RuneSet> take_class_escape(bool ignores_case);
  std::optional<RuneSet> take_posix_class(bool ignores_case);
  RuneSet take_brackets(std::string_view mark, bool ignores_case);

  std::string_view pattern_;
  std::string_view rest_;
  bool is_utf8_;
  // Spares a search to the pattern's end at every [:
  bool may_close_posix_class_ = true;
};

}  // namespace headrace::match
