#include "sparse/layouts/csr.hpp"

#include "runtime/parallel.hpp"
#include "sparse/layouts/products.hpp"

namespace headrace {
namespace {

using Tile = TiledCsrView::Tile;

// Also lists the rows that the tiles leave out.
std::pair<Buffer<Tile>, Buffer<Index>> cut_tiles(Device& device, const CsrArrays& csr) {
  const auto count = static_cast<Index>(divide_up(csr.entries + csr.rows, TiledCsrView::tile_work));
  Buffer<Tile> tile_buffer(device, count);
  const Buffer<Index> left_out_buffer(device, count);
  Tile* tiles = tile_buffer.data();
  Index* left_out = left_out_buffer.data();

  for_each(device, count, [=] HEADRACE_HD(Count tile) {
    const auto first_row_of = [&](Count t) {
      return first_where(0, csr.rows,
                         [&](Count row) { return csr.offsets[row] + row >= t * TiledCsrView::tile_work; });
    };
    const Count first = first_row_of(tile);
    Count last = first_row_of(tile + 1);
    const bool overflows = csr.offsets[last] - csr.offsets[first] > TiledCsrView::tile_capacity;
    if (overflows) --last;
    left_out[tile] = overflows ? static_cast<Index>(last) : -1;
    tiles[tile] = {csr.offsets[first], static_cast<Index>(first), static_cast<std::uint16_t>(last - first),
                   static_cast<std::uint16_t>(csr.offsets[last] - csr.offsets[first])};
  });

  Buffer<Index> long_rows =
      list_where(device, count, [=] HEADRACE_HD(Count tile) { return left_out[tile] >= 0; });
  auto* list = long_rows.data();
  for_each(device, long_rows.size(), [=] HEADRACE_HD(Count i) { list[i] = left_out[list[i]]; });
  return {std::move(tile_buffer), std::move(long_rows)};
}

class TiledCsr final : public StoredMatrix {
 public:
  TiledCsr(Device& device, DeviceCsr csr) : device_(device), csr_(std::move(csr)) {
    csr_.own(device);
    auto [tiles, long_rows] = cut_tiles(device, csr_.arrays());
    tiles_ = std::move(tiles);
    long_rows_ = LongRows::within(device, csr_.arrays(), std::move(long_rows));
  }

  Shape shape() const override { return shape_of(csr_.arrays()); }
  void apply(const Product& product) const override {
    run_product(device_, TiledCsrView{csr_.arrays(), tiles_.size(), tiles_.data(), long_rows_.view()},
                product);
  }

  std::size_t bytes() const override {
    return csr_bytes(csr_.arrays()) + tiles_.bytes() + long_rows_.bytes();
  }
  std::optional<CsrArrays> as_csr() const override { return csr_.arrays(); }
  Layout layout() const override { return Layout::csr; }
  std::string detail() const override { return "balanced tiles" + long_rows_.detail(); }

  RowReader reader() const override {
    const CsrArrays csr = csr_.arrays();
    return {{.nodes = csr.rows, .blocks = csr.entries, .plain = {csr.offsets, csr.indices, csr.values}}};
  }

  void refill(const CsrArrays& csr, const RowOrder& /*order*/) override {
    device_.copy(csr_.values.own_data(), csr.values, csr.entries * sizeof(double));
  }

 private:
  Device& device_;
  DeviceCsr csr_;
  Buffer<Tile> tiles_;
  LongRows long_rows_;
};

}  // namespace

std::unique_ptr<StoredMatrix> build_csr(Device& device, DeviceCsr csr) {
  return std::make_unique<TiledCsr>(device, std::move(csr));
}

std::size_t csr_bytes(const CsrArrays& csr) {
  return csr.entries * (sizeof(Index) + sizeof(double)) + (Count{csr.rows} + 1) * sizeof(Count);
}

}  // namespace headrace
