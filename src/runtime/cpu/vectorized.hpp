// Code that uses the widest vector instructions of the CPU that runs it.
#pragma once

#include "runtime/portable.hpp"

// Compiles a function, and all that it calls, once for each vector width. The loader picks one for this CPU.
// It picks before a sanitizer has started, so instrumented code would crash there.
#if defined(__x86_64__) && defined(__GNUC__) && !defined(__clang__) && !defined(__SANITIZE_ADDRESS__) && \
    !defined(__SANITIZE_THREAD__)
#define HEADRACE_VECTORIZED \
  [[gnu::flatten, gnu::target_clones("arch=x86-64-v4", "arch=x86-64-v3", "default")]]
#else
#define HEADRACE_VECTORIZED
#endif

namespace headrace::cpu {

// One sum for each lane of two vectors, since the compiler may not reorder a single one.
inline double dot_product(const double* a, const double* b, Count count) {
  constexpr int lanes = 16;
  double sums[lanes] = {};
  Count i = 0;
  for (; i + lanes <= count; i += lanes) {
#pragma omp simd
    for (int lane = 0; lane < lanes; ++lane) sums[lane] += a[i + lane] * b[i + lane];
  }
  for (; i < count; ++i) sums[0] += a[i] * b[i];
  for (int half = lanes / 2; half > 0; half /= 2) {
    for (int lane = 0; lane < half; ++lane) sums[lane] += sums[lane + half];
  }
  return sums[0];
}

}  // namespace headrace::cpu
