#include "match/automata/relaxation.hpp"

namespace headrace::match {
namespace {

constexpr Count never = any_span / 4096;

// Lower bounds, in bytes, on what the relaxed pattern matches.
struct Lengths {
  Count shortest = 0;
  // Of those that pass a bound of the exact pattern.
  Count shortest_false = never;
};

Lengths lengths_of(const Regex& regex, const Relaxation& relaxation, Count& changes) {
  Lengths whole;
  switch (regex.kind) {
    case Regex::Kind::empty:
      break;
    case Regex::Kind::bytes:
    case Regex::Kind::runes:
      whole.shortest = 1;
      break;
    case Regex::Kind::sequence:
      for (const Regex& part : regex.parts) {
        const Lengths own = lengths_of(part, relaxation, changes);
        whole = {whole.shortest + own.shortest,
                 smaller(whole.shortest_false + own.shortest, whole.shortest + own.shortest_false)};
      }
      break;
    case Regex::Kind::choice:
      whole.shortest = never;
      for (const Regex& part : regex.parts) {
        const Lengths own = lengths_of(part, relaxation, changes);
        whole = {smaller(whole.shortest, own.shortest), smaller(whole.shortest_false, own.shortest_false)};
      }
      break;
    case Regex::Kind::repeat: {
      const Lengths one = lengths_of(regex.parts[0], relaxation, changes);
      const int least = relaxation.least_of(regex);
      whole = {least * one.shortest, one.shortest_false + larger(least - 1, 0) * one.shortest};
      if (relaxation.most_of(regex) != regex.most) {
        ++changes;
        whole.shortest_false = smaller(whole.shortest_false, (regex.most + 1) * one.shortest);
      }
      if (least != regex.least) {
        changes += regex.least - least;
        whole.shortest_false = whole.shortest;
      }
    }
  }
  return whole;
}

}  // namespace

Looseness looseness_of(const Regex& regex, const Relaxation& relaxation) {
  Count changes = 0;
  const Count shortest_false = lengths_of(regex, relaxation, changes).shortest_false;
  return {.sure_span = changes == 0 ? any_span : shortest_false - 1, .changes = changes};
}

}  // namespace headrace::match
