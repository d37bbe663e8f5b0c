// Pike's way: all of a pattern's choices move through the record together, as threads in the order of
// preference. Of two that come to one step at one place, the later can only do worse, so the time is linear
// in the record.
#pragma once

#include "match/locate/subject.hpp"

namespace headrace::match {

class Pike {
 public:
  // `best` has the slots of the answer, and then the search's `thread_words`.
  HEADRACE_HD Pike(const Subject& subject, Count* best)
      : subject_(subject),
        slot_count_(subject.search.slots),
        best_(best),
        fresh_(best + slot_count_),
        visits_(fresh_ + slot_count_),
        stack_(visits_ + subject.search.step_count),
        lists_(stack_ + 2 * Count{subject.search.step_count}) {}

  HEADRACE_HD bool seek(Count from) {
    for (Index step = 0; step < subject_.search.step_count; ++step) visits_[step] = no_place;
    for (Index slot = 0; slot < slot_count_; ++slot) fresh_[slot] = no_place;
    Count* now = lists_;
    Count* next = lists_ + Count{subject_.search.most_threads} * (slot_count_ + 1);
    end_ = now;
    bool has_matched = false;
    for (Count at = from; at <= subject_.record.size() && (!has_matched || end_ != now); ++at) {
      if (end_ == now) at = subject_.next_start(at);
      fresh_[0] = at;
      if (!has_matched) follow(subject_.search.entry, at, fresh_);
      const Count* last = end_;
      end_ = next;
      has_matched |= move_on(now, last, at);
      Count* const emptied = now;
      now = next;
      next = emptied;
    }
    return has_matched;
  }

 private:
  using Op = Step::Op;

  // A thread is its step, with how many bytes of its character are still to come, and then its slots.
  HEADRACE_HD void add_thread(Index step, Count bytes_left, const Count* slots) {
    *end_++ = bytes_left << 32 | step;
    for (Index slot = 0; slot < slot_count_; ++slot) *end_++ = slots[slot];
  }

  // Returns whether one has matched, which ends those after it.
  HEADRACE_HD bool move_on(Count* thread, const Count* last, Count at) {
    for (; thread != last; thread += slot_count_ + 1) {
      const auto number = static_cast<Index>(*thread);
      const Step& step = subject_.step(number);
      if (step.op == Op::match) {
        for (Index slot = 0; slot < slot_count_; ++slot) best_[slot] = thread[1 + slot];
        best_[1] = at;
        return true;
      }
      const Count bytes_left = *thread >> 32;
      if (bytes_left > 1) {
        add_thread(number, bytes_left - 1, thread + 1);
      } else {
        follow(step.next, at + 1, thread + 1);
      }
    }
    return false;
  }

  // Adds a thread for each step that this one leads to without reading. It leaves the slots as they were.
  HEADRACE_HD void follow(Index number, Count at, Count* slots) {
    Count* top = stack_;
    while (true) {
      const Step& step = subject_.step(number);
      bool goes_on = visits_[number] != at;
      visits_[number] = at;
      if (goes_on && (step.op == Op::take || step.op == Op::match)) {
        const int length = step.op == Op::take ? subject_.length_at(at, step.operand) : 1;
        if (length > 0) add_thread(number, length, slots);
        goes_on = false;
      } else if (goes_on && (step.op == Op::fork || step.op == Op::save)) {
        *top++ = step.op == Op::save ? slots[step.operand] : 0;
        *top++ = number;
        if (step.op == Op::save) slots[step.operand] = at;
      } else if (goes_on && step.op != Op::run && step.op != Op::branch) {
        goes_on = subject_.passes(step, at);
      }
      number = step.op == Op::branch ? subject_.branch_at(step, at) : step.next;
      for (; !goes_on; top -= 2) {
        if (top == stack_) return;
        const Step& earlier = subject_.step(top[-1]);
        goes_on = earlier.op == Op::fork;
        number = earlier.operand;
        if (!goes_on) slots[earlier.operand] = top[-2];
      }
    }
  }

  const Subject& subject_;
  Index slot_count_;
  Count* best_;
  Count* fresh_;
  // The last place at which each step was reached.
  Count* visits_;
  Count* stack_;
  Count* lists_;
  // Of the list that is being filled.
  Count* end_ = nullptr;
};

}  // namespace headrace::match
