// Filters wake rules, their DFAs decide most pairs, and NFAs decide the rest.
#include "match/stages/launches.hpp"
#include "match/walk/dfa_walk.hpp"
#include "match/walk/filter_walk.hpp"
#include "match/walk/nfa_walk.hpp"

namespace headrace::match {
namespace {

// A thread for each filter and record. A filter's shallow states lie together, and stay in the nearest cache.
void filter_short_records(const Slice& slice, PairBits awake) {
  const ProgramView program = slice.program;
  const Records records = slice.records;
  const Count longest = slice.plan.longest_short_record;
  for_each_walk(slice, program.filter_count * records.count, 1, [=] HEADRACE_HD(Count i) {
    const auto record = static_cast<Index>(i % records.count);
    const Bytes text = records[record];
    if (text.size() > longest) return;
    run_filter(program, program.filters[i / records.count], text, {},
               [&](Index rule) { awake.add({rule, record}); });
  });
}

void run_dfas_on_short_records(const Slice& slice, const PairSet& awake, PairBits matches, PairBits doubts) {
  const PairList list(slice.device, awake);
  const ListedPairs pairs = list.pairs();
  const ProgramView program = slice.program;
  const Records records = slice.records;
  const Count longest = slice.plan.longest_short_record;
  for_each_walk(slice, pairs.count, 1, [=] HEADRACE_HD(Count i) {
    const Pair pair = pairs[i];
    const Bytes text = records[pair.record];
    if (text.size() > longest) return;
    const Rule& rule = program.rules[pair.rule];
    DfaWalk walk(program, rule, rule.start);
    walk.take(text);
    const Verdict verdict = walk.verdict();
    if (verdict != Verdict::no) (verdict == Verdict::yes ? matches : doubts).add(pair);
  });
}

// As many threads as have scratch memory share the pairs out.
void run_nfas_on_short_records(const Slice& slice, const PairSet& doubts, PairBits matches) {
  // Of a step, against a DFA's.
  constexpr Count cost = 32;
  const PairList list(slice.device, doubts);
  const ListedPairs pairs = list.pairs();
  const ProgramView program = slice.program;
  const Records records = slice.records;
  const Count longest = slice.plan.longest_short_record;
  const Count words = Count{2} * slice.plan.nfa_words;
  const Count threads = smaller<Count>(pairs.count, slice.plan.scratch_bytes / (words * sizeof(Word)));
  const Buffer<Word> scratch_buffer(slice.device, threads * words);
  Word* scratch = scratch_buffer.data();
  for (Count first = 0, last = 0; first < pairs.count; first = last) {
    last = first + smaller(slice.walks_per_launch(cost), pairs.count - first);
    for_each(slice.device, smaller(threads, last - first), [=] HEADRACE_HD(Count thread) {
      for (Count i = first + thread; i < last; i += threads) {
        const Pair pair = pairs[i];
        const Bytes text = records[pair.record];
        if (text.size() <= longest && nfa_matches(program, pair.rule, text, scratch + thread * words))
          matches.add(pair);
      }
    });
  }
}

}  // namespace

PairSet match_patterns(const Slice& slice, const Program& on_host) {
  const PairSet awake = slice.no_pairs();
  const PairSet doubts = slice.no_pairs();
  PairSet matches = slice.no_pairs();
  const bool has_long_records = !slice.long_records.empty();

  filter_short_records(slice, awake.bits());
  if (has_long_records) filter_long_records(slice, on_host, awake);
  run_dfas_on_short_records(slice, awake, matches.bits(), doubts.bits());
  if (has_long_records) run_dfas_on_long_records(slice, awake, matches, doubts);
  if (slice.plan.nfa_words > 0) {
    run_nfas_on_short_records(slice, doubts, matches.bits());
    if (has_long_records) run_nfas_on_long_records(slice, doubts, matches);
  }
  return matches;
}

}  // namespace headrace::match
