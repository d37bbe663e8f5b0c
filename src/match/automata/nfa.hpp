// Glushkov's automaton: a position for each byte that the pattern can read, and no empty moves. A set of
// positions is a bit vector, and the moves are gathered so that each acts on a whole word of it.
#pragma once

#include <span>
#include <vector>

#include "match/automata/byte_classes.hpp"
#include "match/automata/relaxation.hpp"
#include "match/budget.hpp"
#include "match/program.hpp"

namespace headrace::match {

// Laid out as `Nfa` describes.
struct BuiltNfa {
  Count positions = 0;
  Index words = 0;
  ByteClasses classes;
  std::vector<Word> masks;
  std::vector<Count> first_moves;
  std::vector<Move> moves;
  // Whether any assertion tells these from other bytes.
  bool minds_words = false;
  bool minds_newlines = false;

  std::span<const Move> moves_from(Count word) const {
    return {moves.data() + first_moves[word], moves.data() + first_moves[word + 1]};
  }
  Count bytes() const {
    return sizeof(Word) * (masks.size() + first_moves.size()) + sizeof(Move) * moves.size();
  }
};

// Throws BadPattern where it would be too large.
BuiltNfa build_nfa(const Regex& regex, const Relaxation& relaxation, Room room);

}  // namespace headrace::match
