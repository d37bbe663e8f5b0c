// The GPU peer: cuSPARSE's products, and Jacobi CG made of the fastest of them and cuBLAS.
#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "device_problem.hpp"
#include "headrace/context.hpp"

namespace headrace::bench {

struct PeerProduct {
  std::string name;
  double seconds;
  bool is_sliced;
};

struct PeerSolve {
  double seconds;
  int iterations;
  double total() const { return seconds; }
};

class CusparsePeer {
 public:
  // Times and checks each of cuSPARSE's products, and keeps the fastest.
  CusparsePeer(const Context& context, const Problem& problem, const DeviceProblem& on_device);
  ~CusparsePeer();

  // Fastest first.
  const std::vector<PeerProduct>& products() const;
  // Into the problem's x. Conversions and allocations are not timed.
  PeerSolve solve(double tolerance);

 private:
  struct Impl;
  std::unique_ptr<Impl> impl_;
};

}  // namespace headrace::bench
