// One CPU thread's way through a record: the filters, then the woken rules' DFAs side by side, then any NFAs.
#pragma once

#include <vector>

#include "match/scan/plan.hpp"
#include "match/walk/stride.hpp"

namespace headrace::match {

// Each on cache lines of its own.
class alignas(64) RecordMatcher {
 public:
  RecordMatcher(const ProgramView& program, const ScanPlan& plan)
      : program_(program),
        first_only_(plan.first_only),
        is_awake_(plan.rules),
        nfa_scratch_(Count{2} * plan.nfa_words) {
    awake_.reserve(plan.rules);
  }

  // The rules that match, in rising order, until the next call.
  std::span<const Index> match(Bytes record);

 private:
  void wake_rules(Bytes record);
  // Moves those that match to `kept`, and returns where they end.
  Index* keep_matching(std::span<const Index> rules, Bytes record, Index* kept);

  ProgramView program_;
  bool first_only_;
  std::vector<std::uint8_t> is_awake_;
  std::vector<Index> awake_;
  std::vector<Word> nfa_scratch_;
};

}  // namespace headrace::match
