// What one thread of each measuring kernel does, as C++, CUDA and OpenCL C (runtime/dialect.hpp).
//
// All work on one array whose words are hashes of their places. So no memory system can compress it, and the
// host can tell what any thread should have found without a copy of it.
#pragma once

#include "runtime/dialect.hpp"

#ifdef __OPENCL_VERSION__
typedef struct Job Job;
#else
namespace headrace::probe {
#endif

enum {
  // Loads of a stream that a thread has in flight.
  batch = 4,
  // Chains of lookups that a prefetching thread follows by turns.
  chains = 8,
  // The most threads whose results are kept. One more slot follows theirs.
  witnesses = 64
};

struct Job {
  Word seed;
  // For each thread: the quads of a stream, in whole batches, or the lookups.
  Word steps;
  // In quads: where a stream starts, and where a copy goes.
  Word first;
  Word target;
  // 2^lane_bits neighbouring threads interleave their data, so that a wavefront's accesses are contiguous.
  Word lane_bits;
  // Of a table or a working set; a power of two.
  Word words;
  // Threads that follow the same chain.
  Word sharers;
  Word multiply_adds;
  // Threads from one witness to the next.
  Word spacing;
  // The compiler must not know it.
  float one;
};

// A bijection that mixes all bits (the constants of Wellons's lowbias32).
HEADRACE_FUNCTION Word word_at(Word place) {
  place = (place ^ place >> 16) * 0x7feb352dU;
  place = (place ^ place >> 15) * 0x846ca68bU;
  return place ^ place >> 16;
}

HEADRACE_FUNCTION Word origin_of(Job job, Word thread) { return word_at(job.seed ^ word_at(thread)); }

// Where a thread's `count` items start. They lie 2^lane_bits apart.
HEADRACE_FUNCTION Word first_item(Job job, Word thread, Word count) {
  const Word lane = thread & ((1U << job.lane_bits) - 1);
  return (thread - lane) * count + lane;
}

// If all threads wrote, that would be traffic. The second test keeps the others' work from being dropped.
HEADRACE_FUNCTION void deliver(Job job, Word thread, Word value, HEADRACE_GLOBAL Word* results) {
  if (thread % job.spacing == 0) {
    results[thread / job.spacing] = value + job.seed;
  } else if (value == job.seed) {
    results[witnesses] = value;
  }
}

HEADRACE_FUNCTION void write_stream(Job job, Word thread, HEADRACE_GLOBAL Quad* array) {
  const Word first = job.first + first_item(job, thread, job.steps);
  for (Word step = 0; step < job.steps; ++step) {
    const Word place = first + (step << job.lane_bits);
    Quad quad;
    quad.x = word_at(job.seed + 4 * place);
    quad.y = word_at(job.seed + 4 * place + 1);
    quad.z = word_at(job.seed + 4 * place + 2);
    quad.w = word_at(job.seed + 4 * place + 3);
    array[place] = quad;
  }
}

HEADRACE_FUNCTION void load_batch(Job job, HEADRACE_GLOBAL const Quad* from, Word step, Quad* quads) {
  HEADRACE_UNROLL
  for (Word i = 0; i < batch; ++i) quads[i] = from[(step + i) << job.lane_bits];
}

HEADRACE_FUNCTION Word read_stream(Job job, Word thread, HEADRACE_GLOBAL const Quad* array) {
  array += job.first + first_item(job, thread, job.steps);
  Word sum = 0;
  HEADRACE_KEEP_ROLLED
  for (Word step = 0; step < job.steps; step += batch) {
    Quad quads[batch];
    load_batch(job, array, step, quads);
    HEADRACE_UNROLL
    for (Word i = 0; i < batch; ++i) sum += quads[i].x + quads[i].y + quads[i].z + quads[i].w;
  }
  return sum;
}

HEADRACE_FUNCTION void copy_stream(Job job, Word thread, HEADRACE_GLOBAL const Quad* from,
                                   HEADRACE_GLOBAL Quad* to) {
  from += job.first + first_item(job, thread, job.steps);
  to += job.target + first_item(job, thread, job.steps);
  HEADRACE_KEEP_ROLLED
  for (Word step = 0; step < job.steps; step += batch) {
    Quad quads[batch];
    load_batch(job, from, step, quads);
    HEADRACE_UNROLL
    for (Word i = 0; i < batch; ++i) to[(step + i) << job.lane_bits] = quads[i];
  }
}

// A float from 2^23 up, whose bits go up by one with each 1 that is added, fused or not.
HEADRACE_FUNCTION float counter_of(Word word) { return float_of_bits((word & 0x3fffffU) | 0x4b000000U); }

HEADRACE_FUNCTION Word compute_stream(Job job, Word thread, HEADRACE_GLOBAL const Quad* array) {
  array += job.first + first_item(job, thread, job.steps);
  Word sum = 0;
  HEADRACE_KEEP_ROLLED
  for (Word step = 0; step < job.steps; step += batch) {
    Quad quads[batch];
    load_batch(job, array, step, quads);
    float values[4 * batch];
    HEADRACE_UNROLL
    for (Word i = 0; i < batch; ++i) {
      values[4 * i] = counter_of(quads[i].x);
      values[4 * i + 1] = counter_of(quads[i].y);
      values[4 * i + 2] = counter_of(quads[i].z);
      values[4 * i + 3] = counter_of(quads[i].w);
    }
    for (Word round = 0; round < job.multiply_adds; ++round) {
      HEADRACE_UNROLL
      for (Word i = 0; i < 4 * batch; ++i) values[i] = values[i] * job.one + job.one;
    }
    HEADRACE_UNROLL
    for (Word i = 0; i < 4 * batch; ++i) sum += bits_of_float(values[i]);
  }
  return sum;
}

// The body of a function in which each lookup says where the next one goes. `fetch` reads the word at
// `place`. Without the salt, which each chain advances at its own pace, all would soon fall into a few short
// cycles.
#define HEADRACE_CHASE(job, thread, fetch)                         \
  const Word pace = origin_of(job, (thread) / (job).sharers) | 1U; \
  Word salt = word_at(pace);                                       \
  Word found = 0;                                                  \
  Word sum = 0;                                                    \
  for (Word step = 0; step < (job).steps; ++step) {                \
    const Word place = (found + salt) & ((job).words - 1);         \
    found = (fetch);                                               \
    sum += found;                                                  \
    salt += pace;                                                  \
  }                                                                \
  return sum

HEADRACE_FUNCTION Word chase(Job job, Word thread, HEADRACE_GLOBAL const Word* table) {
  HEADRACE_CHASE(job, thread, table[place]);
}

HEADRACE_FUNCTION Word chase_ahead(Job job, Word thread, HEADRACE_GLOBAL const Word* table) {
  const Word pace = origin_of(job, thread) | 1U;
  Word salt = word_at(pace);
  Word places[chains];
  HEADRACE_UNROLL
  for (Word chain = 0; chain < chains; ++chain) places[chain] = word_at(salt + chain) & (job.words - 1);
  Word sum = 0;
  HEADRACE_KEEP_ROLLED
  for (Word step = 0; step < job.steps; ++step) {
    salt += pace;
    HEADRACE_UNROLL
    for (Word chain = 0; chain < chains; ++chain) {
      const Word found = table[places[chain]];
      sum += found;
      places[chain] = (found + salt + chain) & (job.words - 1);
      HEADRACE_PREFETCH(table + places[chain]);
    }
  }
  return sum;
}

// The body of a function that fills a thread's working set, and then updates it at dependent random places. A
// macro, since OpenCL has a pointer type for each kind of memory.
#define HEADRACE_CHURN(job, thread, set, lane_bits)                                    \
  Word state = origin_of(job, thread);                                                 \
  for (Word i = 0; i < (job).words; ++i) (set)[i << (lane_bits)] = word_at(state + i); \
  for (Word step = 0; step < (job).steps; ++step) {                                    \
    const Word place = (state >> 16 & ((job).words - 1)) << (lane_bits);               \
    const Word found = (set)[place];                                                   \
    (set)[place] = found + state;                                                      \
    state = state * 747796405U + found;                                                \
  }                                                                                    \
  return state

HEADRACE_FUNCTION Word churn_private(Job job, Word thread, Word* set) { HEADRACE_CHURN(job, thread, set, 0); }

// A block has 2^lane_bits threads.
HEADRACE_FUNCTION Word churn_shared(Job job, Word thread, HEADRACE_SHARED Word* sets) {
  sets += thread & ((1U << job.lane_bits) - 1);
  HEADRACE_CHURN(job, thread, sets, job.lane_bits);
}

HEADRACE_FUNCTION Word churn_global(Job job, Word thread, HEADRACE_GLOBAL Word* sets) {
  sets += first_item(job, thread, job.words);
  HEADRACE_CHURN(job, thread, sets, job.lane_bits);
}

#ifndef __OPENCL_VERSION__
}  // namespace headrace::probe
#endif
