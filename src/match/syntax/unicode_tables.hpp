// Unicode's data, which generate_unicode_tables.cpp writes out from ICU during the build.
#pragma once

#include <span>
#include <string_view>

namespace headrace::match {

using Rune = int;
inline constexpr Rune last_rune = 0x10FFFF;

struct RuneRange {
  Rune first;
  Rune last;
};

// A general category or a script.
struct UnicodeClass {
  std::string_view name;
  std::span<const RuneRange> ranges;
};

// Following `next` goes round all the runes that simple case folding makes equal.
struct CaseLink {
  Rune rune;
  Rune next;
};

std::span<const UnicodeClass> unicode_classes();
// In rising order of `rune`.
std::span<const CaseLink> case_links();

}  // namespace headrace::match
