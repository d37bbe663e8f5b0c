#include "match/scan/filter_pass.hpp"

#include <cstring>
#include <utility>

#include "runtime/cpu/vectorized.hpp"

namespace headrace::match {
namespace {

// Gathers would be slower than these loads, so the compiler must not find them.
template <unsigned Lanes, unsigned Length>
[[gnu::noinline]] void walk_lanes(const std::uint32_t* table, const std::uint8_t* classes, std::size_t start,
                                  const std::uint8_t* __restrict text, std::uint32_t* __restrict states) {
  std::size_t now[Lanes];
  std::ranges::fill(now, start);
  for (const std::uint8_t* end = text + Length; text != end; ++text, ++states) {
#pragma GCC unroll 8
    for (std::size_t lane = 0; lane < Lanes; ++lane)
      states[lane * Length] = now[lane] = table[now[lane] + classes[text[lane * Length]]];
  }
}

HEADRACE_VECTORIZED void mark_from(const std::uint32_t* states, std::uint32_t first, Word* marks,
                                   unsigned words) {
  for (unsigned word = 0; word < words; ++word, states += word_bits) {
    std::uint8_t flags[word_bits];
#pragma omp simd
    for (int i = 0; i < word_bits; ++i) flags[i] = states[i] >= first ? 1 : 0;
    Word bits = 0;
    for (int i = 0; i < word_bits; i += 8) {
      Word eight = 0;
      std::memcpy(&eight, flags + i, sizeof eight);
      // Brings each byte's lowest bit into the highest byte.
      bits |= (eight * 0x0102040810204080 >> 56) << i;
    }
    marks[word] = bits;
  }
}

}  // namespace

void FilterPass::fill(const std::uint8_t* from) {
  piece_ = {from, from + std::min<Count>(block_end_ - from, piece_bytes)};
  std::array<std::uint8_t, piece_bytes> padded;
  if (piece_.size() < piece_bytes) {
    std::fill(std::copy(piece_.begin, piece_.end, padded.begin()), padded.end(), 0);
    from = padded.data();
  }
  walk_lanes<lanes, lane_bytes>(table_, classes_, filter_.start, from, states_.data());
  if (filter_.reach > 0) {
    // A literal may lie across two lanes.
    for (unsigned seam = lane_bytes; seam < piece_bytes; seam += lane_bytes) {
      for (unsigned place = seam; place < piece_bytes; ++place) {
        const std::uint32_t state = table_[states_[place - 1] + classes_[from[place]]];
        if (std::exchange(states_[place], state) == state) break;
      }
    }
    mark_from(states_.data(), filter_.first_with_trigger, triggers_.data(), piece_bytes / word_bits);
  }
  mark_from(states_.data(), filter_.first_with_finding, findings_.data(), piece_bytes / word_bits);
}

}  // namespace headrace::match
