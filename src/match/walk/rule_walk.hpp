// Decides whether a rule matches from some place in a record on. Its NFA reads only what its DFA has doubts
// of.
#pragma once

#include "match/walk/dfa_walk.hpp"
#include "match/walk/nfa_walk.hpp"

namespace headrace::match {

class RuleWalk {
 public:
  RuleWalk() = default;
  // It starts at `from`, and stops at the first place from `until` on where no match is under way.
  HEADRACE_HD RuleWalk(const ProgramView& program, const Rule& rule, Bytes record, Count from, Count until)
      : rule_(&rule), rest_{record.begin + from, record.end}, until_(record.begin + until) {
    dfa_ = DfaWalk(program, rule, rule.start(record.side_before(rest_.begin)));
  }

  HEADRACE_HD bool can_step() const {
    return !dfa_.is_settled() && rest_.size() > 0 && (rest_.begin < until_ || !dfa_.is_idle());
  }
  HEADRACE_HD void step() { dfa_.take(Stride(rest_)); }

  // Returns whether it has found a match. `scratch` has twice the NFA's words.
  HEADRACE_HD bool finish(const ProgramView& program, Bytes record, Word* scratch) {
    while (true) {
      while (can_step()) step();
      if (!dfa_.is_settled() && rest_.size() > 0) return false;
      const Verdict verdict = dfa_.verdict();
      if (verdict == Verdict::yes || (verdict == Verdict::ask_the_nfa && ask_nfa(program, record, scratch)))
        return true;
      if (verdict == Verdict::no) rest_.begin = rest_.end;
      if (rest_.size() == 0) return false;
      dfa_ = DfaWalk(program, *rule_, rule_->start(record.side_before(rest_.begin)));
    }
  }

  // After a `finish` that found nothing: where a match may still start. Empty where none can.
  HEADRACE_HD Bytes rest() const { return rest_; }

 private:
  HEADRACE_HD bool ask_nfa(const ProgramView& program, Bytes record, Word* scratch) {
    const Nfa& nfa = program.nfas[rule_->nfa];
    const std::uint8_t* doubted_end = rest_.begin;
    rest_.begin -= dfa_.busy_bytes();
    for (Index word = 0; word < nfa.words; ++word) scratch[word] = 0;
    NfaWalk walk(program, nfa, scratch, scratch + nfa.words, record.side_before(rest_.begin));
    while (rest_.size() > 0 && !walk.has_matched() && (rest_.begin < doubted_end || !walk.is_idle()))
      walk.take(Stride(rest_));
    if (rest_.size() == 0) walk.take_end();
    return walk.has_matched();
  }

  const Rule* rule_;
  DfaWalk dfa_;
  Bytes rest_;
  const std::uint8_t* until_;
};

}  // namespace headrace::match
