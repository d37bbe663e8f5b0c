// Tries a pattern's choices one after another. That is the quickest way through most patterns, and endless on
// some, so it gives up after a number of steps in proportion to the record.
#pragma once

#include "match/locate/subject.hpp"

namespace headrace::match {

enum class Sought { found, absent, given_up };

class Backtracker {
 public:
  // `slots` has all the scratch memory, with the match's and the groups' places at its front.
  HEADRACE_HD Backtracker(const Subject& subject, Count* slots, Count words, Count effort)
      : subject_(subject),
        slots_(slots),
        bottom_(slots + subject.search.slots),
        top_(bottom_),
        limit_(slots + words),
        effort_(effort) {}

  HEADRACE_HD Count effort_left() const { return effort_; }

  // For a match that starts at one of these places.
  HEADRACE_HD Sought seek(Count first, Count last) {
    for (Index slot = 0; slot < subject_.search.slots; ++slot) slots_[slot] = no_place;
    for (Count start = first; (start = subject_.next_start(start, last)) <= last; ++start) {
      slots_[0] = at_ = start;
      step_ = subject_.search.entry;
      do {
        if ((effort_ -= step_effort) < 0 || limit_ - top_ < 2) return Sought::given_up;
        if (subject_.step(step_).op == Step::Op::match) {
          slots_[1] = at_;
          return Sought::found;
        }
      } while (advance() || go_back());
    }
    return Sought::absent;
  }

 private:
  using Op = Step::Op;
  // Against that of one character in a run.
  static constexpr Count step_effort = 4;

  // What to come back to: a step with a count, and a place.
  HEADRACE_HD void push(Index step, Count count, Count place) {
    *top_++ = count << 32 | step;
    *top_++ = place;
  }

  HEADRACE_HD bool take(Index class_row) {
    const int length = subject_.length_at(at_, class_row);
    at_ += length;
    return length > 0;
  }

  HEADRACE_HD bool advance() {
    const Index number = step_;
    const Step& step = subject_.step(number);
    step_ = step.next;
    if (step.op == Op::take) return take(step.operand);
    if (step.op == Op::fork) {
      push(number, 0, at_);
    } else if (step.op == Op::save) {
      push(number, 0, slots_[step.operand]);
      slots_[step.operand] = at_;
    } else if (step.op == Op::run) {
      Index count = 0;
      while (count < (step.is_lazy ? step.least : step.most) && take(step.run_class)) ++count;
      effort_ -= count;
      return count >= step.least && go_past_run(number, count);
    } else if (step.op == Op::branch) {
      step_ = subject_.branch_at(step, at_);
    } else {
      return subject_.passes(step, at_);
    }
    return true;
  }

  // To the run's next length in the order of preference, if it has one.
  HEADRACE_HD bool change_length(const Step& run, Count& count) {
    --effort_;
    if (run.is_lazy) return ++count <= run.most && take(run.run_class);
    if (--count < run.least) return false;
    at_ = run.takes_runes ? subject_.rune_start(at_ - 1) : at_ - 1;
    return true;
  }

  // Returns whether this length or a later one can be followed.
  HEADRACE_HD bool go_past_run(Index number, Count count) {
    const Step run = subject_.step(number);
    while (!subject_.may_follow(run, at_)) {
      if (!change_length(run, count)) return false;
    }
    if (run.is_lazy ? count < run.most : count > run.least) push(number, count, at_);
    step_ = run.operand;
    return true;
  }

  // Returns whether a choice was left.
  HEADRACE_HD bool go_back() {
    while (top_ != bottom_) {
      at_ = *--top_;
      Count count = *--top_ >> 32;
      const auto number = static_cast<Index>(*top_);
      const Step& step = subject_.step(number);
      if (step.op == Op::save) {
        slots_[step.operand] = at_;
      } else if (step.op == Op::fork) {
        step_ = step.operand;
        return true;
      } else if (change_length(step, count) && go_past_run(number, count)) {
        return true;
      }
    }
    return false;
  }

  const Subject& subject_;
  Count* slots_;
  Count* bottom_;
  Count* top_;
  Count* limit_;
  Count effort_;
  Index step_ = 0;
  Count at_ = 0;
};

}  // namespace headrace::match
