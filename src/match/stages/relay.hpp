// Walks automata through long records with many threads, and exactly.
//
// In a round, each thread takes a segment and guesses the state at its start, by walking the bytes just
// before it from the last state that is known. Most automata forget so quickly that the guess is right. The
// walk moves on through every segment up to the first whose guess differs from where its predecessor ended.
// After a wrong guess it takes fewer and longer segments, so an automaton that never forgets costs a small
// multiple of one thread's walk, in short launches.
#pragma once

#include "match/stages/stages.hpp"
#include "runtime/parallel.hpp"

namespace headrace::match {

// A pair on its way.
struct Relay {
  Pair pair;
  Bytes record;
  // The bytes after the last known state.
  Bytes rest;
  Count segment_bytes;
  // How many segments this round takes, and how many of them turn out right.
  Count legs;
  std::uint64_t right_legs;
};

// An Automata has:
//   words(rule)                           of a state, and `most_words` for any rule
//   start(rule, state)
//   walk(rule, state, spare, side, text)  where `side` lies before the text, and `spare` is a state's room
//   is_settled(rule, state)               whether no further text can matter
//   finish(pair, state, spare, side)      notes the result
template <class Automata>
struct Relays {
  static constexpr Count first_legs = 64;
  static constexpr Count growth = 4;
  static constexpr Count most_stretch = 16;

  Automata automata;
  Count count;
  Count most_legs_each;
  Count shortest_segment;
  Relay* relays;
  Word* known_states;
  // The number of each relay's legs, and then how many come before them.
  Count* legs_before;
  // For each leg: its guess, its end, and a spare.
  Word* leg_states;

  HEADRACE_HD Word* known(Count relay) const { return known_states + relay * automata.most_words; }
  HEADRACE_HD Word* guess(Count leg) const { return leg_states + 3 * leg * automata.most_words; }
  HEADRACE_HD Word* end(Count leg) const { return guess(leg) + automata.most_words; }
  HEADRACE_HD Word* spare(Count leg) const { return end(leg) + automata.most_words; }

  HEADRACE_HD void copy(const Relay& relay, Word* to, const Word* from) const {
    for (Index word = 0, words = automata.words(relay.pair.rule); word < words; ++word) to[word] = from[word];
  }
  HEADRACE_HD Count relay_of(Count leg) const {
    return first_where(0, count, [&](Count relay) { return legs_before[relay + 1] > leg; });
  }
  HEADRACE_HD void plan_round(Count i, Count wanted_legs) const {
    Relay& relay = relays[i];
    relay.legs =
        smaller(smaller(wanted_legs, most_legs_each), divide_up(relay.rest.size(), relay.segment_bytes));
    relay.right_legs = relay.legs;
    legs_before[i] = relay.legs;
  }

  HEADRACE_HD void start(Count i, Pair pair, Bytes record) const {
    relays[i] = {pair, record, record, shortest_segment};
    automata.start(pair.rule, known(i));
    plan_round(i, first_legs);
  }

  HEADRACE_HD void run(Count leg) const {
    const Count i = relay_of(leg);
    const Relay& relay = relays[i];
    const Count offset = (leg - legs_before[i]) * relay.segment_bytes;
    const Bytes own = {relay.rest.begin + offset,
                       relay.rest.begin + smaller(offset + relay.segment_bytes, relay.rest.size())};
    const Bytes lead = {own.begin - (offset > 0 ? relay.segment_bytes / 4 : 0), own.begin};
    copy(relay, guess(leg), known(i));
    automata.walk(relay.pair.rule, guess(leg), spare(leg), relay.record.side_before(lead.begin), lead);
    copy(relay, end(leg), guess(leg));
    automata.walk(relay.pair.rule, end(leg), spare(leg), relay.record.side_before(own.begin), own);
  }

  HEADRACE_HD void check(Count leg) const {
    const Count i = relay_of(leg);
    if (leg == legs_before[i]) return;
    for (Index word = 0, words = automata.words(relays[i].pair.rule); word < words; ++word) {
      if (guess(leg)[word] != end(leg - 1)[word])
        return atomic_lower(relays[i].right_legs, leg - legs_before[i]);
    }
  }

  HEADRACE_HD void advance(Count i) const {
    Relay& relay = relays[i];
    if (relay.legs == 0) return plan_round(i, 0);
    const auto right = static_cast<Count>(relay.right_legs);
    const Count last = legs_before[i] + right - 1;
    copy(relay, known(i), end(last));
    relay.rest.begin += smaller(right * relay.segment_bytes, relay.rest.size());
    if (relay.rest.size() == 0 || automata.is_settled(relay.pair.rule, known(i))) {
      automata.finish(relay.pair, known(i), spare(last), relay.record.side_before(relay.rest.begin));
      return plan_round(i, 0);
    }
    if (right < relay.legs && right < growth)
      relay.segment_bytes = smaller(2 * relay.segment_bytes, most_stretch * shortest_segment);
    plan_round(i, right == relay.legs ? growth * right : 2 * right);
  }
};

template <class Automata>
void run_relays(const Slice& slice, const PairSet& set, const Automata& automata) {
  Device& device = slice.device;
  // One wave of a GPU's threads, so a launch lasts as long as one leg on any card.
  const Count most_useful_legs = device.is_gpu() ? device.properties().resident_threads() : 1 << 18;
  const PairList list(device, set);
  const ListedPairs pairs = list.pairs();
  if (pairs.count == 0) return;
  const Records records = slice.records;
  const Count leg_bytes = sizeof(Relay) + sizeof(Count) + 4 * sizeof(Word) * automata.most_words;
  const Count most_legs = smaller(most_useful_legs, larger<Count>(slice.plan.scratch_bytes / leg_bytes, 1));
  const Buffer<Word> leg_states(device, 3 * most_legs * automata.most_words);

  for (Count first = 0; first < pairs.count; first += most_legs) {
    const Count count = smaller(most_legs, pairs.count - first);
    const Buffer<Relay> relay_buffer(device, count);
    const Buffer<Word> known_states(device, count * automata.most_words);
    Buffer<Count> legs_before(device, count + 1);
    const Relays<Automata> relays = {automata,
                                     count,
                                     most_legs / count,
                                     slice.plan.segment_bytes,
                                     relay_buffer.data(),
                                     known_states.data(),
                                     legs_before.data(),
                                     leg_states.data()};
    for_each(device, count, [=] HEADRACE_HD(Count i) {
      const Pair pair = pairs[first + i];
      relays.start(i, pair, records[pair.record]);
    });
    while (const Count legs = lengths_to_offsets(device, legs_before)) {
      for_each(device, legs, [=] HEADRACE_HD(Count leg) { relays.run(leg); });
      for_each(device, legs, [=] HEADRACE_HD(Count leg) { relays.check(leg); });
      for_each(device, count, [=] HEADRACE_HD(Count i) { relays.advance(i); });
    }
  }
}

}  // namespace headrace::match
