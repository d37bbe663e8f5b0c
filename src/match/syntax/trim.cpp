// A search for x{2,50}y succeeds exactly where one for xxy does, and the latter has a far smaller DFA.
#include <algorithm>

#include "match/syntax/regex.hpp"

namespace headrace::match {
namespace {

enum class End { front, back };

void add_bytes(const Regex& regex, std::bitset<256>& bytes) {
  for (const auto [first, last] : regex.runes) {
    const bool is_wide = regex.kind == Regex::Kind::runes && last >= 0x80;
    for (Rune byte = is_wide ? std::min<Rune>(first, 0x80) : first; byte <= (is_wide ? 0xFF : last); ++byte)
      bytes.set(byte);
  }
  for (const Regex& part : regex.parts) add_bytes(part, bytes);
}

void note_dropped(const Regex& regex, Count copies, Trimmings& trimmings) {
  if (copies == 0) return;
  trimmings.longest = smaller(trimmings.longest + copies * longest_match(regex), endless);
  add_bytes(regex, trimmings.bytes);
}

// Returns whether nothing is left, so that the neighbour is now at the end.
bool trim(Regex& regex, End end, Trimmings& trimmings) {
  std::vector<Regex>& parts = regex.parts;
  bool is_gone = false;
  switch (regex.kind) {
    case Regex::Kind::empty:
      return regex.surroundings == anywhere;
    case Regex::Kind::bytes:
    case Regex::Kind::runes:
      return false;
    case Regex::Kind::sequence: {
      const auto trim_part = [&](Regex& part) { return trim(part, end, trimmings); };
      if (end == End::front) {
        parts.erase(parts.begin(), std::find_if_not(parts.begin(), parts.end(), trim_part));
      } else {
        parts.erase(std::find_if_not(parts.rbegin(), parts.rend(), trim_part).base(), parts.end());
      }
      is_gone = parts.empty();
      break;
    }
    case Regex::Kind::choice:
      for (Regex& part : parts) is_gone |= trim(part, end, trimmings);
      note_dropped(regex, is_gone ? 1 : 0, trimmings);
      break;
    case Regex::Kind::repeat:
      note_dropped(parts[0], regex.most == unbounded ? endless : regex.most - regex.least, trimmings);
      regex.most = regex.least;
      is_gone = regex.least == 0 || (regex.least == 1 && trim(parts[0], end, trimmings));
  }
  if (is_gone) regex = {};
  return is_gone;
}

}  // namespace

Trimmings trim_ends(Regex& regex) {
  Trimmings front;
  Trimmings back;
  trim(regex, End::front, front);
  trim(regex, End::back, back);
  return front;
}

}  // namespace headrace::match
