#include "match/syntax/runes.hpp"

#include <algorithm>
#include <bit>
#include <utility>

namespace headrace::match {
namespace {

using namespace std::string_view_literals;

// Each range is two characters.
constexpr std::pair<std::string_view, std::string_view> posix_classes[] = {{"alnum", "09AZaz"},
                                                                           {"alpha", "AZaz"},
                                                                           {"ascii", "\0\177"sv},
                                                                           {"blank", "\t\t  "},
                                                                           {"cntrl", "\0\37\177\177"sv},
                                                                           {"digit", "09"},
                                                                           {"graph", "!~"},
                                                                           {"lower", "az"},
                                                                           {"print", " ~"},
                                                                           {"punct", "!/:@[`{~"},
                                                                           {"space", "\t\r  "},
                                                                           {"upper", "AZ"},
                                                                           {"word", "09AZ__az"},
                                                                           {"xdigit", "09AFaf"}};

RuneSet from_pairs(std::string_view pairs) {
  RuneSet runes;
  for (std::size_t i = 0; i < pairs.size(); i += 2) runes.push_back({pairs[i], pairs[i + 1]});
  return runes;
}

// The least rune of each length in UTF-8, from one byte to four.
constexpr Rune least_of_length[] = {0, 0x80, 0x800, 0x10000};

}  // namespace

RuneSet tidy(RuneSet runes) {
  std::ranges::sort(runes, {}, &RuneRange::first);
  std::size_t kept = 0;
  for (const RuneRange range : runes) {
    if (kept > 0 && range.first <= runes[kept - 1].last + 1) {
      runes[kept - 1].last = std::max(runes[kept - 1].last, range.last);
    } else {
      runes[kept++] = range;
    }
  }
  runes.resize(kept);
  return runes;
}

RuneSet complement(const RuneSet& runes) {
  RuneSet others;
  Rune next = 0;
  for (const auto [first, last] : runes) {
    if (first > next) others.push_back({next, first - 1});
    next = last + 1;
  }
  if (next <= last_rune) others.push_back({next, last_rune});
  return others;
}

RuneSet up_to(RuneSet runes, Rune last) {
  while (!runes.empty() && runes.back().first > last) runes.pop_back();
  if (!runes.empty()) runes.back().last = std::min(runes.back().last, last);
  return runes;
}

RuneSet with_other_cases(RuneSet runes, Rune highest) {
  const std::span<const CaseLink> links = case_links();
  const auto link_from = [&](Rune rune) {
    return std::ranges::lower_bound(links, rune, {}, &CaseLink::rune);
  };
  const std::size_t given = runes.size();
  for (std::size_t i = 0; i < given; ++i) {
    const auto [first, last] = runes[i];
    for (auto link = link_from(first); link != links.end() && link->rune <= std::min(last, highest); ++link) {
      for (Rune other = link->next; other < first || other > last; other = link_from(other)->next) {
        if (other <= highest) runes.push_back({other, other});
      }
    }
  }
  return tidy(std::move(runes));
}

std::optional<RuneSet> posix_class(std::string_view name) {
  for (const auto& [known, pairs] : posix_classes) {
    if (known == name) return from_pairs(pairs);
  }
  return std::nullopt;
}

RuneSet perl_class(char letter) {
  // Horizontal space, as PCRE has it.
  if (letter == 'h') {
    return {{'\t', '\t'},     {' ', ' '},       {0xA0, 0xA0},     {0x1680, 0x1680}, {0x180E, 0x180E},
            {0x2000, 0x200A}, {0x202F, 0x202F}, {0x205F, 0x205F}, {0x3000, 0x3000}};
  }
  return from_pairs(letter == 'd' ? "09" : letter == 's' ? "\t\n\f\r  " : "09AZ__az");
}

std::optional<RuneSet> unicode_class(std::string_view name) {
  if (name == "Any") return RuneSet{{0, last_rune}};
  for (const auto& [known, ranges] : unicode_classes()) {
    if (known == name) return RuneSet(ranges.begin(), ranges.end());
  }
  return std::nullopt;
}

std::string to_utf8(Rune rune) {
  const auto length = std::ranges::upper_bound(least_of_length, rune) - least_of_length;
  std::string bytes(length, '\0');
  for (auto i = length - 1; i > 0; --i, rune >>= 6) bytes[i] = static_cast<char>(0x80 | (rune & 0x3F));
  bytes[0] = static_cast<char>(length == 1 ? rune : 0xFF00 >> length | rune);
  return bytes;
}

std::optional<Rune> take_utf8(std::string_view& text) {
  const auto lead = static_cast<unsigned char>(text[0]);
  const int ones = std::countl_one(lead);
  const int length = std::max(ones, 1);
  if (ones == 1 || ones > 4 || length > std::ssize(text)) return std::nullopt;
  Rune rune = lead & 0x7F >> ones;
  for (const char byte : text.substr(1, length - 1)) {
    if ((byte & 0xC0) != 0x80) return std::nullopt;
    rune = rune << 6 | (byte & 0x3F);
  }
  if (rune < least_of_length[length - 1] || rune > last_rune) return std::nullopt;
  text.remove_prefix(length);
  return rune;
}

}  // namespace headrace::match
