#include "distributed/pack.hpp"

#include "runtime/parallel.hpp"

namespace headrace {
namespace {

template <class Word>
struct PackWords {
  const Word* source;
  const Index* places;
  Count words_per_item;
  Word* to;

  HEADRACE_HD void operator()(Count word) const {
    const Count item = words_per_item == 1 ? word : word / words_per_item;
    const Count from = places != nullptr ? word + (places[item] - item) * words_per_item : word;
#ifdef __CUDA_ARCH__
    to[word] = source[from];
#else
    // The items are of any type.
    std::memcpy(to + word, source + from, sizeof(Word));
#endif
  }
};

}  // namespace

void pack(Device& device, const void* source, const Index* places, Count count, std::size_t item_bytes,
          void* to) {
  const auto pack_as = [&]<class Word>(Word /*unit*/) {
    const auto words = static_cast<Count>(item_bytes / sizeof(Word));
    for_each(device, count * words,
             PackWords<Word>{static_cast<const Word*>(source), places, words, static_cast<Word*>(to)});
  };
  if (item_bytes % 8 == 0) return pack_as(std::uint64_t{});
  if (item_bytes % 4 == 0) return pack_as(std::uint32_t{});
  pack_as(std::uint8_t{});
}

}  // namespace headrace
