#include "io/compressed_share.hpp"

#include <algorithm>
#include <atomic>

#include "io/row_exchange.hpp"

namespace headrace::io {

HostCsr assemble_own_rows(CompressedShare stored, const Input& input) {
  const auto& offsets = stored.offsets;
  const std::int64_t first = Share(offsets.back(), input.readers()).begin;
  Assembler assembler(stored.rows, stored.columns, input.threads(), stored.is_complex);
  std::atomic<bool> has_lower = false;
  std::atomic<bool> has_upper = false;

  const Blocks blocks{.size = std::ssize(stored.indices), .length = 1 << 14};
  run_tasks(blocks.count(), input.threads(), [&](std::int64_t block, int worker) {
    HostArray<Entry> batch(2 * doubles_per_number(stored.is_complex) * blocks.length);
    Entry* next = batch.data();
    std::int32_t line = std::ranges::upper_bound(offsets, first + blocks.begin(block)) - offsets.begin() - 1;
    for (auto i = blocks.begin(block); i < blocks.end(block); ++i) {
      while (first + i >= offsets[line + 1]) ++line;
      const std::int32_t index = stored.indices[i];
      const Scalar value = stored.values.empty() ? 1 : scalars_of(stored)[i];
      next = put_entry(next, stored.is_by_rows ? line : index, stored.is_by_rows ? index : line, value,
                       stored.is_complex, stored.symmetry);
      if (stored.symmetry != Symmetry::general && index != line && value != 0.0) {
        if (auto& has_side = index > line ? has_lower : has_upper; !has_side) has_side = true;
      }
    }
    assembler.add((std::int64_t{input.readers().rank} << 32) + block, worker, {batch.data(), next});
  });
  stored = {};
  return finish_mirrored_rows(assembler, input, has_lower, has_upper, "the type", "make its second letter U");
}

}  // namespace headrace::io
