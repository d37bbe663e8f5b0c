// From a set of pairs to lists of the records that match, with their rules.
#include "match/stages/stages.hpp"
#include "runtime/parallel.hpp"

namespace headrace::match {
namespace {

// One sum counts both the matching records, above this bit, and their rules.
constexpr int records_shift = 40;
// For a pair whose spans are sought: their offset, its record, and its place in a sorted order.
constexpr Count located_pair_bytes = 40;

HEADRACE_HD Count records_in(Count tally) { return tally >> records_shift; }
HEADRACE_HD Count rules_in(Count tally) { return tally & ((Count{1} << records_shift) - 1); }

Count bytes_for(const ScanPlan& plan, Count tally) {
  return sizeof(MatchedLine) * records_in(tally) +
         (plan.locate == Locate::none ? sizeof(Index) : located_pair_bytes) * rules_in(tally);
}

// A place between two records.
struct Mark {
  Count record;
  Count tally;
  Count offset;
};

// The few rules that match any of the 64 records of a word, so that a record need not look at the others.
struct BusyRules {
  PairBits matches;
  // For each 64 rules, a word for each word of records.
  Word* words;
  Index groups;

  // In rising order, for as long as visit(rule) returns true.
  template <class Visit>
  HEADRACE_HD void for_each_rule(Index record, const Visit& visit) const {
    for (Index group = 0; group < groups; ++group) {
      for (Word busy = words[group * matches.row_words + record / word_bits]; busy != 0; busy &= busy - 1) {
        const Index rule = group * word_bits + lowest_one(busy);
        if (matches.has({rule, record}) && !visit(rule)) return;
      }
    }
  }
};

void find_busy_rules(const Slice& slice, const BusyRules busy) {
  const Index rules = slice.plan.rules;
  const Count row_words = busy.matches.row_words;
  for_each(slice.device, busy.groups * row_words, [=] HEADRACE_HD(Count i) {
    const Count first = i / row_words * word_bits;
    const Word* column = busy.matches.words + first * row_words + i % row_words;
    Word bits = 0;
    for (int bit = 0; bit < word_bits; ++bit)
      bits |= Word{first + bit < rules && column[bit * row_words] != 0} << bit;
    busy.words[i] = bits;
  });
}

void tally_records(const Slice& slice, const BusyRules busy, Count* tallies) {
  const bool wants_all = !slice.plan.first_only;
  for_each(slice.device, slice.records.count, [=] HEADRACE_HD(Count record) {
    Count count = 0;
    busy.for_each_rule(static_cast<Index>(record), [&](Index /*rule*/) {
      ++count;
      return wants_all;
    });
    tallies[record] = count == 0 ? 0 : Count{1} << records_shift | count;
  });
}

DeviceBatch list_matches(const Slice& slice, const BusyRules busy, const Count* tallies, Mark from, Mark to) {
  DeviceBatch batch = {.lines = to.record - from.record,
                       .matched = Buffer<MatchedLine>(slice.device, records_in(to.tally - from.tally)),
                       .rules = Buffer<Index>(slice.device, rules_in(to.tally - from.tally))};
  MatchedLine* matched = batch.matched.data();
  Index* rules = batch.rules.data();
  const Count* offsets = slice.records.offsets;
  for_each(slice.device, batch.matched.empty() ? 0 : batch.lines, [=] HEADRACE_HD(Count line) {
    const auto record = static_cast<Index>(from.record + line);
    const Count before = tallies[record] - from.tally;
    const Count end = rules_in(tallies[record + 1] - from.tally);
    Count place = rules_in(before);
    if (place == end) return;
    matched[records_in(before)] = {line, offsets[record] - from.offset, offsets[record + 1] - from.offset,
                                   place, end};
    busy.for_each_rule(record, [&](Index rule) {
      rules[place++] = rule;
      return place < end;
    });
  });
  return batch;
}

}  // namespace

void gather_matches(const Slice& slice, const PairSet& matches, std::string_view text,
                    const PassOn& pass_on) {
  Device& device = slice.device;
  const Records& records = slice.records;
  const auto groups = static_cast<Index>(divide_up(slice.plan.rules, word_bits));
  const Buffer<Word> busy_words(device, groups * matches.bits().row_words);
  const BusyRules busy = {matches.bits(), busy_words.data(), groups};
  find_busy_rules(slice, busy);
  Buffer<Count> tallies(device, records.count + 1);
  tally_records(slice, busy, tallies.data());
  const Count total = lengths_to_offsets(device, tallies);
  const auto tally_at = [&](Count record) {
    return record == records.count ? total : read_value(device, tallies.data() + record);
  };

  Count most_records = records.count;
  for (Mark from = {0, 0, read_value(device, records.offsets)}; from.record < records.count;) {
    const auto overflows = [&](Count end) {
      return bytes_for(slice.plan, tally_at(end) - from.tally) > slice.plan.result_bytes;
    };
    Count end = smaller(from.record + most_records, records.count);
    // One record always fits.
    while (end > from.record + 1 && overflows(end)) end = from.record + (end - from.record) / 2;
    const Mark to = {end, tally_at(end), read_value(device, records.offsets + end)};
    DeviceBatch batch = list_matches(slice, busy, tallies.data(), from, to);
    if (slice.plan.locate != Locate::none && !batch.rules.empty() && !add_spans(slice, from.record, batch)) {
      most_records = divide_up(batch.lines, 4);
      continue;
    }
    if (4 * static_cast<Count>(batch.spans.bytes()) < slice.plan.result_bytes)
      most_records = smaller(2 * most_records, records.count);
    batch.text = text.substr(from.offset - records.origin, to.offset - from.offset);
    pass_on(std::move(batch));
    from = to;
  }
}

}  // namespace headrace::match
