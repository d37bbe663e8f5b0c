// CSR with load balancing. The rows are grouped into tiles of about equal work, counting one for each entry
// and one for each row, and a row that would overfill its tile is split off.
#pragma once

#include <cstdint>
#include <memory>

#include "sparse/layouts/long_rows.hpp"
#include "sparse/operator.hpp"

namespace headrace {

struct TiledCsrView {
  // The most entries of a tile: 16 KB of products, which leaves room for several blocks on a multiprocessor.
  static constexpr int tile_capacity = 2048;
  // A tile takes the rows that start within this much work. The rest of the capacity is for its last row.
  static constexpr int tile_work = 1536;

  struct alignas(16) Tile {
    Count first_entry;
    Index first_row;
    std::uint16_t rows;
    std::uint16_t entries;
  };

  CsrArrays csr;
  Count tile_count;
  const Tile* tiles;
  LongRowsView long_rows;
};

std::unique_ptr<StoredMatrix> build_csr(Device& device, DeviceCsr csr);

// The size of the three arrays, to which the tiles add under 1%.
std::size_t csr_bytes(const CsrArrays& csr);

}  // namespace headrace
