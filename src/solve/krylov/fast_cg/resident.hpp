// Conjugate gradients in one persistent kernel, for a matrix that fits in the GPU's shared memory. Such a
// solve is bound by latency, and this has two exchanges between blocks an iteration in place of three
// launches.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>

#include "solve/krylov/fast_cg/steps.hpp"
#include "solve/system.hpp"

namespace headrace {

struct ResidentCgView {
  static constexpr int max_blocks = 192;
  static constexpr int max_threads = 512;
  // In shared memory: a value, a product and a column for each entry; x, z, p, q, D and a start for each row.
  static constexpr Count bytes_per_entry = 20;
  static constexpr Count bytes_per_row = 44;
  // The sums of one iteration: the curvature, and the residual's three.
  static constexpr int mail_sums = 4;

  // What the other blocks need of a row: with beta, they form its next p themselves.
  struct alignas(16) Direction {
    double z;
    double p;
  };

  // A block's sum. Each word has half of its bits and the iteration's stamp, so a reader can tell when both
  // are new.
  struct alignas(16) Mail {
    std::uint64_t words[2];
  };

  CsrArrays csr;
  int blocks;
  int threads;
  std::size_t shared_bytes;
  const Index* first_rows;
  Direction* directions;
  Mail* mail;
};

class ResidentCg {
 public:
  // Nothing unless the system is one GPU's, in CSR, with a diagonal preconditioner, and fits.
  static std::optional<ResidentCg> plan(const System& system);

  // Queues up to `count` iterations, whose records follow scalars.record.
  void iterate(const CgVectors& vectors, const CgScalars& scalars, int count);

 private:
  Device* device_ = nullptr;
  ResidentCgView view_{};
  Buffer<Index> first_rows_;
  Buffer<ResidentCgView::Direction> directions_;
  Buffer<ResidentCgView::Mail> mail_;
  std::uint32_t last_stamp_ = 0;
};

namespace gpu {

// How much shared memory a block of the kernel may take.
std::size_t resident_cg_capacity(Device& device);
void run_resident_cg(Device& device, const ResidentCgView& view, const CgVectors& vectors,
                     const CgScalars& scalars, int count, std::uint32_t last_stamp);

}  // namespace gpu
}  // namespace headrace
