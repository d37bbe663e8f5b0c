// Vectors pass through the first rank, which reads and writes their files. All of this is collective.
#pragma once

#include "distributed/communicator.hpp"
#include "headrace/dense.hpp"

namespace headrace::cli {

class RowShares {
 public:
  RowShares(Communicator& ranks, Count own_rows);

  Count first() const { return first_; }
  Count all() const { return all_; }

  // Only the first rank calls `read`, which returns every row. Each rank gets its own.
  HostDense deal(const std::function<HostDense()>& read) const;
  // Every row, on the first rank.
  HostDense collect(HostDense own) const;

 private:
  Communicator& ranks_;
  Count first_;
  Count all_;
  std::vector<Route> from_first_;
};

}  // namespace headrace::cli
