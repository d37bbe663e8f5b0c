// A rule's DFA on its way through a record, and a user's table.
#pragma once

#include "match/program.hpp"
#include "match/walk/stride.hpp"

namespace headrace::match {

enum class Verdict { no, yes, ask_the_nfa };

class DfaWalk {
 public:
  DfaWalk() = default;
  HEADRACE_HD DfaWalk(const ProgramView& program, const Rule& rule, unsigned state)
      : table_(program.narrow + rule.table),
        classes_(program.byte_classes + rule.classes),
        sure_span_(rule.sure_span),
        columns_(rule.columns),
        idle_states_(rule.idle_states),
        state_(state) {}

  HEADRACE_HD unsigned state() const { return state_; }
  HEADRACE_HD bool is_settled() const { return state_ <= matched_state; }
  HEADRACE_HD bool is_idle() const { return state_ - (matched_state + 1) < idle_states_; }
  // Since it was last seen idle. No match that is under way started before that.
  HEADRACE_HD Count busy_bytes() const { return busy_bytes_; }

  HEADRACE_HD void take(const Stride& stride) {
    unsigned state = state_;
    stride.for_each([&](unsigned byte) { state = (table_ + classes_[byte])[state * columns_]; });
    state_ = state;
    busy_bytes_ = is_idle() ? 0 : busy_bytes_ + stride.size();
  }

  HEADRACE_HD void take(Bytes text) {
    while (text.size() > 0 && !is_settled()) take(Stride(text));
  }

  // Once it is settled, or the record has ended.
  HEADRACE_HD Verdict verdict() const {
    if (table_[state_ * columns_ + columns_ - 1] != matched_state) return Verdict::no;
    return busy_bytes_ <= sure_span_ ? Verdict::yes : Verdict::ask_the_nfa;
  }

 private:
  const std::uint16_t* table_;
  const std::uint8_t* classes_;
  Count busy_bytes_ = 0;
  Count sure_span_;
  unsigned columns_;
  unsigned idle_states_;
  unsigned state_;
};

class RawWalk {
 public:
  RawWalk() = default;
  HEADRACE_HD RawWalk(const ProgramView& program, const RawTable& table, unsigned state)
      : narrow_(table.is_wide() ? nullptr : program.narrow + table.table),
        wide_(table.is_wide() ? program.wide + table.table : nullptr),
        state_(state) {}

  HEADRACE_HD unsigned state() const { return state_; }

  HEADRACE_HD void take(unsigned byte) {
    state_ = wide_ == nullptr ? narrow_[256 * state_ + byte] : wide_[Count{256} * state_ + byte];
  }

 private:
  const std::uint16_t* narrow_;
  const std::uint32_t* wide_;
  unsigned state_;
};

}  // namespace headrace::match
