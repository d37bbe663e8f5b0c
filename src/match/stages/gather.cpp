// From a set of pairs to lists on the host. Only the records that match cross the bus.
#include "match/stages/stages.hpp"
#include "runtime/parallel.hpp"

namespace headrace::match {
namespace {

// One sum counts both the matching records, above this bit, and their rules.
constexpr int records_shift = 40;

HEADRACE_HD Count records_in(Count tally) { return tally >> records_shift; }
HEADRACE_HD Count rules_in(Count tally) { return tally & ((Count{1} << records_shift) - 1); }
Count bytes_for(Count tally) {
  return sizeof(MatchedLine) * records_in(tally) + sizeof(Index) * rules_in(tally);
}

// A place between two records.
struct Mark {
  Count record;
  Count tally;
  Count offset;
};

// Neighbouring threads read the same words.
void tally_records(const Slice& slice, PairBits matches, Count* tallies) {
  const Index rules = slice.plan.rules;
  const Count most = slice.plan.first_only ? 1 : rules;
  for_each(slice.device, slice.records.count, [=] HEADRACE_HD(Count record) {
    Count count = 0;
    for (Index rule = 0; rule < rules; ++rule)
      count += matches.has({rule, static_cast<Index>(record)}) ? 1 : 0;
    tallies[record] = count == 0 ? 0 : Count{1} << records_shift | smaller(count, most);
  });
}

template <class T>
void download(Device& device, const Buffer<T>& buffer, HostArray<T>& host) {
  if (host.capacity() < buffer.span().size()) host = HostArray<T>();
  host.resize(buffer.size());
  device.copy(host.data(), buffer.data(), buffer.bytes());
}

void list_matches(const Slice& slice, PairBits matches, const Count* tallies, Mark from, Mark to,
                  GatheredMatches& gathered) {
  const Buffer<MatchedLine> matched_buffer(slice.device, records_in(to.tally - from.tally));
  const Buffer<Index> rules_buffer(slice.device, rules_in(to.tally - from.tally));
  MatchedLine* matched = matched_buffer.data();
  Index* rules = rules_buffer.data();
  const Count* offsets = slice.records.offsets;
  for_each(slice.device, matched_buffer.empty() ? 0 : to.record - from.record, [=] HEADRACE_HD(Count line) {
    const auto record = static_cast<Index>(from.record + line);
    const Count before = tallies[record] - from.tally;
    const Count end = rules_in(tallies[record + 1] - from.tally);
    Count place = rules_in(before);
    if (place == end) return;
    matched[records_in(before)] = {line, offsets[record] - from.offset, offsets[record + 1] - from.offset,
                                   place, end};
    for (Index rule = 0; place < end; ++rule) {
      if (matches.has({rule, record})) rules[place++] = rule;
    }
  });
  download(slice.device, matched_buffer, gathered.matched);
  download(slice.device, rules_buffer, gathered.rules);
}

}  // namespace

void gather_matches(const Slice& slice, const PairSet& matches, std::string_view text,
                    GatheredMatches& gathered, const Matcher::Receive& receive) {
  Device& device = slice.device;
  const Records& records = slice.records;
  Buffer<Count> tallies(device, records.count + 1);
  tally_records(slice, matches.bits(), tallies.data());
  const Count total = lengths_to_offsets(device, tallies);
  const auto tally_at = [&](Count record) {
    return record == records.count ? total : read_value(device, tallies.data() + record);
  };

  for (Mark from = {0, 0, read_value(device, records.offsets)}; from.record < records.count;) {
    const auto overflows = [&](Count end) {
      return bytes_for(tally_at(end) - from.tally) > slice.plan.result_bytes;
    };
    Count end = records.count;
    // One record always fits.
    while (end > from.record + 1 && overflows(end)) end = from.record + (end - from.record) / 2;
    const Mark to = {end, tally_at(end), read_value(device, records.offsets + end)};
    list_matches(slice, matches.bits(), tallies.data(), from, to, gathered);
    receive({.text = text.substr(from.offset - records.origin, to.offset - from.offset),
             .lines = to.record - from.record,
             .matched = gathered.matched,
             .rules = gathered.rules});
    from = to;
  }
}

}  // namespace headrace::match
