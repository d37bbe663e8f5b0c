// Sweeps over plain rows of blocks of any shape: the coarse levels of a multigrid, and the maps between them.
#pragma once

#include "runtime/device.hpp"
#include "sparse/spmm/spmm.hpp"
#include "sparse/sweep.hpp"

namespace headrace {

// The values of a node's rows follow each other, as in CSR.
struct PlainRowsView {
  Index nodes = 0;
  int block_rows = 1;
  int block_columns = 1;
  Count blocks = 0;
  // Null where every node has `width` blocks, of which those with a negative index are absent.
  const Count* offsets = nullptr;
  int width = 0;
  const Index* indices = nullptr;
  // A block's column is its index without this many low bits.
  int index_shift = 0;
  const float* values = nullptr;

  HEADRACE_HD Count first(Count node) const { return offsets != nullptr ? offsets[node] : node * width; }
  Count value_count() const { return blocks * block_rows * block_columns; }
  std::size_t bytes() const {
    return value_count() * sizeof(float) + blocks * sizeof(Index) +
           (offsets != nullptr ? nodes * sizeof(Count) : 0);
  }
};

namespace cpu {
void sweep(Device& device, const PlainRowsView& matrix, const Sweep& sweep);
}  // namespace cpu

namespace gpu {
void sweep(Device& device, const PlainRowsView& matrix, const Sweep& sweep);
}  // namespace gpu

// Owns nothing.
class PlainRows final : public SweepOperator {
 public:
  PlainRows(Device& device, const PlainRowsView& view) : device_(device), view_(view) {}

  void sweep(const Sweep& sweep) const override {
    if (sweep.width > 1) return spmm::sweep(device_, view_, sweep);
    if constexpr (with_cuda) {
      if (device_.is_gpu()) return gpu::sweep(device_, view_, sweep);
    }
    if (!sweep.is_skipped()) cpu::sweep(device_, view_, sweep);
  }

  std::size_t bytes() const override { return view_.bytes(); }

 private:
  Device& device_;
  PlainRowsView view_;
};

}  // namespace headrace
