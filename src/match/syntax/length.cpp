#include "match/syntax/regex.hpp"

namespace headrace::match {

Count longest_match(const Regex& regex) {
  Count longest = 0;
  switch (regex.kind) {
    case Regex::Kind::empty:
      break;
    case Regex::Kind::bytes:
      return 1;
    case Regex::Kind::runes:
      return std::ssize(to_utf8(regex.runes.back().last));
    case Regex::Kind::sequence:
      for (const Regex& part : regex.parts) longest += longest_match(part);
      break;
    case Regex::Kind::choice:
      for (const Regex& part : regex.parts) longest = larger(longest, longest_match(part));
      break;
    case Regex::Kind::repeat:
      longest = regex.most == unbounded ? endless : regex.most * longest_match(regex.parts[0]);
  }
  return smaller(longest, endless);
}

}  // namespace headrace::match
