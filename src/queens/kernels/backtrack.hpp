// Counts placements by backtracking, with a word of bits for the columns and one for each kind of diagonal.
//
// A task is a Quad: the columns that the search has taken (x), the squares of its next row that those queens
// attack from either side (y and z), and the place of that row in the table of rows (w).
#pragma once

#include "queens/kernels/common.hpp"

#ifdef __OPENCL_VERSION__
typedef struct Row Row;
#define HEADRACE_TWO_WORDS __attribute__((aligned(8)))
#else
#define HEADRACE_TWO_WORDS alignas(8)
namespace headrace::queens {
#endif

enum {
  // The most rows that a task may have left.
  task_rows = 11,
  stack_levels = task_rows - 1,
  // A thread's shared memory holds its stack and its task's rows.
  thread_words = 4 * stack_levels + 2 * task_rows,
  distance_bits = 5,
  distance_mask = (1 << distance_bits) - 1
};

// What the array of counters holds.
enum { tasks_counter, total_low, total_high, counter_words };

// The open rows of a board lie together. One more follows them, with no squares.
struct HEADRACE_TWO_WORDS Row {
  // Those that nothing given attacks or forbids.
  Word squares;
  // The distance from the open row before. Above that, in the last, what a solution counts for.
  Word step;
};

HEADRACE_FUNCTION Word free_squares(Quad task, Row row) { return row.squares & ~(task.x | task.y | task.z); }

// `next` is the row after the queen's.
HEADRACE_FUNCTION Quad with_queen(Quad task, Word queen, Row next) {
  task.x |= queen;
  task.y = (task.y | queen) << (next.step & distance_mask);
  task.z = (task.z | queen) >> (next.step & distance_mask);
  return task;
}

// A thread for each task lists its children. Those past the capacity are only counted.
HEADRACE_FUNCTION void expand_tasks(Job job, Seat seat, HEADRACE_GLOBAL const Row* rows,
                                    HEADRACE_GLOBAL const Quad* tasks, HEADRACE_GLOBAL Quad* children,
                                    HEADRACE_GLOBAL Word* counters) {
  const Word index = seat.block * seat.threads + seat.thread;
  if (index >= job.tasks) return;
  Quad task = tasks[index];
  Word squares = free_squares(task, rows[task.w]);
  const Row next = rows[++task.w];
  Word place = atomic_add(counters + tasks_counter, popcount(squares));
  for (; squares != 0 && place < job.capacity; squares &= squares - 1)
    children[place++] = with_queen(task, squares & (0 - squares), next);
}

// Threads fetch tasks until none is left. All stay in one loop, whatever their depth, so that a wavefront
// does not diverge. A level is stacked only if it has more squares to try, which then stand in its w.
HEADRACE_FUNCTION void count_tasks(Job job, Seat seat, HEADRACE_GLOBAL const Row* rows,
                                   HEADRACE_GLOBAL const Quad* tasks, HEADRACE_GLOBAL Word* counters,
                                   HEADRACE_SHARED Quad* shared) {
  HEADRACE_SHARED Quad* const bottom = shared + seat.thread;
  // Neighbours have tasks of different boards, and would each read another line of the table.
  HEADRACE_SHARED Row* const own_rows =
      (HEADRACE_SHARED Row*)(shared + stack_levels * seat.threads) + seat.thread;
  Word top = 0;
  Word first_depth = 0;
  Quad level = {0, 0, 0, 0};
  // A word holds what a task finds.
  Word found = 0;
  Wide total = 0;
  for (;;) {
    if ((level.w | top) == 0) {
      do {
        total += found;
        const Word index = atomic_add(counters + tasks_counter, 1);
        if (index >= job.tasks) break;
        level = tasks[index];
        HEADRACE_GLOBAL const Row* const row = rows + level.w;
        for (Word i = 0; i < job.rows_left; ++i) own_rows[i * seat.threads] = row[i + 1];
        first_depth = popcount(level.x);
        level.w = free_squares(level, *row);
        found = row->step >> distance_bits;
      } while (level.w == 0);
      if (level.w == 0) break;
    }
    if (level.w == 0) {
      top -= seat.threads;
      level = bottom[top];
    }
    const Row next = own_rows[(popcount(level.x) - first_depth) * seat.threads];
    const Word queen = level.w & (0 - level.w);
    level.w ^= queen;
    if (level.w != 0) {
      bottom[top] = level;
      top += seat.threads;
    }
    level = with_queen(level, queen, next);
    level.w = free_squares(level, next);
    found += next.step >> distance_bits;
  }
  // Atomics of 64 bits are optional in OpenCL.
  const Word low = (Word)total;
  const Word carry = atomic_add(counters + total_low, low) + low < low ? 1 : 0;
  atomic_add(counters + total_high, (Word)(total >> 32) + carry);
}

#ifndef __OPENCL_VERSION__
}  // namespace headrace::queens
#endif
