#include "match/stages/pair_set.hpp"

#include "runtime/parallel.hpp"

namespace headrace::match {
namespace {

void count_pairs(Device& device, const PairSet& set, Count* counts) {
  const Word* words = set.bits().words;
  for_each(device, set.tiles(), [=] HEADRACE_HD(Count tile) {
    int count = 0;
    for (Count i = 0; i < PairSet::tile_words; ++i)
      count += count_ones(words[tile * PairSet::tile_words + i]);
    counts[tile] = count;
  });
}

}  // namespace

PairList::PairList(Device& device, const PairSet& set) : pairs_before_(device, set.tiles() + 1) {
  count_pairs(device, set, pairs_before_.data());
  pairs_ = {set.bits(), pairs_before_.data(), set.tiles(), lengths_to_offsets(device, pairs_before_)};
}

}  // namespace headrace::match
