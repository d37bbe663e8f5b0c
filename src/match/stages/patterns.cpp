// Filters wake rules, their DFAs decide most pairs, and NFAs decide the rest.
#include "match/stages/launches.hpp"
#include "match/walk/filter_walk.hpp"
#include "match/walk/rule_walk.hpp"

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
    DfaWalk walk(program, rule, rule.start());
    walk.take(text);
    const Verdict verdict = walk.verdict();
    if (verdict != Verdict::no) (verdict == Verdict::yes ? matches : doubts).add(pair);
  });
}

void run_nfas_on_short_records(const Slice& slice, const PairSet& doubts, PairBits matches) {
  const PairList list(slice.device, doubts);
  const ListedPairs pairs = list.pairs();
  const ProgramView program = slice.program;
  const Records records = slice.records;
  const Count longest = slice.plan.longest_short_record;
  share_out(slice, pairs.count, Count{2} * slice.plan.nfa_words, [=] HEADRACE_HD(Count i, Word * scratch) {
    // A GPU interleaves the arrays of a warp's threads, so that they share each access.
    constexpr Index own_words = 32;
    Word own[2 * own_words];
    const Pair pair = pairs[i];
    const Bytes text = records[pair.record];
    if (text.size() > longest) return;
    const Rule& rule = program.rules[pair.rule];
    if (RuleWalk(program, rule, text, 0, text.size())
            .finish(program, text, program.nfas[rule.nfa].words <= own_words ? own : scratch))
      matches.add(pair);
  });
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
