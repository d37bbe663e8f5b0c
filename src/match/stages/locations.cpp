// A thread finds the places of one pair. Those that need more than the usual scratch memory go again, with
// fewer threads that have more.
#include "match/locate/locator.hpp"
#include "match/stages/launches.hpp"

namespace headrace::match {

// A Job has pair(i), and run(i, pair, locator), which returns false where the locator has given up. nvcc
// needs them outside an unnamed namespace.

struct ConfirmWords {
  ListedPairs pairs;
  Records records;
  PairBits confirmed;
  Count first = 0;

  HEADRACE_HD Pair pair(Count i) const { return pairs[first + i]; }
  HEADRACE_HD bool run(Count /*i*/, Pair own, Locator& locator) const {
    const Sought sought = is_ascii(records[own.record]) ? Sought::found : locator.next();
    if (sought == Sought::found) confirmed.add(own);
    return sought != Sought::given_up;
  }
};

// It counts each pair's spans where it has none to write.
struct FindSpans {
  // The pairs by their rules, so that a warp shares its steps.
  const Index* order;
  const Index* rules;
  const Index* records;
  Count* offsets;
  Span* spans;

  HEADRACE_HD Pair pair(Count i) const { return {rules[order[i]], records[order[i]]}; }
  HEADRACE_HD bool run(Count i, Pair /*own*/, Locator& locator) const {
    Count* const own = offsets + order[i];
    const Count room = spans != nullptr ? own[1] - own[0] : any_span;
    Count count = 0;
    Sought sought = Sought::found;
    for (; count < room && (sought = locator.next()) == Sought::found; count += locator.span_count()) {
      for (Index group = 0; spans != nullptr && group < locator.span_count(); ++group)
        spans[*own + count + group] = locator.span(group);
    }
    if (spans == nullptr) *own = count;
    return sought != Sought::given_up;
  }
};

namespace {

// On the items that `list` names, or without one on all. It marks those that are left undone.
template <class Job>
void run_with_words(const Slice& slice, const Job& job, Count count, const Index* list, Count words,
                    std::uint8_t* is_undone) {
  const ProgramView program = slice.program;
  const SearchesView searches = slice.searches;
  const Records records = slice.records;
  share_out(slice, count, words, [=] HEADRACE_HD(Count place, Word * scratch) {
    const Count i = list != nullptr ? list[place] : place;
    const Pair pair = job.pair(i);
    Locator locator(program, searches, pair.rule, records[pair.record], reinterpret_cast<Count*>(scratch),
                    words);
    is_undone[i] = job.run(i, pair, locator) ? 0 : 1;
  });
}

Buffer<Index> list_undone(Device& device, Count count, const std::uint8_t* is_undone) {
  return list_where(device, static_cast<Index>(count),
                    [=] HEADRACE_HD(Count i) { return is_undone[i] != 0; });
}

template <class Job>
void run_locators(const Slice& slice, Count count, const Job& job) {
  const Buffer<std::uint8_t> is_undone(slice.device, count);
  run_with_words(slice, job, count, nullptr, usual_search_words, is_undone.data());
  for (Count words = usual_search_words; words < slice.plan.search_words();) {
    const Buffer<Index> undone = list_undone(slice.device, count, is_undone.data());
    if (undone.empty()) return;
    words = smaller(16 * words, slice.plan.search_words());
    run_with_words(slice, job, undone.size(), undone.data(), words, is_undone.data());
  }
}

Buffer<Index> order_by_rule(const Slice& slice, const Buffer<Index>& rule_buffer) {
  Buffer<std::uint32_t> key_buffer(slice.device, rule_buffer.size());
  Buffer<Index> order_buffer(slice.device, rule_buffer.size());
  const Index* rules = rule_buffer.data();
  std::uint32_t* keys = key_buffer.data();
  Index* order = order_buffer.data();
  for_each(slice.device, rule_buffer.size(), [=] HEADRACE_HD(Count i) {
    keys[i] = rules[i];
    order[i] = static_cast<Index>(i);
  });
  sort_by_key(slice.device, key_buffer, order_buffer,
              static_cast<int>(std::bit_width(static_cast<unsigned>(slice.plan.rules))));
  return order_buffer;
}

}  // namespace

PairSet confirm_words(const Slice& slice, const PairSet& matches) {
  // Their marks and lists then fit the memory of the results.
  const Count most = larger<Count>(slice.plan.result_bytes / 16, 1);
  const PairList list(slice.device, matches);
  PairSet confirmed = slice.no_pairs();
  ConfirmWords job = {list.pairs(), slice.records, confirmed.bits()};
  for (; job.first < job.pairs.count; job.first += most)
    run_locators(slice, smaller(most, job.pairs.count - job.first), job);
  return confirmed;
}

bool add_spans(const Slice& slice, Count first_record, DeviceBatch& batch) {
  Device& device = slice.device;
  const Count count = batch.rules.size();
  const Buffer<Index> record_buffer(device, count);
  batch.span_offsets = Buffer<Count>(device, count + 1);
  Index* records = record_buffer.data();
  Count* offsets = batch.span_offsets.data();
  const MatchedLine* matched = batch.matched.data();
  const Index* rules = batch.rules.data();
  const Search* searches = slice.searches.rules;
  for_each(device, batch.matched.size(), [=] HEADRACE_HD(Count i) {
    for (Count pair = matched[i].rules_begin; pair < matched[i].rules_end; ++pair) {
      records[pair] = static_cast<Index>(first_record + matched[i].line);
      offsets[pair] = searches[rules[pair]].slots / 2;
    }
  });
  const Buffer<Index> order = order_by_rule(slice, batch.rules);
  FindSpans job = {order.data(), rules, records, offsets, nullptr};
  if (slice.plan.locate == Locate::all) run_locators(slice, count, job);
  const Count spans = lengths_to_offsets(device, batch.span_offsets);
  if (batch.lines > 1 && spans * Count{sizeof(Span)} > slice.plan.result_bytes) return false;
  batch.spans = Buffer<Span>(device, spans);
  job.spans = batch.spans.data();
  if (spans > 0) run_locators(slice, count, job);
  return true;
}

}  // namespace headrace::match
