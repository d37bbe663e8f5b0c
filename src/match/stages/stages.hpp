// The stages that a slice of records goes through, on either device.
#pragma once

#include <string_view>

#include "match/scan/plan.hpp"
#include "match/stages/pair_set.hpp"
#include "match/walk/records.hpp"

namespace headrace::match {

// The records that are too long for one thread, cut into segments.
struct LongRecords {
  LongRecords(Device& device, const ScanPlan& plan, const Records& records);
  bool empty() const { return segments == 0; }

  Buffer<Count> segments_before;
  Count segments;
};

struct Slice {
  Device& device;
  const ScanPlan& plan;
  const ProgramView& program;
  const SearchesView& searches;
  Records records;
  LongRecords long_records;
  // Of a record, or somewhat more.
  Count mean_bytes;

  Count walks_per_launch(Count cost = 1) const {
    return larger<Count>(plan.launch_steps / (mean_bytes * cost), 1);
  }
  PairSet no_pairs() const { return {device, plan.rules, records.count}; }
};

// `on_host` is the slice's program, as the host can read it.
PairSet match_patterns(const Slice& slice, const Program& on_host);
PairSet match_tables(const Slice& slice, const Program& on_host);

// What those two leave to many threads. The sets of pairs to run lose those of short records.
void filter_long_records(const Slice& slice, const Program& on_host, const PairSet& awake);
void run_dfas_on_long_records(const Slice& slice, const PairSet& awake, const PairSet& matches,
                              const PairSet& doubts);
void run_nfas_on_long_records(const Slice& slice, const PairSet& doubts, const PairSet& matches);
void run_tables_on_long_records(const Slice& slice, const PairSet& matches);

// Keeps the pairs whose match is a whole word in UTF-8 too.
PairSet confirm_words(const Slice& slice, const PairSet& matches);

// A LineBatch whose lists are on the device.
struct DeviceBatch {
  std::string_view text;
  Count lines = 0;
  Buffer<MatchedLine> matched;
  Buffer<Index> rules;
  Buffer<Count> span_offsets;
  Buffer<Span> spans;
};
using PassOn = std::function<void(DeviceBatch batch)>;

// Returns false where they are too many for a batch of several records.
bool add_spans(const Slice& slice, Count first_record, DeviceBatch& batch);

// Passes the slice on, in batches whose results fit their memory. `text` is where the caller has its text.
void gather_matches(const Slice& slice, const PairSet& matches, std::string_view text, const PassOn& pass_on);

}  // namespace headrace::match
