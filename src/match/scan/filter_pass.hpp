// One filter's way through a CPU thread's block of text.
//
// A lone walk waits for each of its loads, so the block is first walked in several lanes at once, across the
// records' ends. A record's true walk then goes only until it is in the state that its lane had there, which
// is nearly always at its first byte. From there on the lane's states are its own.
#pragma once

#include <algorithm>
#include <array>
#include <bit>

#include "match/program.hpp"
#include "match/walk/stride.hpp"

namespace headrace::match {

class FilterPass {
 public:
  FilterPass(const ProgramView& program, const Filter& filter)
      : filter_(filter),
        table_(program.wide + filter.table),
        classes_(program.byte_classes + filter.classes) {}

  void start(Bytes block) {
    block_end_ = block.end;
    piece_ = {block.begin, block.begin};
  }

  // Calls visit(end, finding) for each finding in turn, unless none has triggers. The records come in the
  // block's order.
  template <class Visit>
  void walk(Bytes record, const Visit& visit) {
    if (filter_.reach > 0 && is_quiet(record)) return;
    std::uint32_t state = filter_.start;
    const auto report = [&](const std::uint8_t* end, std::uint32_t own) {
      visit(end, table_[own + filter_.class_count]);
    };
    if (state >= filter_.first_with_finding) report(record.begin, state);
    for (const std::uint8_t* at = record.begin; at < record.end;) {
      if (at >= piece_.end) fill(at);
      auto place = static_cast<unsigned>(at - piece_.begin);
      const auto last = static_cast<unsigned>(
          std::min<Count>(record.end - piece_.begin, (place / lane_bytes + 1) * Count{lane_bytes}));
      at = piece_.begin + last;
      for (; place < last; ++place) {
        state = table_[state + classes_[piece_.begin[place]]];
        if (state == states_[place]) break;
        if (state >= filter_.first_with_finding) report(piece_.begin + place + 1, state);
      }
      if (place == last) continue;
      for (; place < last; place += word_bits) {
        for (Word bits = marks_from(findings_, place, last); bits != 0; bits &= bits - 1) {
          const unsigned marked = place + std::countr_zero(bits);
          report(piece_.begin + marked + 1, states_[marked]);
        }
      }
      state = states_[last - 1];
    }
    if (const std::uint32_t final = table_[state + filter_.class_count + 1]; final != 0)
      visit(record.end, final);
  }

 private:
  static constexpr unsigned lanes = 8;
  // No power of two, so that the lanes do not fall on the same sets of the cache.
  static constexpr unsigned lane_bytes = 272;
  static constexpr unsigned piece_bytes = lanes * lane_bytes;
  static_assert(piece_bytes % word_bits == 0);

  void fill(const std::uint8_t* from);

  using Marks = std::array<Word, piece_bytes / word_bits + 1>;

  // A lane has seen every literal of a record that lies within the piece.
  bool is_quiet(Bytes record) const {
    if (record.begin < piece_.begin || record.end > piece_.end) return false;
    const auto last = static_cast<unsigned>(record.end - piece_.begin);
    for (auto place = static_cast<unsigned>(record.begin - piece_.begin); place < last; place += word_bits) {
      if (marks_from(triggers_, place, last) != 0) return false;
    }
    return true;
  }

  static Word marks_from(const Marks& marks, unsigned place, unsigned last) {
    const unsigned skew = place % word_bits;
    const Word bits = marks[place / word_bits] >> skew | marks[place / word_bits + 1]
                                                             << 1 << (word_bits - 1 - skew);
    return bits & ~Word{0} >> (word_bits - std::min<unsigned>(last - place, word_bits));
  }

  Filter filter_;
  const std::uint32_t* table_;
  const std::uint8_t* classes_;
  const std::uint8_t* block_end_ = nullptr;
  Bytes piece_ = {};
  // After each of the piece's bytes, and a bit for those with a finding, and with triggers.
  std::array<std::uint32_t, piece_bytes> states_;
  Marks findings_ = {};
  Marks triggers_ = {};
};

}  // namespace headrace::match
