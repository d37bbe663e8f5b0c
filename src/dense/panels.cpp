// A warp takes a tile at a time, on the matrix units. Neighbouring warps read the same rows, so that the
// second-level cache serves all but the first.
#include "dense/panels.hpp"

#include "dense/warp_tiles.hpp"
#include "runtime/team.hpp"

namespace headrace::dense {
namespace {

constexpr int panel_warps = 4;
constexpr int panel_threads = panel_warps * warp_threads;
// Of a, in one tile of the inner products; and the rows of one step.
constexpr int tile_panels = 4;
constexpr int tile_height = tile_panels * panel_width;
constexpr int step_rows = 16;
// Enough to fill a card several times.
constexpr Count most_warps = 16384;
constexpr Count least_stretch = 256;
constexpr int combined_rows = 32;

struct NoScratch {};

struct PartialProducts {
  PanelSpan a;
  PanelSpan b;
  Count stretch;
  Count stretches;
  // By entry, and then by stretch.
  double* partial;

  HEADRACE_HD Count tiles() const { return divide_up(a.count, tile_panels) * b.count; }

  HEADRACE_HD void operator()(Count item, ThreadBlock block, NoScratch& /*shared*/) const {
    block.for_warps(panel_warps, [&](int warp, int /*turn*/) {
      const Count task = item * panel_warps + warp;
      if (task < tiles() * stretches) add_tile(task % tiles(), task / tiles());
    });
  }

  HEADRACE_HD void add_tile(Count tile, Count own) const {
    const auto first_panel = static_cast<int>(tile / b.count * tile_panels);
    const auto panel_of_b = static_cast<int>(tile % b.count);
    const Count last = smaller(a.rows, (own + 1) * stretch);
    SumTile<double, tile_height, panel_width> sums;
    for (Count first = own * stretch; first < last; first += step_rows) {
      LeftTile<double, tile_height, step_rows> left;
      RightTile<double, step_rows, panel_width> right;
      left.load([&](int column, int k) {
        const int panel = first_panel + column / panel_width;
        return panel < a.count && first + k < last
                   ? a[panel][(first + k) * panel_width + column % panel_width]
                   : 0.0;
      });
      right.load([&](int k, int column) {
        return first + k < last ? b[panel_of_b][(first + k) * panel_width + column] : 0.0;
      });
      sums.add(left, right);
    }
    sums.visit([&](int row, int column, double sum) {
      const Count i = first_panel * panel_width + row;
      const Count j = panel_of_b * panel_width + column;
      if (i < a.columns()) partial[(j * a.columns() + i) * stretches + own] = sum;
    });
  }
};

struct Combine {
  PanelSpan x;
  const double* c;
  PanelSpan y;
  bool adds;

  HEADRACE_HD Count tasks() const { return divide_up(x.rows, combined_rows) * y.count; }

  HEADRACE_HD void operator()(Count item, ThreadBlock block, NoScratch& /*shared*/) const {
    block.for_warps(panel_warps, [&](int warp, int /*turn*/) {
      const Count task = item * panel_warps + warp;
      if (task < tasks()) write_tile(task / y.count * combined_rows, static_cast<int>(task % y.count));
    });
  }

  HEADRACE_HD void write_tile(Count first, int target) const {
    SumTile<double, combined_rows, panel_width> sums;
    for (int panel = 0; panel < x.count; ++panel) {
      LeftTile<double, combined_rows, panel_width> left;
      RightTile<double, panel_width, panel_width> right;
      left.load([&](int row, int k) {
        return first + row < x.rows ? x[panel][(first + row) * panel_width + k] : 0.0;
      });
      right.load([&](int k, int column) {
        return c[Count{target * panel_width + column} * x.columns() + panel * panel_width + k];
      });
      sums.add(left, right);
    }
    Warp::synchronize();
    sums.visit([&](int row, int column, double sum) {
      if (first + row >= x.rows) return;
      double& place = y[target][(first + row) * panel_width + column];
      place = adds ? place + sum : sum;
    });
  }
};

}  // namespace

std::vector<double> inner_products_by_warps(Device& device, PanelSpan a, PanelSpan b) {
  const Count entries = Count{a.columns()} * b.columns();
  if (entries == 0 || a.rows == 0) return std::vector<double>(entries);
  PartialProducts body = {a, b};
  body.stretch =
      round_up(larger(least_stretch, divide_up(a.rows, divide_up(most_warps, body.tiles()))), step_rows);
  const Count stretches = body.stretches = divide_up(a.rows, body.stretch);
  const Buffer<double> partial_buffer(device, entries * stretches);
  const double* partial = body.partial = partial_buffer.data();
  for_each_block<NoScratch, panel_threads>(
      device, {divide_up(body.tiles() * stretches, panel_warps), entries * a.rows, panel_threads}, body);

  const Buffer<double> totals(device, entries);
  double* total = totals.data();
  for_each_team(device, {entries, entries * stretches}, [=] HEADRACE_HD(Count entry, Team team) {
    double sum = 0;
    for (Count k = team.lane; k < stretches; k += team.size) sum += partial[entry * stretches + k];
    sum = team.sum(sum);
    if (team.leads()) total[entry] = sum;
  });
  return totals.to_host();
}

void combine_by_warps(Device& device, PanelSpan x, const double* c, PanelSpan y, Into into) {
  const DeviceInput<double> coefficients(device, c, Count{x.columns()} * y.columns());
  const Combine body = {x, coefficients.data(), y, into == Into::add};
  for_each_block<NoScratch, panel_threads>(
      device, {divide_up(body.tasks(), panel_warps), y.size() * x.columns(), panel_threads}, body);
}

}  // namespace headrace::dense
