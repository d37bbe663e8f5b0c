// A pattern as a tree.
#pragma once

#include <bitset>
#include <limits>
#include <string>
#include <string_view>
#include <vector>

#include "headrace/match.hpp"
#include "match/surroundings.hpp"
#include "match/syntax/runes.hpp"

namespace headrace::match {

inline constexpr int unbounded = -1;

struct Regex {
  enum class Kind {
    empty,     // no bytes, in certain surroundings
    bytes,     // one byte of `runes`
    runes,     // one character of `runes`, in UTF-8; some are not ASCII
    sequence,  // of `parts`
    choice,    // among `parts`
    repeat     // parts[0], from `least` to `most` times
  };

  Kind kind = Kind::empty;
  Surroundings surroundings = anywhere;
  RuneSet runes;
  std::vector<Regex> parts;
  int least = 0;
  int most = 0;
  bool is_lazy = false;
  // Of a sequence that is a capture group, from 1.
  int group = 0;
};

// Thrown for a pattern that cannot be compiled. The caller knows which rule it is.
struct BadPattern : std::exception {
  BadPattern(int at, std::string why) : position(at), message(std::move(why)) {}
  int position;
  std::string message;
};

struct ParsedPattern {
  Regex regex;
  std::vector<RuleProblem> warnings;
  std::vector<std::string> group_names;
};

// Groups do not change whether a pattern matches, and would hide its form.
enum class Groups { drop, keep };

// RE2's syntax, with its default options.
ParsedPattern parse_pattern(std::string_view pattern, const RuleOptions& options,
                            Groups groups = Groups::drop);

// In bytes; `endless` where there is no bound.
inline constexpr Count endless = std::numeric_limits<Index>::max();
Count longest_match(const Regex& regex);

// What a match may have in front of the trimmed pattern's: up to so many of these bytes.
struct Trimmings {
  Count longest = 0;
  std::bitset<256> bytes;
};

// Drops the repeats at either end that cannot change whether a search finds a match.
Trimmings trim_ends(Regex& regex);

// Branches of a large choice that start alike come to share their start.
void share_prefixes(Regex& regex);

}  // namespace headrace::match
