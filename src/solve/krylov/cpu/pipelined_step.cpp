#include "solve/krylov/pipelined_step.hpp"

#include "runtime/cpu/threads.hpp"
#include "runtime/cpu/vectorized.hpp"

namespace headrace::cpu {
namespace {

constexpr Count piece_rows = 1024;

struct Sums {
  double values[OneSumScalars::sum_count] = {};

  void operator+=(const Sums& other) {
    for (int n = 0; n < OneSumScalars::sum_count; ++n) values[n] += other.values[n];
  }
};

template <bool IsJacobi>
Sums step_rows(PipelinedStep<true> step, Range rows) {
  // A constant here takes the branch out of the loop.
  step.diagonal.is_jacobi = IsJacobi;
  // One total for each vector lane: the compiler may not reorder a single one.
  constexpr int lanes = 8;
  double totals[4][lanes] = {};
  const auto move = [&](Count row, int lane) {
    double own[] = {totals[0][lane], totals[1][lane], totals[2][lane], totals[3][lane]};
    step(row, row, own);
#pragma GCC unroll 4
    for (int n = 0; n < 4; ++n) totals[n][lane] = own[n];
  };
  Count row = rows.first;
  for (; row + lanes <= rows.last; row += lanes) {
#pragma GCC ivdep
#pragma GCC unroll 1
    for (int lane = 0; lane < lanes; ++lane) move(row + lane, lane);
  }
  for (; row < rows.last; ++row) move(row, 0);

  Sums sums;
  for (int lane = 0; lane < lanes; ++lane)
    sums += {{totals[0][lane], totals[1][lane], totals[2][lane], totals[3][lane]}};
  return sums;
}

HEADRACE_VECTORIZED Sums step_piece(const PipelinedStep<true>& step, Range rows) {
  return step.diagonal.is_jacobi ? step_rows<true>(step, rows) : step_rows<false>(step, rows);
}

}  // namespace

void stream_pipelined(Device& device, Count rows, PipelinedStep<true> step, double* results) {
  if (!step.begin(0)) return;
  const Sums sums = sum_pieces(device, divide_up(rows, piece_rows), 9 * rows, [&](Count piece) {
    return step_piece(step, Range::of_piece(piece, piece_rows, rows));
  });
  std::ranges::copy(sums.values, results);
}

}  // namespace headrace::cpu
