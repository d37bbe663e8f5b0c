#include "base/thread_governor.hpp"

#include <algorithm>

namespace headrace {

void ThreadGovernor::retry(double now) {
  if (now < retry_time_) return;
  limit_ *= 2;
  credit_ = first_credit;
  retry_time_ = now + first_pause;
  is_fresh_cut_ = false;
}

void ThreadGovernor::add(double gain) {
  credit_ = std::min(credit_ + gain, most_credit);
  if (credit_ == most_credit) is_fresh_cut_ = false;
}

void ThreadGovernor::note_short(double elapsed) { add(elapsed / 4); }

void ThreadGovernor::note(const LoopTimes& loop, double now) {
  const int half = (loop.threads + 1) / 2;
  const double with_half = std::max(loop.all_busy / half, loop.longest_busy);
  add(with_half - loop.elapsed);
  if (credit_ >= 0) return;
  // Each cut costs a stall to learn from, so the second in a row goes all the way.
  limit_ = is_fresh_cut_ ? 1 : std::max(loop.threads / 2, 1);
  is_fresh_cut_ = true;
  // Long after the last cut, the load is a new one.
  if (now > retry_time_ + longest_pause) pause_ = first_pause;
  retry_time_ = now + pause_;
  pause_ = std::min(2 * pause_, longest_pause);
  credit_ = first_credit;
}

}  // namespace headrace
