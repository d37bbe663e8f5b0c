// Decides how many threads the next parallel loop may use on a machine that has other work.
//
// A loop ends only when its last thread does. Where that thread has lost its core, a loop of microseconds
// takes a whole time slice of the scheduler. So each loop is set against what half its threads would have
// needed, and where the loops lose on balance, the count is cut. It is tried again after a pause that doubles
// each time. No result depends on the count.
#pragma once

#include "base/threads.hpp"

namespace headrace {

// In seconds.
struct LoopTimes {
  int threads;
  double elapsed;
  // From its first piece of work to its last, summed over the threads, and for the one where that is longest.
  double all_busy;
  double longest_busy;
};

// Times are in seconds on one clock.
class ThreadGovernor {
 public:
  // A loop this short has waited for no time slice.
  static constexpr double short_loop = 300e-6;

  int limit() const { return limit_; }
  // For a loop that wants more: doubles the limit once the pause is over.
  void retry(double now);
  void note(const LoopTimes& loop, double now);
  // For one within `short_loop`, whose threads need not be asked.
  void note_short(double elapsed);

 private:
  // A new thread often starts on its parent's core, which takes some of the first. An idle machine's loops
  // keep the second, to ride out a hiccup.
  static constexpr double first_credit = 5e-3;
  static constexpr double most_credit = 15e-3;
  static constexpr double first_pause = 0.04;
  static constexpr double longest_pause = 1;

  void add(double gain);

  int limit_ = max_threads;
  double credit_ = first_credit;
  double pause_ = first_pause;
  double retry_time_ = 0;
  // Whether the present limit has come from a cut, with no loop since to speak for it.
  bool is_fresh_cut_ = false;
};

}  // namespace headrace
