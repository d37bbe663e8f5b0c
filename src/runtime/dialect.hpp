// The little that a kernel's text needs in order to be C++, CUDA and OpenCL C at once, so that a CPU and PoCL
// test the code that a GPU runs. Such text is C: no references, templates or overloads. CMake's
// headrace_opencl_source embeds it, after this file and without the lines that include others.
#pragma once

#ifdef __OPENCL_VERSION__

#define HEADRACE_FUNCTION
#define HEADRACE_GLOBAL __global
#define HEADRACE_SHARED __local
#define HEADRACE_UNROLL _Pragma("unroll")
#define HEADRACE_KEEP_ROLLED _Pragma("unroll 1")
#define HEADRACE_PREFETCH(address)

typedef uint Word;
typedef uint4 Quad;

float float_of_bits(Word bits) { return as_float(bits); }
Word bits_of_float(float value) { return as_uint(value); }

#else

#include <cstdint>
#include <cstring>

#include "runtime/portable.hpp"

#define HEADRACE_GLOBAL
#define HEADRACE_SHARED
#define HEADRACE_FUNCTION HEADRACE_HD inline
#ifdef __CUDA_ARCH__
#define HEADRACE_UNROLL _Pragma("unroll")
#define HEADRACE_KEEP_ROLLED _Pragma("unroll 1")
// A GPU's thread runs on until it needs what it loads, so an early load is its prefetch.
#define HEADRACE_PREFETCH(address)
#else
#define HEADRACE_UNROLL
#define HEADRACE_KEEP_ROLLED
#define HEADRACE_PREFETCH(address) __builtin_prefetch(address)
#endif

namespace headrace {

using Word = std::uint32_t;

// The widest load of a GPU's thread.
struct alignas(16) Quad {
  Word x, y, z, w;
};

HEADRACE_FUNCTION float float_of_bits(Word bits) {
  float value = 0;
  std::memcpy(&value, &bits, sizeof value);
  return value;
}

}  // namespace headrace

#endif
