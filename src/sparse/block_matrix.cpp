#include "sparse/block_matrix.hpp"

#include "runtime/team.hpp"
#include "sparse/collect_pattern.hpp"

namespace headrace {
namespace {

HEADRACE_HD Count count_present(const NodeRows& rows, const NodeRows::Row& row, Team team) {
  if (rows.kind != NodeRows::Kind::diagonals) return row.length;
  int count = 0;
  rows.visit(row, team.lane, team.size, [&](const NodeRows::Block& /*block*/) { ++count; });
  return team.sum(count);
}

// A team to each piece, since one such row may be much of the matrix. They are in the user's order already.
void restore_long_rows(Device& device, const LongRowsView& rows, const Index* user_rows, const Count* offsets,
                       Index* indices, double* values) {
  for_each_team(device, {rows.piece_count, rows.piece_count * LongRowsView::piece_length},
                [=] HEADRACE_HD(Count number, Team team) {
                  const Count i = first_where(
                      0, rows.count, [&](Count other) { return rows.first_pieces[other + 1] > number; });
                  const LongRowsView::Piece piece = rows.pieces[number];
                  const Count first = offsets[user_row(user_rows, rows.rows[i])] + piece.first -
                                      rows.pieces[rows.first_pieces[i]].first;
                  for (int k = team.lane; k < piece.length; k += team.size) {
                    indices[first + k] =
                        static_cast<Index>(user_row(user_rows, rows.indices[piece.first + k]));
                    if (values != nullptr) values[first + k] = rows.values[piece.first + k];
                  }
                });
}

// For the blocks that are present, and those of `more_offsets` if given. The indices are left unwritten.
BlockPattern make_room(Device& device, const NodeRows& rows, const Count* more_offsets) {
  BlockPattern pattern = {rows.nodes, {device, Count{rows.nodes} + 1}};
  Count* offsets = pattern.offsets.data();
  for_each_team(device, {rows.nodes, rows.kind == NodeRows::Kind::diagonals ? rows.blocks : 0},
                [=] HEADRACE_HD(Count node, Team team) {
                  const Count length = count_present(rows, rows.row(node), team);
                  const Count more =
                      more_offsets != nullptr ? more_offsets[node + 1] - more_offsets[node] : 0;
                  if (team.leads()) offsets[node] = length + more;
                });
  pattern.indices = {device, lengths_to_offsets(device, pattern.offsets)};
  return pattern;
}

struct NodeColumns {
  BlockRows csr;
  int block;
  Renumbering order;

  template <class Add>
  HEADRACE_HD void operator()(Count node, int first, int step, const Add& add) const {
    for (int i = 0; i < block; ++i) {
      const Count row = user_row(order.old_of_new, node * block + i);
      if (row < 0) continue;
      for (Count entry = csr.offsets[row] + first; entry < csr.offsets[row + 1]; entry += step)
        add(static_cast<Index>(user_row(order.new_of_old, csr.indices[entry])) / block);
    }
  }
};

}  // namespace

BlockMatrix side_by_side(Device& device, const NodeRows& left, const NodeRows& right) {
  const int m = left.block;
  const BlockRows outer = right.plain;
  BlockMatrix matrix = {m, make_room(device, left, outer.offsets)};
  matrix.values = {device, matrix.pattern.entries() * m * m};
  const Count* offsets = matrix.pattern.offsets.data();
  Index* indices = matrix.pattern.indices.data();
  double* values = matrix.values.data();
  for_each_team(device, {left.nodes, left.blocks, 2}, [=] HEADRACE_HD(Count node, Team team) {
    const Count first = offsets[node];
    const Count length = offsets[node + 1] - first;
    const auto store = [&](Count k, Index column, const NodeRows::Block& block) {
      indices[first + k] = column;
      if (m == 1) values[first + k] = *block.values;
      for (int i = 0; m > 1 && i < m; ++i) {
        for (int j = 0; j < m; ++j) values[(first * m + i * length + k) * m + j] = block(i, j);
      }
    };
    if (team.size == 1 && m == 1) {
      // A thread that has the row to itself can count as it goes.
      Count entry = first;
      left.visit(left.row(node), 0, 1, [&](const NodeRows::Block& block) {
        indices[entry] = block.column;
        values[entry++] = *block.values;
      });
    } else {
      visit_in_order(left, left.row(node), team,
                     [&](Count k, const NodeRows::Block& block) { store(k, block.column, block); });
    }
    const Count added = outer.offsets[node + 1] - outer.offsets[node];
    for (Count k = team.lane; k < added; k += team.size) {
      store(length - added + k, left.nodes + outer.indices[outer.offsets[node] + k],
            {0, outer.values + (outer.offsets[node] * m + k) * m, added * m, 1});
    }
  });
  return matrix;
}

BlockPattern pattern_of(Device& device, const NodeRows& rows) {
  BlockPattern pattern = make_room(device, rows, nullptr);
  const Count* offsets = pattern.offsets.data();
  Index* indices = pattern.indices.data();
  for_each_team(device, {rows.nodes, rows.blocks, 2}, [=] HEADRACE_HD(Count node, Team team) {
    visit_in_order(rows, rows.row(node), team, [&](Count place, const NodeRows::Block& block) {
      indices[offsets[node] + place] = block.column;
    });
  });
  return pattern;
}

BlockMatrix restore_csr(Device& device, const NodeRows& rows, const RowOrder& order, Parts parts) {
  const Index* user_rows = order.user_rows();
  const int size = rows.block;
  BlockMatrix csr = {.pattern = BlockPattern{static_cast<Index>(rows.rows()), {device, rows.rows() + 1}}};
  Count* offsets = csr.pattern.offsets.data();
  for_each_team(device, {rows.nodes, rows.kind == NodeRows::Kind::diagonals ? rows.blocks : 0},
                [=] HEADRACE_HD(Count node, Team team) {
                  const Count length = size * count_present(rows, rows.row(node), team);
                  for (int i = team.lane; i < size; i += team.size)
                    offsets[user_row(user_rows, node * size) + i] = length;
                });
  csr.pattern.indices = {device, lengths_to_offsets(device, csr.pattern.offsets)};
  if (parts == Parts::pattern_and_values) csr.values = {device, csr.pattern.entries()};

  Index* indices = csr.pattern.indices.data();
  double* values = csr.values.data();
  for_each_team(device, {rows.nodes, rows.blocks, 2}, [=] HEADRACE_HD(Count node, Team team) {
    const NodeRows::Row row = rows.row(node);
    if (row.kind != rows.kind) return;
    const Count* starts = offsets + user_row(user_rows, node * size);
    const auto column_of = [&](const NodeRows::Block& block) {
      return user_row(user_rows, Count{block.column} * size);
    };
    // A reordered row starts in its middle, and wraps around.
    int wrapped = 0;
    if (user_rows != nullptr && row.length > 0) {
      const Count first_column = column_of(rows.at(row, 0));
      rows.visit(row, team.lane, team.size,
                 [&](const NodeRows::Block& block) { wrapped += column_of(block) < first_column ? 1 : 0; });
      wrapped = team.sum(wrapped);
    }
    visit_in_order(rows, row, team, [&](Count place, const NodeRows::Block& block) {
      place += place + wrapped < row.length ? wrapped : wrapped - row.length;
      const Count column = column_of(block);
      for (int i = 0; i < size; ++i) {
        for (int j = 0; j < size; ++j) {
          const Count entry = starts[i] + place * size + j;
          indices[entry] = static_cast<Index>(column + j);
          if (values != nullptr) values[entry] = block(i, j);
        }
      }
    });
  });
  restore_long_rows(device, rows.slices.long_rows, user_rows, offsets, indices, values);
  return csr;
}

BlockMatrix gather_blocks(Device& device, const BlockMatrix& csr, int block, Index column_nodes,
                          Renumbering order) {
  const BlockRows from = csr.rows().plain;
  const Index nodes = order.new_of_old != nullptr ? column_nodes : csr.pattern.rows / block;
  const Count entries = csr.pattern.entries();
  // There cannot be more blocks than entries.
  BlockMatrix matrix = {
      block, collect_pattern(device, {nodes, column_nodes, entries, entries}, NodeColumns{from, block, order})
                 .value_or(BlockPattern())};
  matrix.values = Buffer<double>::zeros(device, matrix.pattern.entries() * block * block);

  const BlockRows to = matrix.rows().plain;
  double* values = matrix.values.data();
  for_each_team(device, {csr.pattern.rows, entries, 2}, [=] HEADRACE_HD(Count old, Team team) {
    const Count row = user_row(order.new_of_old, old);
    const Count first = to.offsets[row / block];
    const Count length = to.offsets[row / block + 1] - first;
    double* own = values + (first * block + row % block * length) * block;
    for (Count entry = from.offsets[old] + team.lane; entry < from.offsets[old + 1]; entry += team.size) {
      const auto column = static_cast<Index>(user_row(order.new_of_old, from.indices[entry]));
      const Index node = column / block;
      const Count k = first_where(0, length, [&](Count place) { return to.indices[first + place] >= node; });
      own[(k - node) * block + column] = from.values[entry];
    }
  });
  return matrix;
}

}  // namespace headrace
