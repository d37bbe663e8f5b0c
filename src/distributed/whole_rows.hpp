// A part's rows entry by entry, the ghosts' columns included, read from whichever layout holds them. Files
// that use it are PORTABLE.
#pragma once

#include "distributed/matrix_part.hpp"
#include "runtime/team.hpp"

namespace headrace {

struct WholeRows {
  NodeRows own;
  OuterRows outer;
  const Index* user_rows;

  // Calls body(column, value) for this member's share of a row. Ghosts come after the part's own columns.
  template <class Body>
  HEADRACE_HD void visit(Count row, Team team, const Body& body) const {
    visit_own(row, team, body);
    visit_ghosts(row, team, body);
  }

  template <class Body>
  HEADRACE_HD void visit_own(Count row, Team team, const Body& body) const {
    const Index node = static_cast<Index>(row) / own.block;
    const auto i = static_cast<int>(row - node * own.block);
    own.visit(own.row(node), team.lane, team.size, [&](const NodeRows::Block& block) {
      for (int j = 0; j < own.block; ++j) body(block.column * own.block + j, block(i, j));
    });
  }

  template <class Body>
  HEADRACE_HD void visit_ghosts(Count row, Team team, const Body& body) const {
    const Count k = outer.find(user_row(user_rows, row));
    if (k == outer.csr.rows) return;
    for (Count entry = outer.csr.offsets[k] + team.lane; entry < outer.csr.offsets[k + 1]; entry += team.size)
      body(static_cast<Index>(own.rows() + outer.csr.indices[entry]), outer.csr.values[entry]);
  }
};

namespace detail {

// A GPU's team is sized for the mean row, and would take far too long over a hub's.
struct IsLongRow {
  static constexpr Index least_blocks = 512;
  NodeRows rows;

  HEADRACE_HD bool operator()(Count row) const {
    return rows.row(static_cast<Index>(row) / rows.block).length >= least_blocks;
  }
};

template <class Body>
struct VisitRows {
  WholeRows rows;
  // Null for all the others.
  const Index* long_rows;
  bool skips_long_rows;
  Body body;

  HEADRACE_HD void operator()(Count item, Team team) const {
    if (skips_long_rows && IsLongRow{rows.own}(item)) return;
    body(rows, long_rows != nullptr ? long_rows[item] : item, team);
  }
};

}  // namespace detail

// Queues body(rows, row, team) for a few rows, each with the largest team.
template <class Body>
void for_each_row(const MatrixPart& matrix, const Buffer<Index>& list, const Body& body) {
  const RowReader reader = matrix.stored->reader();
  const WholeRows rows = {reader.rows, matrix.outer, matrix.order.user_rows()};
  for_each_team(matrix.device(), {list.size(), list.size() * detail::IsLongRow::least_blocks},
                detail::VisitRows<Body>{rows, list.data(), false, body});
}

// The same for each row.
template <class Body>
void for_each_row(const MatrixPart& matrix, const Body& body) {
  Device& device = matrix.device();
  const RowReader reader = matrix.stored->reader();
  const WholeRows rows = {reader.rows, matrix.outer, matrix.order.user_rows()};
  Buffer<Index> long_rows;
  if (device.is_gpu() && rows.own.kind != NodeRows::Kind::diagonals)
    long_rows = list_where(device, matrix.rows, detail::IsLongRow{rows.own});
  for_each_team(device, {matrix.rows, rows.own.blocks * rows.own.block, 16},
                detail::VisitRows<Body>{rows, nullptr, !long_rows.empty(), body});
  if (!long_rows.empty()) for_each_row(matrix, long_rows, body);
}

// Collective. The vector with a value for each column that `visit` names.
inline DeviceInput<double> with_ghosts(const MatrixPart& matrix, const double* vector) {
  Device& device = matrix.device();
  if (!matrix.coupling) return {device, vector, matrix.rows};
  const Halo& halo = matrix.coupling->halo();
  Buffer<double> whole(device, halo.size());
  device.copy(whole.data(), vector, matrix.rows * sizeof(double));
  halo.share(whole.data());
  return whole;
}

}  // namespace headrace
