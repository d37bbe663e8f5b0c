// A state's key is the Side of the last byte, and then the number and bits of each word that is not zero.
#include <algorithm>
#include <bit>

#include "match/automata/dfa.hpp"
#include "match/automata/state_names.hpp"

namespace headrace::match {
namespace {

// What a table entry takes while the DFA is minimised.
constexpr Count bytes_per_entry = 16;
// Moves followed and words masked: about a second.
constexpr Count most_work = Count{1} << 28;

class Subsets {
 public:
  Subsets(const BuiltNfa& nfa, Count most_states, Count most_bytes)
      : nfa_(nfa), most_bytes_(most_bytes), reached_(nfa.words), dfa_{.classes = nfa.classes} {
    most_states_ = std::min({most_states, Count{1} << 16, most_bytes / bytes_per_entry / dfa_.columns()});
    const std::vector<std::uint8_t> examples = nfa.classes.examples();
    for (int column = 0; column < nfa.classes.count; ++column)
      columns_by_side_[static_cast<int>(minded(side_of(examples[column])))].push_back(column);
    columns_by_side_[static_cast<int>(Side::edge)] = {nfa.classes.count};
  }

  Dfa build(AtLimit at_limit) && {
    for (const Word state : {dead_state, matched_state}) {
      names_.name(std::array{~state});
      dfa_.next.insert(dfa_.next.end(), dfa_.columns(), state);
    }
    for (int side = 0; side < 4; ++side)
      dfa_.idle[side] = names_.name(std::array{static_cast<Word>(minded(static_cast<Side>(side)))});
    dfa_.start = dfa_.idle[static_cast<int>(Side::edge)];

    for (Index state = 2; state < names_.size() && (!dfa_.is_cut || at_limit == AtLimit::cut); ++state) {
      dfa_.next.resize(dfa_.next.size() + dfa_.columns(), matched_state);
      if (work_ > most_work) {
        dfa_.is_cut = true;
        continue;
      }
      for (int side = 0; side < 4; ++side) {
        if (!columns_by_side_[side].empty()) fill_columns(state, static_cast<Side>(side));
      }
    }
    return std::move(dfa_);
  }

 private:
  Side minded(Side side) const {
    const bool is_ignored =
        (side == Side::word && !nfa_.minds_words) || (side == Side::newline && !nfa_.minds_newlines);
    return is_ignored ? Side::other : side;
  }

  void fill_columns(Index state, Side after) {
    const std::span<const Word> key = names_.key(state);
    const Surroundings here = between(static_cast<Side>(key[0]), after);
    follow(nfa_.words, 1, here);
    for (std::size_t i = 1; i < key.size(); i += 2) follow(key[i], key[i + 1], here);
    std::ranges::sort(touched_);

    const bool has_matched = (reached_[0] & 1) != 0;
    for (const int column : columns_by_side_[static_cast<int>(after)]) {
      dfa_.next[state * dfa_.columns() + column] = has_matched           ? matched_state
                                                   : after == Side::edge ? dead_state
                                                                         : state_after(column, after);
    }
    for (const Index word : touched_) reached_[word] = 0;
    touched_.clear();
  }

  void follow(Count word, Word active, Surroundings here) {
    work_ += std::ssize(nfa_.moves_from(word));
    for (const Move& move : nfa_.moves_from(word)) {
      const Word moving = active & move.from;
      if (moving == 0 || (move.surroundings & here) == 0) continue;
      if (reached_[move.word] == 0) touched_.push_back(move.word);
      reached_[move.word] |= move.to != 0 ? move.to : std::rotl(moving, move.turn);
    }
  }

  unsigned state_after(int column, Side side) {
    const Word* mask = &nfa_.masks[column * Count{nfa_.words + 1}];
    work_ += std::ssize(touched_);
    key_.assign(1, static_cast<Word>(side));
    for (const Index word : touched_) {
      if (const Word bits = reached_[word] & mask[word]; bits != 0) {
        key_.push_back(word);
        key_.push_back(bits);
      }
    }
    if (key_.size() == 1) return dfa_.idle[static_cast<int>(side)];
    const Index state = names_.name(key_, names_.size() < most_states_ && names_.bytes() < most_bytes_);
    dfa_.is_cut |= state < 0;
    return state < 0 ? matched_state : state;
  }

  const BuiltNfa& nfa_;
  Count most_states_;
  Count most_bytes_;
  Count work_ = 0;
  std::array<std::vector<int>, 4> columns_by_side_;
  StateNames names_;
  // The positions that can come next, whatever the byte, and the words that hold any.
  std::vector<Word> reached_;
  std::vector<Index> touched_;
  std::vector<Word> key_;
  Dfa dfa_;
};

}  // namespace

Dfa determinize(const BuiltNfa& nfa, Count most_states, Count most_bytes, AtLimit at_limit) {
  return Subsets(nfa, most_states, most_bytes).build(at_limit);
}

}  // namespace headrace::match
