#include "match/automata/byte_graph.hpp"

#include <algorithm>
#include <map>
#include <optional>

namespace headrace::match {
namespace {

class Utf8Builder {
 public:
  explicit Utf8Builder(const RuneSet& runes) : runes_(runes) {}

  ByteGraph build() && {
    // A class with everything past ASCII checks only the shape of a sequence in RE2, so it also takes
    // overlong ones and those past the last rune.
    const bool is_lax = runes_.back().first <= 0x80 && runes_.back().last == last_rune;
    Fan fan;
    const auto add_leads = [&](int first, int last, int tail_bytes, Rune least) {
      least_ = least;
      for (int lead = first; lead <= last; ++lead) {
        const Rune bits = lead & (tail_bytes == 0 ? 0x7F : 0x3F >> tail_bytes);
        const auto next =
            is_lax && tail_bytes > 0 ? any_tail(tail_bytes) : tail(bits << 6 * tail_bytes, tail_bytes);
        if (next) fan[*next].set(lead);
      }
    };
    add_leads(0, 0x7F, 0, 0);
    add_leads(0xC2, 0xDF, 1, 0x80);
    add_leads(0xE0, 0xEF, 2, 0x800);
    add_leads(0xF0, 0xF4, 3, 0x10000);
    graph_.first = steps_of(fan);
    return std::move(graph_);
  }

 private:
  using Steps = std::vector<int>;
  // The bytes that lead on to each set of steps.
  using Fan = std::map<Steps, ByteSet>;

  // The steps that start the last `bytes` bytes of the runes from `first` on, if any of those is in the set.
  std::optional<Steps> tail(Rune first, int bytes) {
    const Rune last = first + (1 << 6 * bytes) - 1;
    const auto range = std::ranges::lower_bound(runes_, std::max(first, least_), {}, &RuneRange::last);
    if (last < least_ || range == runes_.end() || range->first > last) return std::nullopt;
    if (std::max(range->first, least_) <= first && range->last >= last) return any_tail(bytes);
    Fan fan;
    for (int bits = 0; bits < 64; ++bits) {
      if (const auto next = tail(first + (bits << 6 * (bytes - 1)), bytes - 1)) fan[*next].set(0x80 | bits);
    }
    return steps_of(fan);
  }

  Steps any_tail(int bytes) {
    return bytes == 0 ? Steps{} : steps_of({{any_tail(bytes - 1), ByteSet(~0ULL) << 0x80}});
  }

  Steps steps_of(const Fan& fan) {
    Steps steps;
    for (const auto& [next, bytes] : fan) {
      const auto same = std::ranges::find_if(graph_.steps, [&](const ByteGraph::Step& step) {
        return step.bytes == bytes && step.next == next;
      });
      steps.push_back(static_cast<int>(same - graph_.steps.begin()));
      if (same == graph_.steps.end()) graph_.steps.push_back({bytes, next});
    }
    return steps;
  }

  const RuneSet& runes_;
  // Lower runes would be overlong at the present length.
  Rune least_ = 0;
  ByteGraph graph_;
};

}  // namespace

ByteGraph byte_graph_of(const Regex& character) {
  if (character.kind == Regex::Kind::runes) return Utf8Builder(character.runes).build();
  ByteSet bytes;
  for (const auto [first, last] : character.runes) bytes |= ~ByteSet() >> (255 - last + first) << first;
  return {.steps = {{bytes}}, .first = {0}};
}

}  // namespace headrace::match
