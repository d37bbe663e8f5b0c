// Every record against every one of a user's tables. The tables take turns, as many at a time as the cache
// holds, so that each comes from memory once for all the records.
#include "match/stages/launches.hpp"
#include "match/walk/dfa_walk.hpp"

namespace headrace::match {
namespace {

// Tables that a thread walks side by side: their loads overlap, and they share the reading of the text.
constexpr int walks_at_once = 4;

void run_tables(const Slice& slice, Index first, Index last, PairBits matches) {
  const ProgramView program = slice.program;
  const Records records = slice.records;
  const Count longest = slice.plan.longest_short_record;
  for_each_walk(
      slice, divide_up(last - first, walks_at_once) * records.count, walks_at_once, [=] HEADRACE_HD(Count i) {
        const auto record = static_cast<Index>(i % records.count);
        const Bytes text = records[record];
        if (text.size() > longest) return;
        const auto table_of = [&](int walk) {
          return smaller(static_cast<Index>(first + i / records.count * walks_at_once + walk), last - 1);
        };
        RawWalk walks[walks_at_once];
        for (int walk = 0; walk < walks_at_once; ++walk) {
          const RawTable& table = program.raw_tables[table_of(walk)];
          walks[walk] = RawWalk(program, table, table.start);
        }
        for_each_byte(text, [&](unsigned byte) {
          for (RawWalk& walk : walks) walk.take(byte);
        });
        for (int walk = 0; walk < walks_at_once; ++walk) {
          if (program.raw_tables[table_of(walk)].accepts(walks[walk].state()))
            matches.add({table_of(walk), record});
        }
      });
}

// The end of the turn that starts at `first`.
Index end_of_turn(const Slice& slice, const Program& on_host, Index first) {
  // A CPU runs its loop nearly in order, so its tables take turns anyway.
  if (slice.plan.cache_bytes == 0) return slice.plan.rules;
  // With few records, a table is used too little to be worth leaving the device idle for.
  const Count fewest = divide_up(slice.device.properties().resident_threads() / 2, slice.records.count);
  Count bytes = 0;
  for (Index table = first; table < slice.plan.rules; ++table) {
    bytes += on_host.raw_tables[table].bytes();
    const Index taken = (table - first) / walks_at_once * walks_at_once;
    if (bytes > slice.plan.cache_bytes && taken >= larger<Count>(fewest, 1)) return first + taken;
  }
  return slice.plan.rules;
}

}  // namespace

PairSet match_tables(const Slice& slice, const Program& on_host) {
  PairSet matches = slice.no_pairs();
  for (Index first = 0, last = 0; first < slice.plan.rules; first = last) {
    last = end_of_turn(slice, on_host, first);
    run_tables(slice, first, last, matches.bits());
  }
  if (!slice.long_records.empty()) run_tables_on_long_records(slice, matches);
  return matches;
}

}  // namespace headrace::match
