// One CPU thread's way through a record: the filters, and then each woken rule near the places that woke it.
#pragma once

#include <vector>

#include "match/scan/filter_pass.hpp"
#include "match/scan/plan.hpp"

namespace headrace::match {

// Each on cache lines of its own.
class alignas(64) RecordMatcher {
 public:
  RecordMatcher(const ProgramView& program, const ScanPlan& plan);

  // What one keeps.
  static Count bytes_for(const ScanPlan& plan, Count filters);

  // The records that follow lie in this text, in order.
  void start(Bytes block) {
    for (FilterPass& pass : passes_) pass.start(block);
  }

  // The rules that match, in rising order, until the next call.
  std::span<const Index> match(Bytes record);
  // Those of them that one filter wakes within a part of the record, and perhaps some others that match. Only
  // a filter of bounded reach takes less than the whole.
  std::span<const Index> match_part(Bytes record, Index filter, Span part);
  // Appends the spans that the plan asks for.
  void locate(Index rule, Bytes record, std::vector<Span>& spans);

 private:
  // A finding that has triggers, and where it ended.
  struct Hit {
    Count end;
    Count finding;
  };
  // What a rule has yet to read: from there, to the first place from `until` on where it is idle.
  struct Window {
    static constexpr Count asleep = -1;
    // In place of `from`.
    static constexpr Count matched = -2;
    static constexpr Count refuted = -3;

    Count from = 0;
    Count until = asleep;
  };
  static constexpr std::size_t most_hits = 128;

  std::span<const Index> match_by(std::span<FilterPass> passes, Bytes text, Signature signature);
  void fire(std::span<const Hit> hits, Signature signature);
  // For a trigger that ended at both places.
  void wake(const Trigger& trigger, Count first, Count last);
  // Moves those that match to `kept`, and returns where they end.
  Index* keep_matching(std::span<const Index> rules, Index* kept);
  bool is_confirmed(Index rule);

  ProgramView program_;
  const ScanPlan& plan_;
  SearchesView searches_;
  std::vector<FilterPass> passes_;
  std::vector<Window> windows_;
  std::vector<Word> nfa_scratch_;
  HostArray<Count> search_scratch_;

  // Of the present record.
  Bytes record_ = {};
  std::array<Hit, most_hits> hits_;
  std::vector<Index> awake_;
  std::size_t awake_count_ = 0;
};

}  // namespace headrace::match
