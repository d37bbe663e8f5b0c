// How a matcher shares out its memory, and how finely it cuts its work. No result depends on any of it.
#pragma once

#include "match/locate/searches.hpp"
#include "runtime/device.hpp"

namespace headrace::match {

struct ScanPlan {
  Index rules = 0;
  // Of the largest NFA.
  Index nfa_words = 0;
  bool first_only = false;
  Locate locate = Locate::none;
  bool confirms_words = false;
  // Null unless one of those two needs them.
  std::shared_ptr<const Searches> searches;

  // Of each of a stream's two buffers, and of each of the two that a GPU's text goes to.
  Count page_bytes = 0;
  Count chunk_bytes = 0;
  // What any of those may grow to for one record.
  Count longest_record = 0;
  // Whether text goes to those buffers even where the device could read it in place.
  bool copies_text = false;

  // How many records pass through the stages together.
  Count slice_records = 0;
  Count result_bytes = 0;
  Count scratch_bytes = 0;
  // What users' tables may fill at a time.
  Count cache_bytes = 0;
  // About how many bytes all the walks of one launch take.
  Count launch_steps = any_span;

  // A longer record is walked by many threads, a segment each.
  Count longest_short_record = 0;
  Count segment_bytes = 0;
  // How far the first of those may fall among records that are much shorter.
  Count shortest_outlier = any_span;

  Count chunk_bytes_for(Count input_bytes) const;
  ScanPlan for_records_of(Count mean_bytes) const;

  // The result of a record that matches every rule.
  Count fullest_result() const { return Count{sizeof(MatchedLine)} + Count{sizeof(Index)} * rules; }
  Count search_words() const { return searches ? searches->most_words : 0; }
};

// Throws InputError where the memory is too little for the rules.
ScanPlan plan_scan(const RuleSetData& rules, const Device& device, const MatcherOptions& options);

[[noreturn]] void refuse_long_record(Count longest_record);

}  // namespace headrace::match
