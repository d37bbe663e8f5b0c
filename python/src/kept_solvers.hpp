// The solvers that one device keeps between the calls of a compiled program, which has no place for them. A
// gradient then reuses the set-up of its solve, and new values reuse the analysis of their pattern.
#pragma once

#include <functional>
#include <list>
#include <mutex>

#include "headrace/solver.hpp"
#include "triplets.hpp"

namespace headrace::python {

// In the device's memory. With no offsets, the indices are (row, column) pairs. Either form may be padded.
struct StoredMatrix {
  std::int64_t size = 0;
  IndexView offsets;
  IndexView indices;
  ValueView values;
};

class KeptSolvers {
 public:
  explicit KeptSolvers(const std::string& device) : context_({.device = device}) {}

  // Calls `use` with a solver for that matrix, one caller at a time. If it throws, that solver is dropped.
  void lend(const StoredMatrix& matrix, const SolverOptions& options,
            const std::function<void(Solver&)>& use);

 private:
  struct Key {
    std::int64_t size;
    std::size_t entries;
    std::size_t offsets;
    std::uint64_t offset_hash;
    std::uint64_t index_hash;
    ScalarType type;
    Method method;
    Preconditioner precond;
    int block_size;
    std::uint64_t coordinate_hash;

    bool operator==(const Key& other) const = default;
  };
  struct Kept {
    Key key;
    std::uint64_t value_hash;
    Solver solver;
    // Without the padding.
    std::size_t entries;
    TripletOrder order;
  };

  Kept take(const Key& key, std::uint64_t value_hash, const StoredMatrix& matrix,
            const SolverOptions& options);
  Kept make(const Key& key, std::uint64_t value_hash, const StoredMatrix& matrix,
            const SolverOptions& options);

  Context context_;
  std::mutex mutex_;
  // The latest is first.
  std::list<Kept> kept_;
};

}  // namespace headrace::python
