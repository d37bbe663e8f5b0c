// The GPU peer: cuSPARSE's products, and Jacobi CG made of the fastest of them and cuBLAS.
#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "headrace/context.hpp"
#include "problem.hpp"
#include "runtime/buffer.hpp"

namespace headrace::bench {

// A problem as a user's CUDA program holds it.
struct DeviceProblem {
  DeviceProblem(const Context& context, const Problem& problem);
  CsrView view() const;
  std::span<const double> b_span() const { return {b.data(), static_cast<std::size_t>(b.size())}; }
  std::span<double> x_span() const { return {x.data(), static_cast<std::size_t>(x.size())}; }
  // Returns x, and fills it with NaN so that the next result cannot lean on it.
  std::vector<double> take_x() const;

  Device& device;
  Buffer<int> offsets;
  Buffer<int> indices;
  Buffer<double> values;
  Buffer<double> b;
  Buffer<double> x;
};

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
