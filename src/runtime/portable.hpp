// What code needs in order to compile for both the host and a GPU.
#pragma once

#include <atomic>
#include <bit>
#include <cstdint>
#include <cstring>

#ifdef __CUDACC__
#define HEADRACE_HD __host__ __device__
#else
#define HEADRACE_HD
#endif

namespace headrace {

// Calls into CUDA code stand behind `if constexpr (with_cuda)`, so that a build without it links.
inline constexpr bool with_cuda = HEADRACE_WITH_CUDA;

// For a loop that is fastest in one form on a GPU, and in another on a CPU.
HEADRACE_HD constexpr bool is_gpu_code() {
#ifdef __CUDA_ARCH__
  return true;
#else
  return false;
#endif
}

// A row or a column.
using Index = std::int32_t;
// A count of anything, or a position among the non-zeros.
using Count = std::int64_t;

HEADRACE_HD constexpr Count divide_up(Count count, Count divisor) { return (count + divisor - 1) / divisor; }
HEADRACE_HD constexpr Count round_up(Count count, Count step) { return divide_up(count, step) * step; }

// By value, unlike std::min, so that device code may pass them constants.
template <class T>
HEADRACE_HD constexpr T smaller(T a, T b) {
  return b < a ? b : a;
}
template <class T>
HEADRACE_HD constexpr T larger(T a, T b) {
  return a < b ? b : a;
}

HEADRACE_HD inline std::uint64_t bits_of(double value) {
  std::uint64_t bits = 0;
  std::memcpy(&bits, &value, sizeof bits);
  return bits;
}

HEADRACE_HD inline std::uint32_t bits_of_float(float value) {
  std::uint32_t bits = 0;
  std::memcpy(&bits, &value, sizeof bits);
  return bits;
}

// Of bits that are not all zero.
HEADRACE_HD inline int lowest_bit(std::uint64_t bits) {
#ifdef __CUDA_ARCH__
  return __ffsll(static_cast<long long>(bits)) - 1;
#else
  return std::countr_zero(bits);
#endif
}

HEADRACE_HD inline int count_bits(unsigned bits) {
#ifdef __CUDA_ARCH__
  return __popc(bits);
#else
  // For the oldest x86-64, std::popcount is a call.
  bits -= bits >> 1 & 0x55555555;
  bits = (bits & 0x33333333) + (bits >> 2 & 0x33333333);
  bits = (bits + (bits >> 4)) & 0x0f0f0f0f;
  bits += bits >> 8;
  return static_cast<int>((bits + (bits >> 16)) & 0x3f);
#endif
}

// A bijection after which every output bit depends on every input bit (SplitMix64's constants).
HEADRACE_HD constexpr std::uint64_t scramble(std::uint64_t bits) {
  bits += 0x9e3779b97f4a7c15ULL;
  bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9ULL;
  bits = (bits ^ (bits >> 27)) * 0x94d049bb133111ebULL;
  return bits ^ (bits >> 31);
}

// The first position in [first, last) at which `is_past` holds, or `last`. It must hold from there on.
template <class Predicate>
HEADRACE_HD Count first_where(Count first, Count last, Predicate is_past) {
  while (first < last) {
    const Count middle = first + (last - first) / 2;
    if (is_past(middle)) {
      last = middle;
    } else {
      first = middle + 1;
    }
  }
  return first;
}

// Relaxed atomics, for the bodies of parallel loops.

template <class T>
HEADRACE_HD T atomic_read(T& place) {
#ifdef __CUDA_ARCH__
  return *static_cast<volatile T*>(&place);
#else
  return std::atomic_ref<T>(place).load(std::memory_order_relaxed);
#endif
}

template <class T>
HEADRACE_HD void atomic_write(T& place, T value) {
#ifdef __CUDA_ARCH__
  *static_cast<volatile T*>(&place) = value;
#else
  std::atomic_ref<T>(place).store(value, std::memory_order_relaxed);
#endif
}

// Stores `desired` if `place` holds `expected`. Returns what it held.
HEADRACE_HD inline unsigned atomic_replace(unsigned& place, unsigned expected, unsigned desired) {
#ifdef __CUDA_ARCH__
  return atomicCAS(&place, expected, desired);
#else
  std::atomic_ref<unsigned>(place).compare_exchange_strong(expected, desired, std::memory_order_relaxed);
  return expected;
#endif
}

// Returns what it held.
HEADRACE_HD inline int atomic_exchange(int& place, int value) {
#ifdef __CUDA_ARCH__
  return atomicExch(&place, value);
#else
  return std::atomic_ref<int>(place).exchange(value, std::memory_order_relaxed);
#endif
}

// Returns what it held.
HEADRACE_HD inline int atomic_add(int& place, int value) {
#ifdef __CUDA_ARCH__
  return atomicAdd(&place, value);
#else
  return std::atomic_ref<int>(place).fetch_add(value, std::memory_order_relaxed);
#endif
}

HEADRACE_HD inline void atomic_lower(std::uint64_t& place, std::uint64_t value) {
  std::uint64_t seen = atomic_read(place);
#ifdef __CUDA_ARCH__
  if (value < seen) atomicMin(reinterpret_cast<unsigned long long*>(&place), value);
#else
  const std::atomic_ref<std::uint64_t> shared(place);
  while (value < seen && !shared.compare_exchange_weak(seen, value, std::memory_order_relaxed)) {
  }
#endif
}

}  // namespace headrace
