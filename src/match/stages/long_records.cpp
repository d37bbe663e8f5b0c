// Records that are too long for one thread: literals are sought in overlapping segments, and automata are
// walked in relays.
#include "match/stages/relay.hpp"
#include "match/walk/dfa_walk.hpp"
#include "match/walk/filter_walk.hpp"
#include "match/walk/nfa_walk.hpp"

namespace headrace::match {

// The three kinds of Automata that relay.hpp describes. nvcc needs them outside an unnamed namespace.

struct RelayedDfas {
  static constexpr Index most_words = 1;
  ProgramView program;
  PairBits matches;
  PairBits doubts;

  HEADRACE_HD static Index words(Index /*rule*/) { return 1; }
  HEADRACE_HD void start(Index rule, Word* state) const { *state = program.rules[rule].start(); }
  HEADRACE_HD void walk(Index rule, Word* state, Word* /*spare*/, Side /*before*/, Bytes text) const {
    DfaWalk dfa(program, program.rules[rule], *state);
    dfa.take(text);
    *state = dfa.state();
  }
  HEADRACE_HD static bool is_settled(Index /*rule*/, const Word* state) { return *state <= matched_state; }
  HEADRACE_HD void finish(Pair pair, const Word* state, Word* /*spare*/, Side /*before*/) const {
    const Rule& rule = program.rules[pair.rule];
    if (DfaWalk(program, rule, *state).verdict() != Verdict::no)
      (rule.sure_span == any_span ? matches : doubts).add(pair);
  }
};

struct RelayedNfas {
  Index most_words;
  ProgramView program;
  PairBits matches;

  HEADRACE_HD const Nfa& nfa_of(Index rule) const { return program.nfas[program.rules[rule].nfa]; }
  HEADRACE_HD Index words(Index rule) const { return nfa_of(rule).words; }
  HEADRACE_HD void start(Index rule, Word* state) const {
    for (Index word = 0; word < words(rule); ++word) state[word] = 0;
  }
  HEADRACE_HD void walk(Index rule, Word* state, Word* spare, Side before, Bytes text) const {
    NfaWalk nfa(program, nfa_of(rule), state, spare, before);
    nfa.take(text);
    for (Index word = 0; word < words(rule); ++word) state[word] = nfa.active()[word];
  }
  HEADRACE_HD static bool is_settled(Index /*rule*/, const Word* state) { return (*state & 1) != 0; }
  HEADRACE_HD void finish(Pair pair, Word* state, Word* spare, Side before) const {
    NfaWalk nfa(program, nfa_of(pair.rule), state, spare, before);
    nfa.take_end();
    if (nfa.has_matched()) matches.add(pair);
  }
};

struct RelayedTables {
  static constexpr Index most_words = 1;
  ProgramView program;
  PairBits matches;

  HEADRACE_HD static Index words(Index /*rule*/) { return 1; }
  HEADRACE_HD void start(Index rule, Word* state) const { *state = program.raw_tables[rule].start; }
  HEADRACE_HD void walk(Index rule, Word* state, Word* /*spare*/, Side /*before*/, Bytes text) const {
    RawWalk table(program, program.raw_tables[rule], *state);
    for_each_byte(text, [&](unsigned byte) { table.take(byte); });
    *state = table.state();
  }
  HEADRACE_HD static bool is_settled(Index /*rule*/, const Word* /*state*/) { return false; }
  HEADRACE_HD void finish(Pair pair, const Word* state, Word* /*spare*/, Side /*before*/) const {
    if (program.raw_tables[pair.rule].accepts(*state)) matches.add(pair);
  }
};

namespace {

void count_segments(Device& device, const ScanPlan& plan, const Records& records, Count* counts) {
  const Count longest = plan.longest_short_record;
  const Count segment_bytes = plan.segment_bytes;
  for_each(device, records.count, [=] HEADRACE_HD(Count record) {
    const Count size = records[record].size();
    counts[record] = size > longest ? divide_up(size, segment_bytes) : 0;
  });
}

// A row of bits, for the long records.
PairSet long_row(const Slice& slice) {
  PairSet row(slice.device, 1, slice.records.count);
  const PairBits bits = row.bits();
  const Count* before = slice.long_records.segments_before.data();
  for_each(slice.device, slice.records.count, [=] HEADRACE_HD(Count record) {
    if (before[record + 1] > before[record]) bits.add({0, static_cast<Index>(record)});
  });
  return row;
}

enum class Keep { those_there, all };

void keep_long_pairs(const Slice& slice, const PairSet& set, Keep keep) {
  const PairSet row = long_row(slice);
  const Word* is_long = row.bits().words;
  const PairBits bits = set.bits();
  for_each(slice.device, slice.plan.rules * bits.row_words, [=] HEADRACE_HD(Count i) {
    bits.words[i] = (keep == Keep::all ? ~Word{0} : bits.words[i]) & is_long[i % bits.row_words];
  });
}

void seek_literals(const Slice& slice, const Filter& filter, PairBits awake) {
  const ProgramView program = slice.program;
  const Records records = slice.records;
  const Count* before = slice.long_records.segments_before.data();
  const Count segment_bytes = slice.plan.segment_bytes;
  for_each(slice.device, slice.long_records.segments, [=] HEADRACE_HD(Count segment) {
    const auto record =
        static_cast<Index>(first_where(0, records.count, [&](Count i) { return before[i + 1] > segment; }));
    const Bytes text = records[record];
    const Count offset = (segment - before[record]) * segment_bytes;
    const Bytes part = {text.begin + offset,
                        text.begin + smaller(offset + segment_bytes + filter.reach, text.size())};
    // Looking first spares the other threads a fight over the word.
    run_filter(program, filter, part, Signature::full(), [&](Index rule) {
      if (!awake.has({rule, record})) awake.add({rule, record});
    });
  });
}

void wake_rules_without_literals(const Slice& slice, Count count, PairBits awake) {
  const PairSet row = long_row(slice);
  const Word* is_long = row.bits().words;
  const Index* rules = slice.program.rules_without_literals;
  for_each(slice.device, count * awake.row_words, [=] HEADRACE_HD(Count i) {
    const Count word = i % awake.row_words;
    atomic_set(awake.words[rules[i / awake.row_words] * awake.row_words + word], is_long[word]);
  });
}

}  // namespace

LongRecords::LongRecords(Device& device, const ScanPlan& plan, const Records& records)
    : segments_before(device, records.count + 1) {
  count_segments(device, plan, records, segments_before.data());
  segments = lengths_to_offsets(device, segments_before);
}

void filter_long_records(const Slice& slice, const Program& on_host, const PairSet& awake) {
  for (const Filter& filter : on_host.filters) {
    if (filter.reach > 0) seek_literals(slice, filter, awake.bits());
  }
  wake_rules_without_literals(slice, std::ssize(on_host.rules_without_literals), awake.bits());
}

void run_dfas_on_long_records(const Slice& slice, const PairSet& awake, const PairSet& matches,
                              const PairSet& doubts) {
  keep_long_pairs(slice, awake, Keep::those_there);
  run_relays(slice, awake, RelayedDfas{slice.program, matches.bits(), doubts.bits()});
}

void run_nfas_on_long_records(const Slice& slice, const PairSet& doubts, const PairSet& matches) {
  keep_long_pairs(slice, doubts, Keep::those_there);
  run_relays(slice, doubts, RelayedNfas{slice.plan.nfa_words, slice.program, matches.bits()});
}

void run_tables_on_long_records(const Slice& slice, const PairSet& matches) {
  const PairSet pairs = slice.no_pairs();
  keep_long_pairs(slice, pairs, Keep::all);
  run_relays(slice, pairs, RelayedTables{slice.program, matches.bits()});
}

}  // namespace headrace::match
