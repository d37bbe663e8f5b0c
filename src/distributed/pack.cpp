#include "distributed/pack.hpp"

#include "runtime/stream.hpp"

namespace headrace {
namespace {

// An item of one word spares each a division.
template <class Word, bool IsOneWord>
struct PackWords {
  static constexpr int sums = 0;
  const Word* source;
  const Index* places;
  Count words_per_item;
  Word* to;

  HEADRACE_HD bool begin() const { return true; }
  HEADRACE_HD void operator()(Count word, double* /*sums*/) const {
    const Count item = IsOneWord ? word : word / words_per_item;
    const Count from = IsOneWord ? places[item] : word + (places[item] - item) * words_per_item;
#ifdef __CUDA_ARCH__
    to[word] = source[from];
#else
    // The items are of any type.
    std::memcpy(to + word, source + from, sizeof(Word));
#endif
  }
};

template <class Word>
struct CopyWords {
  const Word* source;
  Word* to;

  HEADRACE_HD void operator()(Count word) const { to[word] = source[word]; }
};

template <class Word>
void pack_words(Device& device, const Word* source, const Index* places, Count count, Count words, Word* to) {
  if (places == nullptr) {
    // A GPU's own copy would make the host wait where `to` is pinned.
    if (device.is_gpu()) return for_each(device, count * words, CopyWords<Word>{source, to});
    device.copy(to, source, count * words * sizeof(Word));
  } else if (words == 1) {
    stream(device, count, PackWords<Word, true>{source, places, words, to});
  } else {
    stream(device, count * words, PackWords<Word, false>{source, places, words, to});
  }
}

}  // namespace

void pack(Device& device, const void* source, const Index* places, Count count, std::size_t item_bytes,
          void* to) {
  if (count == 0) return;
  const auto pack_as = [&]<class Word>(Word /*unit*/) {
    pack_words(device, static_cast<const Word*>(source), places, count, item_bytes / sizeof(Word),
               static_cast<Word*>(to));
  };
  if (item_bytes % 8 == 0) return pack_as(std::uint64_t{});
  if (item_bytes % 4 == 0) return pack_as(std::uint32_t{});
  pack_as(std::uint8_t{});
}

}  // namespace headrace
