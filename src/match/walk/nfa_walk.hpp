// A rule's exact NFA on its way through a record. Few of its words are active at once, so one more word says
// which: its bit b stands for the words b, b + 64 and so on.
#pragma once

#include "match/walk/stride.hpp"
#include "match/walk/words.hpp"

namespace headrace::match {

class NfaWalk {
 public:
  // `active` holds the positions to go on from, and `spare` as many words of anything. `before` is what lies
  // in front of the text.
  HEADRACE_HD NfaWalk(const ProgramView& program, const Nfa& nfa, Word* active, Word* spare, Side before)
      : classes_(program.byte_classes + nfa.classes),
        masks_(program.masks + nfa.masks),
        first_moves_(program.first_moves + nfa.first_moves),
        moves_(program.moves),
        words_(nfa.words),
        end_column_(nfa.columns - 1),
        active_(active),
        next_(spare),
        before_(before) {
    for (Index word = 0; word < words_; ++word) {
      if (active[word] != 0) live_ |= Word{1} << word % word_bits;
      spare[word] = 0;
    }
  }

  // In one of the two arrays.
  HEADRACE_HD const Word* active() const { return active_; }
  HEADRACE_HD bool has_matched() const { return has_matched_; }
  HEADRACE_HD bool is_idle() const { return live_ == 0; }

  HEADRACE_HD void take(const Stride& stride) {
    stride.for_each([&](unsigned byte) { step(classes_[byte], side_of(byte)); });
  }

  HEADRACE_HD void take(Bytes text) {
    while (text.size() > 0 && !has_matched_) take(Stride(text));
  }

  HEADRACE_HD void take_end() { step(end_column_, Side::edge); }

 private:
  HEADRACE_HD void step(Count column, Side after) {
    const Word* mask = masks_ + column * (words_ + 1);
    const Surroundings here = between(before_, after);
    before_ = after;
    if (has_matched_ || (live_ | mask[words_]) == 0) return;

    Word reached = mask[words_] != 0 ? follow(words_, 1, here, mask) : 0;
    for (Word live = live_; live != 0; live &= live - 1) {
      for (Index word = lowest_one(live); word < words_; word += word_bits) {
        if (active_[word] == 0) continue;
        reached |= follow(word, active_[word], here, mask);
        active_[word] = 0;
      }
    }
    live_ = reached;
    Word* const cleared = active_;
    active_ = next_;
    next_ = cleared;
    has_matched_ = (active_[0] & 1) != 0;
  }

  // Returns the words that it reaches, as `live_` has them.
  HEADRACE_HD Word follow(Index word, Word active, Surroundings here, const Word* mask) {
    Word reached = 0;
    const Move* const last = moves_ + first_moves_[word + 1];
    for (const Move* move = moves_ + first_moves_[word]; move != last; ++move) {
      const Word moving = active & move->from;
      if (moving == 0 || (move->surroundings & here) == 0) continue;
      const Word arriving = (move->to != 0 ? move->to : turned_left(moving, move->turn)) & mask[move->word];
      next_[move->word] |= arriving;
      reached |= Word{arriving != 0} << move->word % word_bits;
    }
    return reached;
  }

  const std::uint8_t* classes_;
  const Word* masks_;
  const Count* first_moves_;
  const Move* moves_;
  Index words_;
  Index end_column_;
  Word* active_;
  Word* next_;
  Word live_ = 0;
  Side before_;
  bool has_matched_ = (active_[0] & 1) != 0;
};

}  // namespace headrace::match
