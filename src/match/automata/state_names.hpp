// Numbers the states of an automaton under construction, each of which is a short string of words.
#pragma once

#include <algorithm>
#include <span>
#include <vector>

#include "match/program.hpp"

namespace headrace::match {

class StateNames {
 public:
  Index size() const { return static_cast<Index>(starts_.size()) - 1; }
  Count bytes() const {
    return sizeof(Word) * (keys_.size() + starts_.size()) + sizeof(Index) * slots_.size();
  }
  // Valid until the next `name`.
  std::span<const Word> key(Index state) const {
    return {keys_.data() + starts_[state], keys_.data() + starts_[state + 1]};
  }

  // A new key gets the next number, or -1 unless `may_add`.
  Index name(std::span<const Word> wanted, bool may_add = true) {
    Index& slot = slot_of(wanted);
    if (slot >= 0 || !may_add) return slot;
    const Index state = slot = size();
    keys_.insert(keys_.end(), wanted.begin(), wanted.end());
    starts_.push_back(keys_.size());
    if (2 * size() > std::ssize(slots_)) {
      slots_.assign(4 * slots_.size(), -1);
      for (Index known = 0; known < size(); ++known) slot_of(key(known)) = known;
    }
    return state;
  }

 private:
  Index& slot_of(std::span<const Word> wanted) {
    Word hash = 0;
    for (const Word word : wanted) hash = (hash ^ hash >> 32 ^ word) * 0x9e3779b97f4a7c15ULL;
    for (hash = scramble(hash);; ++hash) {
      Index& slot = slots_[hash & (slots_.size() - 1)];
      if (slot < 0 || std::ranges::equal(key(slot), wanted)) return slot;
    }
  }

  std::vector<Word> keys_;
  std::vector<std::size_t> starts_ = {0};
  std::vector<Index> slots_ = std::vector<Index>(256, -1);
};

}  // namespace headrace::match
