// A row of a panel is one vector register, or two. Rows are taken in stretches that stay in cache while each
// pair of panels has its turn.
#include <cstring>

#include "dense/panels.hpp"
#include "runtime/cpu/threads.hpp"
#include "runtime/cpu/vectorized.hpp"

namespace headrace::dense {
namespace {

constexpr Count stretch_rows = 256;
// Each has partial sums of its own.
constexpr Count most_pieces = 128;
constexpr Count most_partial_sums = 1 << 23;

using Tile = double[panel_width][panel_width];

// tile[i] += weights(i, k) times row k, for k up to `depth`. A few rows of the tile at a time fill the
// registers of every width.
template <class Weight>
void add_rows(Tile& tile, const double* rows, Count depth, const Weight& weight) {
  constexpr int together = 4;
  for (int first = 0; first < panel_width; first += together) {
    double sums[together][panel_width];
    std::memcpy(sums, tile[first], sizeof sums);
    for (Count k = 0; k < depth; ++k) {
#pragma GCC unroll 4
      for (int i = 0; i < together; ++i) {
        const double factor = weight(first + i, k);
#pragma omp simd
        for (int lane = 0; lane < panel_width; ++lane) sums[i][lane] += factor * rows[k * panel_width + lane];
      }
    }
    std::memcpy(tile[first], sums, sizeof sums);
  }
}

HEADRACE_VECTORIZED void add_products(PanelSpan a, PanelSpan b, cpu::Range range, double* sums) {
  for (Count first = range.first; first < range.last; first += stretch_rows) {
    const Count depth = smaller(stretch_rows, range.last - first);
    for (int p = 0; p < a.count; ++p) {
      for (int q = 0; q < b.count; ++q) {
        const double* weights = b[q] + first * panel_width;
        Tile tile = {};
        add_rows(tile, a[p] + first * panel_width, depth,
                 [&](int column, Count k) { return weights[k * panel_width + column]; });
        for (int j = 0; j < panel_width; ++j) {
          double* column = sums + Count{q * panel_width + j} * a.columns() + p * panel_width;
          for (int i = 0; i < panel_width; ++i) column[i] += tile[j][i];
        }
      }
    }
  }
}

// `c` is by panels of y, and then row by row.
HEADRACE_VECTORIZED void combine_stretch(PanelSpan x, const double* c, PanelSpan y, bool adds,
                                         cpu::Range range) {
  const Count length = range.last - range.first;
  const std::size_t bytes = length * panel_width * sizeof(double);
  alignas(64) Tile tiles[stretch_rows / panel_width];
  alignas(64) Tile edge = {};
  for (int q = 0; q < y.count; ++q) {
    double* target = y[q] + range.first * panel_width;
    std::memset(tiles, 0, sizeof tiles);
    if (adds) std::memcpy(tiles, target, bytes);
    for (int p = 0; p < x.count; ++p, c += panel_width * panel_width) {
      for (Count row = 0; row < length; row += panel_width) {
        const double* weights = x[p] + (range.first + row) * panel_width;
        if (length - row < panel_width)
          weights =
              static_cast<double*>(std::memcpy(edge, weights, (length - row) * panel_width * sizeof(double)));
        add_rows(tiles[row / panel_width], c, panel_width,
                 [&](int i, Count k) { return weights[i * panel_width + k]; });
      }
    }
    std::memcpy(target, tiles, bytes);
  }
}

}  // namespace

std::vector<double> inner_products(Device& device, PanelSpan a, PanelSpan b) {
  if (device.is_gpu()) return inner_products_by_warps(device, a, b);
  const Count entries = Count{a.columns()} * b.columns();
  std::vector<double> total(entries);
  if (entries == 0 || a.rows == 0) return total;
  const Count length =
      round_up(divide_up(a.rows, smaller(most_pieces, divide_up(most_partial_sums, entries))), stretch_rows);
  const Count pieces = divide_up(a.rows, length);
  const auto partial = Buffer<double>::zeros(device, pieces * entries);
  cpu::for_pieces(device, pieces, a.size() * b.count, [&](Count piece) {
    add_products(a, b, cpu::Range::of_piece(piece, length, a.rows), partial.data() + piece * entries);
  });
  for (Count piece = 0; piece < pieces; ++piece) {
    for (Count entry = 0; entry < entries; ++entry) total[entry] += partial.data()[piece * entries + entry];
  }
  return total;
}

void combine(Device& device, PanelSpan x, const double* c, PanelSpan y, Into into) {
  if (device.is_gpu()) return combine_by_warps(device, x, c, y, into);
  const Count depth = x.columns();
  std::vector<double> rows(depth * y.columns());
  for (Count j = 0; j < y.columns(); ++j) {
    for (Count k = 0; k < depth; ++k)
      rows[(j / panel_width * depth + k) * panel_width + j % panel_width] = c[j * depth + k];
  }
  cpu::for_pieces(device, divide_up(x.rows, stretch_rows), x.size() * y.count, [&](Count piece) {
    combine_stretch(x, rows.data(), y, into == Into::add, cpu::Range::of_piece(piece, stretch_rows, x.rows));
  });
}

}  // namespace headrace::dense
