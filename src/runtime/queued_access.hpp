// Accesses to a GPU's memory that a thread starts and does not wait for. The CPU makes them at once.
#pragma once

#include "runtime/complex.hpp"

namespace headrace {

// For a place that no other thread adds to before the next barrier.
template <class Scalar>
HEADRACE_HD void queue_addition(Scalar& place, Scalar value) {
  if constexpr (is_complex_scalar<Scalar>) {
    queue_addition(place.real, value.real);
    queue_addition(place.imaginary, value.imaginary);
  } else {
#ifdef __CUDA_ARCH__
    __builtin_assume(__isGlobal(&place));
    atomicAdd(&place, value);
#else
    place += value;
#endif
  }
}

// Of 8 or 16 aligned bytes into a block's own memory, or of as many zeros.
template <int Bytes>
HEADRACE_HD void queue_copy(void* to, const void* from, bool is_zero) {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 800
  const auto place = static_cast<unsigned>(__cvta_generic_to_shared(to));
  if constexpr (Bytes == 16) {
    asm volatile("cp.async.cg.shared.global [%0], [%1], 16, %2;" ::"r"(place), "l"(from),
                 "r"(is_zero ? 0 : 16));
  } else {
    asm volatile("cp.async.ca.shared.global [%0], [%1], 8, %2;" ::"r"(place), "l"(from),
                 "r"(is_zero ? 0 : 8));
  }
#else
  struct alignas(Bytes) Piece {
    unsigned words[Bytes / sizeof(unsigned)];
  };
  Piece piece = {};
  if (!is_zero) std::memcpy(&piece, static_cast<const Piece*>(from), Bytes);
  std::memcpy(static_cast<Piece*>(to), &piece, Bytes);
#endif
}

// Makes a group of this thread's copies since the last.
HEADRACE_HD inline void end_copy_group() {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 800
  asm volatile("cp.async.commit_group;" ::: "memory");
#endif
}

// For all but the latest groups.
template <int Latest>
HEADRACE_HD void wait_for_copy_groups() {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 800
  asm volatile("cp.async.wait_group %0;" ::"n"(Latest) : "memory");
#endif
}

}  // namespace headrace
