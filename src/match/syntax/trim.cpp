// A search for x{2,50}y succeeds exactly where one for xxy does, and the latter has a far smaller DFA.
#include <algorithm>

#include "match/syntax/regex.hpp"

namespace headrace::match {
namespace {

enum class End { front, back };

// Returns whether nothing is left, so that the neighbour is now at the end.
bool trim(Regex& regex, End end) {
  std::vector<Regex>& parts = regex.parts;
  bool is_gone = false;
  switch (regex.kind) {
    case Regex::Kind::empty:
      return regex.surroundings == anywhere;
    case Regex::Kind::bytes:
    case Regex::Kind::runes:
      return false;
    case Regex::Kind::sequence: {
      const auto trim_part = [&](Regex& part) { return trim(part, end); };
      if (end == End::front) {
        parts.erase(parts.begin(), std::find_if_not(parts.begin(), parts.end(), trim_part));
      } else {
        parts.erase(std::find_if_not(parts.rbegin(), parts.rend(), trim_part).base(), parts.end());
      }
      is_gone = parts.empty();
      break;
    }
    case Regex::Kind::choice:
      for (Regex& part : parts) is_gone |= trim(part, end);
      break;
    case Regex::Kind::repeat:
      regex.most = regex.least;
      is_gone = regex.least == 0 || (regex.least == 1 && trim(parts[0], end));
  }
  if (is_gone) regex = {};
  return is_gone;
}

}  // namespace

void trim_ends(Regex& regex) {
  trim(regex, End::front);
  trim(regex, End::back);
}

}  // namespace headrace::match
