// Sets of (rule, record) pairs, as a row of bits for each rule. Their size does not depend on how many pairs
// there are, and listing them puts a rule's pairs together, so that the threads of a warp share a table.
#pragma once

#include "match/walk/words.hpp"
#include "runtime/buffer.hpp"

namespace headrace::match {

struct Pair {
  Index rule;
  Index record;
};

struct PairBits {
  Word* words;
  Count row_words;

  HEADRACE_HD void add(Pair pair) const { atomic_set(word_of(pair), bit_of(pair)); }
  HEADRACE_HD bool has(Pair pair) const { return (word_of(pair) & bit_of(pair)) != 0; }

 private:
  HEADRACE_HD Word& word_of(Pair pair) const {
    return words[pair.rule * row_words + pair.record / word_bits];
  }
  HEADRACE_HD static Word bit_of(Pair pair) { return Word{1} << pair.record % word_bits; }
};

class PairSet {
 public:
  static constexpr Count tile_words = 4;

  // It starts empty.
  PairSet(Device& device, Count rules, Count records)
      : row_words_(divide_up(records, word_bits)),
        words_(Buffer<Word>::zeros(device, round_up(rules * row_words_, tile_words))) {}

  PairBits bits() const { return {words_.data(), row_words_}; }
  Count tiles() const { return words_.size() / tile_words; }

 private:
  Count row_words_;
  Buffer<Word> words_;
};

struct ListedPairs {
  PairBits bits;
  const Count* pairs_before;
  Count tiles;
  Count count;

  HEADRACE_HD Pair operator[](Count i) const {
    const Count tile = first_where(0, tiles, [&](Count t) { return pairs_before[t + 1] > i; });
    Count place = tile * PairSet::tile_words;
    Count skipped = i - pairs_before[tile];
    while (skipped >= count_ones(bits.words[place])) skipped -= count_ones(bits.words[place++]);
    Word word = bits.words[place];
    for (; skipped > 0; --skipped) word &= word - 1;
    return {static_cast<Index>(place / bits.row_words),
            static_cast<Index>(place % bits.row_words * word_bits + lowest_one(word))};
  }
};

// The set must not change while its list is in use.
class PairList {
 public:
  PairList(Device& device, const PairSet& set);
  const ListedPairs& pairs() const { return pairs_; }

 private:
  Buffer<Count> pairs_before_;
  ListedPairs pairs_;
};

}  // namespace headrace::match
