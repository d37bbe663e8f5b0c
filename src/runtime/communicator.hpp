// The parts of one solve, as each of them sees the others. Every reduction of a solver goes through here.
#pragma once

#include <type_traits>
#include <vector>

#include "runtime/device.hpp"

namespace headrace {

class Communicator {
 public:
  virtual ~Communicator() = default;

  virtual int size() const = 0;
  // Queues the replacement of `count` doubles in device memory by their sums over all parts, with the same
  // bits on each.
  virtual void sum(double* values, int count) = 0;
  // Fills `all`, in host memory, with every part's `bytes` in order of rank.
  virtual void gather(const void* own, void* all, std::size_t bytes) = 0;

  // Every part's host value, merged by `+=` in order of rank.
  template <class Total>
  Total merge(const Total& own) {
    static_assert(std::is_trivially_copyable_v<Total>);
    std::vector<Total> parts(size());
    gather(&own, parts.data(), sizeof own);
    Total total{};
    for (const Total& part : parts) total += part;
    return total;
  }
};

// For a solve that has one part.
class SoleCommunicator final : public Communicator {
 public:
  int size() const override { return 1; }
  void sum(double* /*values*/, int /*count*/) override {}
  void gather(const void* own, void* all, std::size_t bytes) override { std::memcpy(all, own, bytes); }
};

}  // namespace headrace
