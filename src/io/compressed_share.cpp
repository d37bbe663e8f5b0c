#include "io/compressed_share.hpp"

#include <algorithm>
#include <atomic>
#include <vector>

#include "io/row_exchange.hpp"

namespace headrace::io {

HostCsr assemble_own_rows(CompressedShare stored, const Input& input) {
  const auto& offsets = stored.offsets;
  const std::int64_t first = Share(offsets.back(), input.readers()).begin;
  Assembler assembler(stored.rows, stored.columns, input.threads());
  std::atomic<bool> has_lower = false;
  std::atomic<bool> has_upper = false;

  const Blocks blocks{.size = std::ssize(stored.indices), .length = 1 << 14};
  run_tasks(blocks.count(), input.threads(), [&](std::int64_t block, int worker) {
    std::vector<Entry> batch;
    batch.reserve(2 * blocks.length);
    std::int32_t line = std::ranges::upper_bound(offsets, first + blocks.begin(block)) - offsets.begin() - 1;
    for (auto i = blocks.begin(block); i < blocks.end(block); ++i) {
      while (first + i >= offsets[line + 1]) ++line;
      const std::int32_t index = stored.indices[i];
      const double value = stored.values.empty() ? 1 : stored.values[i];
      if (value == 0) continue;
      const Entry entry = stored.is_by_rows ? Entry{line, index, value} : Entry{index, line, value};
      batch.push_back(entry);
      if (stored.symmetry != Symmetry::general && index != line) {
        batch.push_back(entry.mirror_image(mirror_sign(stored.symmetry)));
        if (auto& has_side = index > line ? has_lower : has_upper; !has_side) has_side = true;
      } else if (stored.symmetry == Symmetry::skew) {
        refuse("a skew-symmetric matrix has a zero diagonal, but ({0}, {0}) is {1}", line + 1, value);
      }
    }
    assembler.add((std::int64_t{input.readers().rank} << 32) + block, worker, batch);
  });
  stored = {};
  return finish_mirrored_rows(assembler, input, has_lower, has_upper, "the type", "make its second letter U");
}

}  // namespace headrace::io
