// How slots that want the same line in a round settle it: each stamps the line, and the highest stamp wins.
#pragma once

#include "queens/kernels/board.hpp"

#ifndef __OPENCL_VERSION__
namespace headrace::queens {
#endif

// It rises with the rounds, so old claims need no clearing. A slot that always lost would fall far behind.
HEADRACE_FUNCTION Word stamp_of(Board board, Word round, Word stripe) {
  return round * board.slots + stripe + 1;
}

HEADRACE_FUNCTION HEADRACE_STATE Word* claim_on(Board board, Word line) {
  return board.claims + (line & (claims_per_slot * board.slots - 1));
}

HEADRACE_FUNCTION void claim_line(Board board, Word line, Word stamp) {
  HEADRACE_STATE Word* const highest = claim_on(board, line);
  if (board.is_alone != 0) {
    *highest = *highest < stamp ? stamp : *highest;
  } else {
    atomic_max(highest, stamp);
  }
}

HEADRACE_FUNCTION void claim(Board board, Word row, Word column, Word stamp) {
  claim_line(board, sum_diagonal(row, column), stamp);
  claim_line(board, difference_diagonal(board.size, row, column), stamp);
}

HEADRACE_FUNCTION bool has_won(Board board, Word row, Word column, Word stamp) {
  return *claim_on(board, sum_diagonal(row, column)) == stamp &&
         *claim_on(board, difference_diagonal(board.size, row, column)) == stamp;
}

#ifndef __OPENCL_VERSION__
}  // namespace headrace::queens
#endif
