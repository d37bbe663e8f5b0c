// Operations on the bits of a Word, for either device.
#pragma once

#include <atomic>
#include <bit>

#include "match/program.hpp"

namespace headrace::match {

HEADRACE_HD inline int count_ones(Word bits) {
#ifdef __CUDA_ARCH__
  return __popcll(bits);
#else
  return std::popcount(bits);
#endif
}

// `bits` is not 0.
HEADRACE_HD inline int lowest_one(Word bits) {
#ifdef __CUDA_ARCH__
  return __ffsll(static_cast<long long>(bits)) - 1;
#else
  return std::countr_zero(bits);
#endif
}

HEADRACE_HD inline Word turned_left(Word bits, unsigned turn) {
  return bits << turn | bits >> (-turn % word_bits);
}

HEADRACE_HD inline void atomic_set(Word& place, Word bits) {
#ifdef __CUDA_ARCH__
  atomicOr(reinterpret_cast<unsigned long long*>(&place), bits);
#else
  std::atomic_ref<Word>(place).fetch_or(bits, std::memory_order_relaxed);
#endif
}

}  // namespace headrace::match
