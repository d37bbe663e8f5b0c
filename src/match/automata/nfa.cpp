#include "match/automata/nfa.hpp"

#include <algorithm>
#include <bit>
#include <map>
#include <tuple>
#include <unordered_map>

#include "match/automata/byte_graph.hpp"

namespace headrace::match {
namespace {

// A link with no more edges than this becomes turns, which the copies of a repeat then share.
constexpr Count most_turned_edges = 16;
// Stands for the start's word until the words are counted.
constexpr Index start_word = std::numeric_limits<Index>::max();

// Positions of one word, and the surroundings in which a fragment may be entered or left by them.
struct Places {
  Index word;
  Surroundings surroundings;
  Word bits;
};
using PlaceSet = std::vector<Places>;

struct Fragment {
  PlaceSet first;
  PlaceSet last;
  // Where it matches no bytes.
  Surroundings empty = anywhere;
};

struct Link {
  Index source;
  Move move;
};

void add(PlaceSet& set, Places places) {
  if (places.surroundings == 0) return;
  if (!set.empty() && set.back().word == places.word && set.back().surroundings == places.surroundings) {
    set.back().bits |= places.bits;
  } else {
    set.push_back(places);
  }
}

void add_all(PlaceSet& set, const PlaceSet& more, Surroundings only = anywhere) {
  for (const auto [word, surroundings, bits] : more)
    add(set, {word, static_cast<Surroundings>(surroundings & only), bits});
}

Places place_of(Count position) {
  return {static_cast<Index>(position / word_bits), anywhere, Word{1} << position % word_bits};
}

Count size_of(const PlaceSet& set) {
  Count size = 0;
  for (const Places& places : set) size += std::popcount(places.bits);
  return size;
}

bool tells_from_other(Surroundings cases, Side side) {
  const auto plain = [&](Side one) { return one == side ? Side::other : one; };
  return cases != wherever([&](Side before, Side after) {
           return (cases & between(plain(before), plain(after))) != 0;
         });
}

class NfaBuilder {
 public:
  NfaBuilder(const Relaxation& relaxation, Room room) : relaxation_(relaxation), room_(room) {}

  BuiltNfa build(const Regex& regex) && {
    labels_.push_back(label_of(~ByteSet()));
    Fragment whole = {.last = {{start_word, anywhere, 1}}, .empty = 0};
    extend(whole, fragment_of(regex));
    link(whole.last, {place_of(0)});
    nfa_.positions = std::ssize(labels_);
    nfa_.words = static_cast<Index>(divide_up(nfa_.positions, word_bits));
    gather_moves();
    make_masks();
    return std::move(nfa_);
  }

 private:
  struct Character {
    ByteGraph graph;
    std::vector<int> labels;
  };

  // Trees are up to 4,000 levels tall, so the larger cases stay out of line and out of this frame.
  Fragment fragment_of(const Regex& regex) {
    if (++nodes_ > 8 * most_positions) refuse_size();
    Fragment whole;
    switch (regex.kind) {
      case Regex::Kind::empty:
        nfa_.minds_words |= tells_from_other(regex.surroundings, Side::word);
        nfa_.minds_newlines |= tells_from_other(regex.surroundings, Side::newline);
        whole.empty = regex.surroundings;
        break;
      case Regex::Kind::bytes:
      case Regex::Kind::runes:
        return character(regex);
      case Regex::Kind::sequence:
        for (const Regex& part : regex.parts) extend(whole, fragment_of(part));
        break;
      case Regex::Kind::choice:
        whole.empty = 0;
        for (const Regex& part : regex.parts) {
          const Fragment branch = fragment_of(part);
          add_all(whole.first, branch.first);
          add_all(whole.last, branch.last);
          whole.empty |= branch.empty;
        }
        break;
      case Regex::Kind::repeat:
        return repeat(regex.parts[0], relaxation_.least_of(regex), relaxation_.most_of(regex));
    }
    return whole;
  }

  void extend(Fragment& whole, const Fragment& next) {
    link(whole.last, next.first);
    add_all(whole.first, next.first, whole.empty);
    PlaceSet last;
    if (next.empty != 0) add_all(last, whole.last, next.empty);
    add_all(last, next.last);
    whole.last = std::move(last);
    whole.empty &= next.empty;
  }

  // Optional copies nest, as in x(x(x)?)?, so that each has one successor. None of them needs to match empty.
  [[gnu::noinline]] Fragment repeat(const Regex& part, int least, int most) {
    Fragment required;
    Fragment optional;
    PlaceSet previous;
    const int copies = most == unbounded ? std::max(least, 1) : most;
    for (int copy = 0; copy < copies; ++copy) {
      Fragment one = fragment_of(part);
      if (one.empty == anywhere) least = 0;
      if (most == unbounded && copy == copies - 1) link(one.last, one.first);
      if (copy < least) {
        extend(required, one);
        continue;
      }
      if (copy == least) optional.first = one.first;
      link(previous, one.first);
      add_all(optional.last, one.last);
      previous = std::move(one.last);
    }
    extend(required, optional);
    return required;
  }

  [[gnu::noinline]] Fragment character(const Regex& regex) {
    const auto [known, is_new] = characters_.try_emplace(&regex);
    auto& [graph, labels] = known->second;
    if (is_new) {
      graph = byte_graph_of(regex);
      for (const ByteGraph::Step& step : graph.steps) labels.push_back(label_of(step.bytes));
    }
    const Count base = std::ssize(labels_);
    labels_.insert(labels_.end(), labels.begin(), labels.end());
    if (std::ssize(labels_) > most_positions) refuse_size();
    const auto places_of = [&](const std::vector<int>& steps) {
      PlaceSet set;
      for (const int step : steps) add(set, place_of(base + step));
      return set;
    };
    Fragment one = {.first = places_of(graph.first), .empty = 0};
    for (int step = 0; step < std::ssize(graph.steps); ++step) {
      if (graph.steps[step].next.empty()) {
        add(one.last, place_of(base + step));
      } else {
        link({place_of(base + step)}, places_of(graph.steps[step].next));
      }
    }
    return one;
  }

  int label_of(const ByteSet& bytes) {
    return byte_sets_.try_emplace(bytes, static_cast<int>(byte_sets_.size())).first->second;
  }

  void link(const PlaceSet& sources, const PlaceSet& targets) {
    if (std::ssize(links_) + std::ssize(sources) * std::ssize(targets) > most_moves) refuse_size();
    room_.require(2 * sizeof(Link) * (links_.size() + sources.size() * targets.size()));
    const bool is_small = size_of(sources) * size_of(targets) <= most_turned_edges;
    for (const Places& source : sources) {
      for (const Places& target : targets) {
        const Surroundings both = source.surroundings & target.surroundings;
        if (both == 0) continue;
        if (!is_small || source.word == start_word) {
          links_.push_back({source.word, {source.bits, target.bits, target.word, both, 0}});
          continue;
        }
        for (Word from = source.bits; from != 0; from &= from - 1) {
          for (Word to = target.bits; to != 0; to &= to - 1) {
            const auto turn =
                static_cast<std::uint16_t>((std::countr_zero(to) - std::countr_zero(from)) & 63);
            links_.push_back({source.word, {from & -from, 0, target.word, both, turn}});
          }
        }
      }
    }
  }

  // Moves that differ only in their sources become one.
  void gather_moves() {
    const auto key = [](const Link& link) {
      return std::tuple(link.source, link.move.word, link.move.surroundings, link.move.turn, link.move.to);
    };
    std::ranges::sort(links_, {}, key);
    nfa_.first_moves.assign(nfa_.words + 2, 0);
    for (std::size_t i = 0; i < links_.size(); ++i) {
      if (i > 0 && key(links_[i]) == key(links_[i - 1])) {
        nfa_.moves.back().from |= links_[i].move.from;
      } else {
        nfa_.moves.push_back(links_[i].move);
        ++nfa_.first_moves[std::min(links_[i].source, nfa_.words) + 1];
      }
    }
    for (Index word = 0; word <= nfa_.words; ++word) nfa_.first_moves[word + 1] += nfa_.first_moves[word];
  }

  void make_masks() {
    ByteClasses& classes = nfa_.classes;
    if (nfa_.minds_words) classes.split(2, [](int byte) { return side_of(byte) == Side::word; });
    if (nfa_.minds_newlines) classes.split(2, [](int byte) { return byte == '\n'; });
    for (const auto& set : byte_sets_) classes.split(2, [&](int byte) { return set.first[byte]; });
    const std::vector<std::uint8_t> examples = classes.examples();
    std::vector<std::vector<int>> classes_of_label(byte_sets_.size());
    for (const auto& [bytes, label] : byte_sets_) {
      for (int column = 0; column < classes.count; ++column) {
        if (bytes[examples[column]]) classes_of_label[label].push_back(column);
      }
    }

    const Count row = nfa_.words + 1;
    room_.require(sizeof(Word) * (classes.count + 1) * row);
    nfa_.masks.assign((classes.count + 1) * row, 0);
    for (Count position = 0; position < nfa_.positions; ++position) {
      const Places place = place_of(position);
      for (const int column : classes_of_label[labels_[position]])
        nfa_.masks[column * row + place.word] |= place.bits;
    }
    nfa_.masks[classes.count * row] = 1;
    // The start is active only for bytes that can open a match.
    for (int column = 0; column <= classes.count; ++column) {
      Word* mask = &nfa_.masks[column * row];
      mask[nfa_.words] = std::ranges::any_of(
          nfa_.moves_from(nfa_.words), [&](const Move& move) { return (move.to & mask[move.word]) != 0; });
    }
  }

  [[noreturn]] static void refuse_size() { throw BadPattern(0, "the pattern is too large"); }

  Relaxation relaxation_;
  Room room_;
  Count nodes_ = 0;
  std::unordered_map<ByteSet, int> byte_sets_;
  // Of each position.
  std::vector<int> labels_;
  std::map<const Regex*, Character> characters_;
  std::vector<Link> links_;
  BuiltNfa nfa_;
};

}  // namespace

BuiltNfa build_nfa(const Regex& regex, const Relaxation& relaxation, Room room) {
  return NfaBuilder(relaxation, room).build(regex);
}

}  // namespace headrace::match
