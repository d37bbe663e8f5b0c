// What the kernels of the queens share. They are C++, CUDA and OpenCL C at once (runtime/dialect.hpp).
#pragma once

#include "runtime/dialect.hpp"

#ifdef __OPENCL_VERSION__
typedef ulong Wide;
typedef struct Job Job;
typedef struct Seat Seat;
#define HEADRACE_BARRIER() barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE)
#else
namespace headrace::queens {

using Wide = std::uint64_t;

// OpenCL's built-in functions, for the other two. A block of the CPU is one thread, and needs no barrier.
#ifdef __CUDA_ARCH__
#define HEADRACE_BARRIER() __syncthreads()
HEADRACE_FUNCTION Word atomic_add(Word* place, Word value) { return atomicAdd(place, value); }
HEADRACE_FUNCTION Word atomic_xor(Word* place, Word bits) { return atomicXor(place, bits); }
HEADRACE_FUNCTION void atomic_max(Word* place, Word value) { atomicMax(place, value); }
#else
#define HEADRACE_BARRIER()
HEADRACE_FUNCTION Word atomic_add(Word* place, Word value) {
  return std::atomic_ref<Word>(*place).fetch_add(value, std::memory_order_relaxed);
}
HEADRACE_FUNCTION Word atomic_xor(Word* place, Word bits) {
  return std::atomic_ref<Word>(*place).fetch_xor(bits, std::memory_order_relaxed);
}
HEADRACE_FUNCTION void atomic_max(Word* place, Word value) {
  for (Word seen = atomic_read(*place); seen < value;) seen = atomic_replace(*place, seen, value);
}
#endif
HEADRACE_FUNCTION Word popcount(Word bits) { return count_bits(bits); }
HEADRACE_FUNCTION Word mul_hi(Word a, Word b) { return static_cast<Word>(Wide{a} * b >> 32); }
HEADRACE_FUNCTION Word min(Word a, Word b) { return smaller(a, b); }
#endif

// Every kernel takes one, a Seat, the four arrays and the block's shared memory.
struct Job {
  // For a count: the tasks, the rows that each has left, and the room for their children.
  Word tasks;
  Word rows_left;
  Word capacity;

  // For a search: the boards' size, and the words of one's state.
  Word size;
  Word state_words;
  // Where the forbidden diagonals lie in the input, or 0.
  Word forbidden;
  // Where the boards come full of clashes, how many there are, or 0. Two arrays as long as they follow them.
  Word sifted_boards;
  // Where many blocks share a board: how many, and what they do now.
  Word blocks_per_board;
  Word phase;
  Word round;
};

// Where a thread sits.
struct Seat {
  Word block;
  Word thread;
  Word threads;
  // Whether it is its block's only thread. As a constant, it spares a CPU the atomics.
  Word is_alone;
};

#ifndef __OPENCL_VERSION__
}  // namespace headrace::queens
#endif
