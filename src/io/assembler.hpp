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
#include "io/entry.hpp"
#include "io/pieces.hpp"

namespace headrace::io {

class Assembler {
 public:
  Assembler(std::int64_t rows, std::int64_t columns, int threads, bool is_complex = false);

  // Takes a batch of entries; `sequence` is its place among the batches. Workers may call it at once.
  void add(std::int64_t sequence, int worker, std::span<const Entry> entries);

  // Takes the entries that `produce(begin, end, emit)` gives through `emit(row, column, place)`, for each
  // block of `count` items. An item gives at most one entry, whose value is at that place of `values`.
  template <class Produce>
  void add_items(std::int64_t first_sequence, std::int64_t count, Scalars values, const Produce& produce);

  std::int64_t rows() const { return rows_; }
  std::int64_t columns() const { return columns_; }
  bool is_complex() const { return is_complex_; }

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
  bool is_complex_;
  int band_shift_ = 0;
  std::int64_t band_count_ = 0;
  Pieces<Entry> entries_;
  Pieces<std::uint32_t> band_starts_;  // band_count_ + 1 for each batch
};

template <class Produce>
void Assembler::add_items(std::int64_t first_sequence, std::int64_t count, Scalars values,
                          const Produce& produce) {
  const Blocks blocks{.size = count, .length = 1 << 15};
  std::vector<HostArray<Entry>> batches(threads_);
  run_tasks(blocks.count(), threads_, [&](std::int64_t block, int worker) {
    HostArray<Entry>& batch = batches[worker];
    batch.resize(doubles_per_number(values.is_complex) * blocks.length);
    Entry* next = batch.data();
    produce(blocks.begin(block), blocks.end(block),
            [&](std::int64_t row, std::int64_t column, std::int64_t place) {
              next = put_entry(next, static_cast<std::int32_t>(row), static_cast<std::int32_t>(column),
                               values[place], values.is_complex);
            });
    add(first_sequence + block, worker, {batch.data(), next});
  });
}

}  // namespace headrace::io
