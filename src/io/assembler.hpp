// From entries in any order to normalised CSR, in parallel and without atomics.
//
// Rows are cut into a few hundred bands. The thread that has a batch of entries groups it by band while it
// is in cache. Then one thread takes each band, visits the batches in their order, and sorts the band's
// entries into their place in the matrix, which is again small enough for the cache. Both steps are stable,
// so duplicates are summed in the order of the file, whatever the threads do.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "base/tasks.hpp"
#include "headrace/csr.hpp"
#include "io/pieces.hpp"

namespace headrace::io {

enum class Symmetry { general, symmetric, skew };

inline double mirror_sign(Symmetry symmetry) { return symmetry == Symmetry::skew ? -1 : 1; }

// Indices count from 0 and are in range.
struct Entry {
  std::int32_t row;
  std::int32_t tagged_column;  // complemented in a mirror image, which keeps an entry at 16 bytes
  double value;

  // What a symmetric file implies across the diagonal.
  Entry mirror_image(double sign) const { return {tagged_column, ~row, sign * value}; }
  bool is_mirror_image() const { return tagged_column < 0; }
  std::int32_t column() const { return is_mirror_image() ? ~tagged_column : tagged_column; }
};

class Assembler {
 public:
  Assembler(std::int64_t rows, std::int64_t columns, int threads);

  // Takes a batch of entries; `sequence` is its place among the batches. Workers may call it at once.
  void add(std::int64_t sequence, int worker, std::span<const Entry> entries);

  // Takes the entries that `produce(begin, end, emit)` gives through `emit(row, column, value)`, for each
  // block of `count` items. An item gives at most one entry.
  template <class Produce>
  void add_items(std::int64_t first_sequence, std::int64_t count, const Produce& produce);

  std::int64_t rows() const { return rows_; }
  std::int64_t columns() const { return columns_; }

  // For passing the entries on instead of finishing. Those of one row are in the order they came in.
  std::vector<Pieces<Entry>::Piece> batches() const { return entries_.in_order(); }
  void release() { entries_.release(); }

  // The first place that has both a stored entry and a mirror image.
  std::optional<Entry> find_mirror_clash() const;

  HostCsr finish();

 private:
  class Batches;

  std::int64_t rows_;
  std::int64_t columns_;
  int threads_;
  int band_shift_ = 0;
  std::int64_t band_count_ = 0;
  Pieces<Entry> entries_;
  Pieces<std::uint32_t> band_starts_;  // band_count_ + 1 for each batch
};

template <class Produce>
void Assembler::add_items(std::int64_t first_sequence, std::int64_t count, const Produce& produce) {
  const Blocks blocks{.size = count, .length = 1 << 15};
  std::vector<HostArray<Entry>> batches(threads_);
  run_tasks(blocks.count(), threads_, [&](std::int64_t block, int worker) {
    HostArray<Entry>& batch = batches[worker];
    batch.resize(blocks.length);
    std::size_t size = 0;
    produce(blocks.begin(block), blocks.end(block), [&](std::int64_t row, std::int64_t column, double value) {
      if (value != 0)
        batch[size++] = {static_cast<std::int32_t>(row), static_cast<std::int32_t>(column), value};
    });
    add(first_sequence + block, worker, std::span(batch).first(size));
  });
}

}  // namespace headrace::io
