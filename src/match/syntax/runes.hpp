// Sets of Unicode code points, and the ones that have names.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "match/syntax/unicode_tables.hpp"

namespace headrace::match {

// Where it is `tidy`, the ranges rise and do not touch. Every function here returns a tidy set.
using RuneSet = std::vector<RuneRange>;

RuneSet tidy(RuneSet runes);
// These two take a tidy set.
RuneSet complement(const RuneSet& runes);
RuneSet up_to(RuneSet runes, Rune last);
// Runes past `highest` neither gain a case nor are one.
RuneSet with_other_cases(RuneSet runes, Rune highest);

// By a name such as "alpha", a letter of "dhsw", and a name such as "Lu" or "Greek".
std::optional<RuneSet> posix_class(std::string_view name);
RuneSet perl_class(char letter);
std::optional<RuneSet> unicode_class(std::string_view name);

std::string to_utf8(Rune rune);
// Takes one rune off the front of `text`, which is not empty. Surrogates pass, as they do in RE2.
std::optional<Rune> take_utf8(std::string_view& text);

}  // namespace headrace::match
