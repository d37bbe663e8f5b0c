// Hopcroft's algorithm: blocks of states that look alike are split by the block that a column leads to, and
// only the smaller half of a split need serve to split others.
#include <algorithm>
#include <numeric>

#include "match/automata/dfa.hpp"

namespace headrace::match {
namespace {

class Partition {
 public:
  explicit Partition(int states)
      : states_(states), places_(states), block_of_(states), blocks_{{0, 0, states}} {
    std::iota(states_.begin(), states_.end(), 0);
    places_ = states_;
  }

  int size() const { return static_cast<int>(blocks_.size()); }
  int block_of(int state) const { return block_of_[state]; }
  std::span<const int> members(int block) const {
    return {states_.data() + blocks_[block].first, states_.data() + blocks_[block].last};
  }

  // At most once for a state between splits.
  void mark(int state) {
    Block& block = blocks_[block_of_[state]];
    if (block.unmarked == block.first) marked_blocks_.push_back(block_of_[state]);
    const int other = states_[block.unmarked++];
    std::swap(states_[places_[state]], states_[places_[other]]);
    std::swap(places_[state], places_[other]);
  }

  // Parts the marked states from the rest of their blocks. The smaller half is the new block.
  void split() {
    for (const int index : marked_blocks_) {
      const auto [first, middle, last] = blocks_[index];
      Block kept = {first, first, middle};
      Block parted = {middle, middle, last};
      if (middle - first < last - middle) std::swap(kept, parted);
      blocks_[index] = kept;
      if (middle == last) continue;
      for (int place = parted.first; place < parted.last; ++place) block_of_[states_[place]] = size();
      blocks_.push_back(parted);
    }
    marked_blocks_.clear();
  }

 private:
  // Places in `states_`. The marked states come first.
  struct Block {
    int first;
    int unmarked;
    int last;
  };

  std::vector<int> states_;
  std::vector<int> places_;
  std::vector<int> block_of_;
  std::vector<Block> blocks_;
  std::vector<int> marked_blocks_;
};

// Those that are `set_apart` merge only with each other.
Partition equivalent_states(const Dfa& dfa, std::span<const int> set_apart) {
  const int states = dfa.states();
  const int columns = dfa.columns();
  // For each target and column, a linked list of the entries that lead there.
  std::vector<int> first_entry(dfa.next.size(), -1);
  std::vector<int> next_source(dfa.next.size());
  for (int state = 0; state < states; ++state) {
    for (int column = 0; column < columns; ++column) {
      int& first = first_entry[dfa.next[state * columns + column] * columns + column];
      next_source[state * columns + column] = first;
      first = state;
    }
  }

  Partition partition(states);
  partition.mark(matched_state);
  partition.split();
  for (const int state : set_apart) partition.mark(state);
  partition.split();
  std::vector<int> targets;
  for (int block = 1; block < partition.size() && partition.size() < states; ++block) {
    targets.assign(partition.members(block).begin(), partition.members(block).end());
    for (int column = 0; column < columns; ++column) {
      for (const int target : targets) {
        for (int state = first_entry[target * columns + column]; state >= 0;
             state = next_source[state * columns + column])
          partition.mark(state);
      }
      partition.split();
    }
  }
  return partition;
}

}  // namespace

Dfa minimize(const Dfa& dfa) {
  Partition partition = equivalent_states(dfa, {});
  const int last_idle = std::ranges::max(dfa.idle);
  std::vector<int> live_idle;
  bool hides_a_match = false;
  for (int state = matched_state + 1; state <= last_idle; ++state) {
    if (partition.block_of(state) == partition.block_of(dead_state)) continue;
    live_idle.push_back(state);
    hides_a_match |= std::ranges::max(partition.members(partition.block_of(state))) > last_idle;
  }
  if (hides_a_match) partition = equivalent_states(dfa, live_idle);

  // In their old order, which keeps the two fixed states first and the shallow ones together.
  std::vector<int> name_of_block(partition.size(), -1);
  std::vector<int> kept;
  for (int state = 0; state < dfa.states(); ++state) {
    int& name = name_of_block[partition.block_of(state)];
    if (name >= 0) continue;
    name = static_cast<int>(kept.size());
    kept.push_back(state);
  }
  const auto renamed = [&](int state) {
    return static_cast<std::uint16_t>(name_of_block[partition.block_of(state)]);
  };

  Dfa small = {.classes = dfa.classes, .start = renamed(dfa.start), .is_cut = dfa.is_cut};
  std::ranges::transform(dfa.idle, small.idle.begin(), renamed);
  small.next.resize(kept.size() * dfa.columns());
  auto entry = small.next.begin();
  for (const int state : kept) {
    const auto row = dfa.next.begin() + state * dfa.columns();
    entry = std::transform(row, row + dfa.columns(), entry, renamed);
  }
  return small;
}

}  // namespace headrace::match
