#include "solve/precond/incomplete_factors.hpp"

#include "runtime/dialect.hpp"
#include "runtime/team.hpp"
#include "sparse/algebra.hpp"
#include "sparse/colouring.hpp"
#include "sparse/small_inverse.hpp"

namespace headrace {
namespace {

// A block of E that has lost all but this share of the matrix's own is replaced by that.
constexpr double least_kept_share = 0.02;

// Row i of the result is the row order[i], with its columns renamed and in their old order.
BlockMatrix renumbered(Device& device, const BlockMatrix& a, const Buffer<Index>& order_buffer,
                       const Index* places) {
  const Index nodes = a.pattern.rows;
  const int square = a.block * a.block;
  BlockMatrix result = {a.block,
                        BlockPattern{nodes, {device, Count{nodes} + 1}, {device, a.pattern.entries()}},
                        Buffer<double>(device, a.values.size())};
  const BlockRows from = a.rows().plain;
  const Index* order = order_buffer.data();
  Count* offsets = result.pattern.offsets.data();
  Index* indices = result.pattern.indices.data();
  double* values = result.values.data();
  for_each(device, nodes,
           [=] HEADRACE_HD(Count i) { offsets[i] = from.offsets[order[i] + 1] - from.offsets[order[i]]; });
  lengths_to_offsets(device, result.pattern.offsets);
  for_each_team(device, {nodes, a.values.size(), 4}, [=] HEADRACE_HD(Count i, Team team) {
    const Count first = from.offsets[order[i]];
    const Count length = offsets[i + 1] - offsets[i];
    for (Count k = team.lane; k < length; k += team.size)
      indices[offsets[i] + k] = places[from.indices[first + k]];
    for (Count e = team.lane; e < length * square; e += team.size)
      values[offsets[i] * square + e] = from.values[first * square + e];
  });
  return result;
}

struct FindPivots {
  // In the given order, with sorted rows.
  NodeRows a;
  const Index* order;
  const Index* places;
  // Of the colour.
  Index first;
  double definite_sign;
  double* inverses;

  HEADRACE_HD void operator()(Count item) const {
    const int n = a.block;
    const Index node = order[first + item];
    double own[max_node_unknowns * max_node_unknowns] = {};
    double lost[max_node_unknowns * max_node_unknowns] = {};
    double largest = 0;
    a.visit(a.row(node), 0, 1, [&](const NodeRows::Block& block) {
      for (int e = 0; e < n * n; ++e) {
        largest = larger(largest, std::fabs(block.real(e / n, e % n)));
        if (block.column == node) own[e] = block.real(e / n, e % n);
      }
      if (places[block.column] < first) add_loss(node, block, lost);
    });
    double* inverse = inverses + (first + item) * n * n;
    const bool pivots = definite_sign == 0;
    for (int e = 0; e < n * n; ++e) inverse[e] = own[e];
    const SmallInverse plain = invert_small(inverse, n, pivots);
    for (int e = 0; e < n * n; ++e) lost[e] = own[e] - lost[e];
    const SmallInverse reduced = invert_small(lost, n, pivots);
    const bool is_sound = reduced.is_regular() &&
                          (pivots || reduced.positive_pivots == (definite_sign > 0 ? n : 0)) &&
                          !(reduced.log_magnitude < plain.log_magnitude + n * std::log(least_kept_share));
    for (int e = 0; e < n * n; ++e) {
      const double lone = e / n == e % n ? (definite_sign < 0 ? -1 : 1) / (largest > 0 ? largest : 1) : 0;
      inverse[e] = is_sound ? lost[e] : plain.is_regular() ? inverse[e] : lone;
    }
  }

  // A_ij E_j^-1 A_ji.
  HEADRACE_HD void add_loss(Index node, const NodeRows::Block& block, double* lost) const {
    const int n = a.block;
    const NodeRows::Row row = a.row(block.column);
    const auto k = static_cast<Index>(first_where(
        0, row.length, [&](Count at) { return a.at(row, static_cast<Index>(at)).column >= node; }));
    if (k == row.length || a.at(row, k).column != node) return;
    const NodeRows::Block back = a.at(row, k);
    const double* inverse = inverses + Count{places[block.column]} * n * n;
    for (int e = 0; e < n * n; ++e) {
      double left = 0;
      for (int l = 0; l < n; ++l) left += block.real(e / n, l) * inverse[l * n + e % n];
      for (int j = 0; j < n; ++j) lost[e / n * n + j] += left * back.real(e % n, j);
    }
  }
};

// One colour in one direction. Its items are the columns of each node. `Most` unknowns fit the registers.
template <int Most>
struct SweepColour {
  BlockRows a;
  int n;
  const double* inverses;
  const Index* rows;
  Index first;
  Index last;
  bool goes_back;
  int width;
  const double* r;
  double* y;
  double* z;
  double factor;
  double kept;

  HEADRACE_HD void operator()(Count item, Team team) const {
    const Count node = first + (width == 1 ? item : item / width);
    const auto c = static_cast<int>(item - (node - first) * width);
    const Count length = a.offsets[node + 1] - a.offsets[node];
    const double* values = a.values + a.offsets[node] * n * n;
    double sums[Most] = {};
    for (Count k = team.lane; k < length; k += team.size) {
      const Index column = a.indices[a.offsets[node] + k];
      if (goes_back ? column < last : column >= first) continue;
      for (int j = 0; j < n; ++j) {
        const double x = y[(Count{column} * n + j) * width + c];
        HEADRACE_UNROLL
        for (int i = 0; i < Most; ++i) sums[i] -= i < n ? values[(i * length + k) * n + j] * x : 0;
      }
    }
    HEADRACE_UNROLL
    for (int i = 0; i < Most; ++i) {
      if (i < n) sums[i] = team.sum(sums[i]) + (goes_back ? 0 : r[Count{rows[node * n + i]} * width + c]);
    }
    for (int i = team.lane; i < n; i += team.size) {
      double& own = y[(node * n + i) * width + c];
      double value = goes_back ? own : 0;
      HEADRACE_UNROLL
      for (int j = 0; j < Most; ++j) value += j < n ? inverses[(node * n + i) * n + j] * sums[j] : 0;
      own = value;
      double& result = z[Count{rows[node * n + i]} * width + c];
      if (goes_back) result = factor * value + (kept != 0 ? kept * result : 0);
    }
  }
};

Buffer<Index> rows_in_order(Device& device, const Buffer<Index>& order_buffer, int n, const Index* rows) {
  Buffer<Index> buffer(device, order_buffer.size() * n);
  const Index* order = order_buffer.data();
  Index* to = buffer.data();
  for_each(device, buffer.size(),
           [=] HEADRACE_HD(Count i) { to[i] = rows[Count{order[i / n]} * n + i % n]; });
  return buffer;
}

}  // namespace

IncompleteFactors::IncompleteFactors(Device& device, const BlockMatrix& cells, const Index* rows,
                                     double definite_sign)
    : device_(device), inverses_(device, Count{cells.pattern.rows} * cells.block * cells.block) {
  Colouring colouring = colour_rows(device, arrays_of(cells.pattern, cells.pattern.rows));
  firsts_ = std::move(colouring.firsts);
  for (int colour = 0; colour < colours(); ++colour) {
    for_each(device, firsts_[colour + 1] - firsts_[colour],
             FindPivots{cells.rows(), colouring.order.data(), colouring.places.data(), firsts_[colour],
                        definite_sign, inverses_.data()});
  }
  a_ = renumbered(device, cells, colouring.order, colouring.places.data());
  rows_ = rows_in_order(device, colouring.order, cells.block, rows);
}

void IncompleteFactors::solve(const double* r, double* z, int width, double factor, double kept) const {
  const Buffer<double> y(device_, rows_.size() * width);
  const auto sweep = [&]<int Most>(int colour, bool goes_back) {
    const Count items = Count{firsts_[colour + 1] - firsts_[colour]} * width;
    for_each_team(
        device_, {items, items * (a_.pattern.entries() / a_.pattern.rows), 4},
        SweepColour<Most>{a_.rows().plain, a_.block, inverses_.data(), rows_.data(), firsts_[colour],
                          firsts_[colour + 1], goes_back, width, r, y.data(), z, factor, kept});
  };
  for (int step = 0; step < 2 * colours(); ++step) {
    const bool goes_back = step >= colours();
    const int colour = goes_back ? 2 * colours() - 1 - step : step;
    if (a_.block <= 2) {
      sweep.operator()<2>(colour, goes_back);
    } else {
      sweep.operator()<max_node_unknowns>(colour, goes_back);
    }
  }
}

}  // namespace headrace
