// What `headrace solve` reads: under mpirun, this rank's rows of it.
#pragma once

#include "job.hpp"
#include "row_shares.hpp"

namespace headrace::cli {

struct SolveInputs {
  SolveInputs(Job& job, const SolveArguments& arguments);

  // The user's, or that of the coordinates.
  int block_size;
  // On the first rank, as the file has them.
  HostDense points;
  HostCsr a;
  RowShares shares;
  HostDense b;
  std::optional<HostDense> guess;
  // Point by point.
  std::vector<double> coordinates;
  int dimensions = 3;
};

// Where no b is given, b is A x* for this x*. It is a function of the row, so that no rank needs another's.
inline double known_solution(std::int64_t row) { return static_cast<double>(scramble(row) >> 11) * 0x1p-53; }

}  // namespace headrace::cli
