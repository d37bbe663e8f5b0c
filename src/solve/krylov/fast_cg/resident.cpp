#include "solve/krylov/fast_cg/resident.hpp"

#include <algorithm>

#include "runtime/parallel.hpp"

namespace headrace {
namespace {

using View = ResidentCgView;

// Up to here one block, which exchanges nothing, is quicker than several.
constexpr Count single_block_bytes = 200 << 10;
// With less than this each, more blocks only lengthen the exchanges.
constexpr Count least_block_bytes = 40 << 10;
// More threads lengthen the block's sums.
constexpr Count entries_per_thread = 4;

HEADRACE_HD Count bytes_before(const CsrArrays& csr, Count row) {
  return csr.offsets[row] * View::bytes_per_entry + row * View::bytes_per_row;
}

// Gives each block about the same bytes, and returns the most that one got.
Count share_rows(Device& device, const CsrArrays& csr, Count blocks, Index* first_rows) {
  const auto add_block = [=] HEADRACE_HD(Count block, Largest<Count> & most) {
    const auto first_row_of = [&](Count b) {
      const Count bytes = bytes_before(csr, csr.rows) * b / blocks;
      return first_where(0, csr.rows, [&](Count row) { return bytes_before(csr, row) >= bytes; });
    };
    const Count first = first_row_of(block);
    const Count last = first_row_of(block + 1);
    if (block == 0) first_rows[0] = 0;
    first_rows[block + 1] = static_cast<Index>(last);
    most.add(bytes_before(csr, last) - bytes_before(csr, first));
  };
  return reduce<Largest<Count>>(device, blocks, add_block).value;
}

}  // namespace

std::optional<ResidentCg> ResidentCg::plan(const System& system) {
  Device& device = system.device;
  const std::optional<CsrArrays> csr = system.matrix.as_csr();
  if (!device.properties().has_grid_barrier || !csr || system.rows == 0 ||
      system.preconditioner->fusion() == Fusion::none || system.communicator.size() > 1) {
    return std::nullopt;
  }
  // The row starts have one more element than there are rows.
  Count capacity = 0;
  if constexpr (with_cuda) capacity = gpu::resident_cg_capacity(device) - sizeof(Index);
  const Count bytes = csr->entries * View::bytes_per_entry + csr->rows * View::bytes_per_row;
  const Count most_blocks = std::min(device.properties().multiprocessors, View::max_blocks);
  if (bytes > most_blocks * capacity) return std::nullopt;
  const Count blocks = bytes <= std::min(single_block_bytes, capacity)
                           ? 1
                           : std::min(divide_up(bytes, least_block_bytes), most_blocks);

  ResidentCg cg;
  cg.device_ = &device;
  cg.first_rows_ = {device, blocks + 1};
  const Count block_bytes = share_rows(device, *csr, blocks, cg.first_rows_.data());
  if (block_bytes > capacity) return std::nullopt;
  cg.directions_ = {device, csr->rows};
  cg.mail_ = Buffer<View::Mail>::zeros(device, View::mail_sums * blocks);
  const Count threads = round_up(divide_up(csr->entries, blocks * entries_per_thread), 128);
  cg.view_ = {.csr = *csr,
              .blocks = static_cast<int>(blocks),
              .threads = static_cast<int>(std::clamp<Count>(threads, 128, View::max_threads)),
              .shared_bytes = block_bytes + sizeof(Index),
              .first_rows = cg.first_rows_.data(),
              .directions = cg.directions_.data(),
              .mail = cg.mail_.data()};
  return cg;
}

void ResidentCg::iterate(const CgVectors& vectors, const CgScalars& scalars, int count) {
  if constexpr (with_cuda) gpu::run_resident_cg(*device_, view_, vectors, scalars, count, last_stamp_);
  last_stamp_ += count;
}

}  // namespace headrace
