#include <cmath>

#include "runtime/parallel.hpp"
#include "solve/amg/grouping/arrangement.hpp"
#include "sparse/row_traits.hpp"

namespace headrace::amg {
namespace {

// Each round's findings are the next one's evidence.
constexpr int direction_rounds = 4;

struct Direction {
  // Negative where it is not known yet.
  std::int8_t number;
  bool is_certain;
};

// What a group's rows add up to, by the direction of the columns.
struct GroupSums {
  using Table = double[largest_group][largest_group];
  // Without the groups of its own size that are still open. Those are taken to lack the same directions, and
  // go by their ranks.
  Table by_direction = {};
  Table by_rank = {};
  double norm = 0;
  // With the diagonal scaled to 1, which no scaling of the unknowns upsets.
  Table pulls = {};

  // `directions` has a bit for each of the group's rows.
  HEADRACE_HD bool vanish_for(unsigned directions) const {
    double left_over = 0;
    for (int rank = 0; rank < count_bits(directions); ++rank) {
      int other = 0;
      for (unsigned left = directions; left != 0; left &= left - 1)
        left_over += std::fabs(by_direction[rank][lowest_bit(left)] + by_rank[rank][other++]);
    }
    return left_over <= RowTraits::vanishing_sum * norm;
  }

  HEADRACE_HD double pull_of(unsigned directions) const {
    double pull = 0;
    for (int rank = 0; directions != 0; directions &= directions - 1)
      pull += pulls[rank++][lowest_bit(directions)];
    return pull;
  }
};

// A row adds up to zero over each direction that its neighbours all have. Where that settles nothing, its own
// direction is the one whose couplings come nearest to minus the diagonal. Every usual numbering keeps the
// order of a node's directions.
struct DirectionFinder {
  CsrArrays csr;
  const double* roots;
  const Member* members;
  int block;
  const Index* first_places;
  const Index* rows;
  const Direction* known;
  Direction* found;

  HEADRACE_HD GroupSums add_up(const Index* own, int size) const {
    GroupSums sums;
    for (int rank = 0; rank < size; ++rank) {
      for (Count k = csr.offsets[own[rank]]; k < csr.offsets[own[rank] + 1]; ++k) {
        const Index column = csr.indices[k];
        const Direction direction = known[column];
        const double value = csr.values[k];
        sums.norm += std::fabs(value);
        if (members[column].size == size && !direction.is_certain) {
          sums.by_rank[rank][members[column].rank] += value;
        } else if (direction.number >= 0) {
          sums.by_direction[rank][direction.number] += value;
        }
        if (direction.number >= 0 && members[column].first_row != own[0])
          sums.pulls[rank][direction.number] -= value * roots[own[rank]] * std::fabs(roots[column]);
      }
    }
    return sums;
  }

  HEADRACE_HD void operator()(Count first_row) const {
    const int size = members[first_row].size;
    if (size == 0 || known[first_row].is_certain || members[first_row].rank != 0) return;
    const Index* own = rows + first_places[first_row];
    const GroupSums sums = add_up(own, size);
    unsigned best = 0;
    bool is_certain = false;
    for (unsigned directions = 1; directions < 1U << block; ++directions) {
      if (count_bits(directions) != size) continue;
      const bool vanish = sums.vanish_for(directions);
      if (best != 0 && (vanish != is_certain ? is_certain : sums.pull_of(directions) <= sums.pull_of(best)))
        continue;
      best = directions;
      is_certain = vanish;
    }
    for (int rank = 0; rank < size; ++rank, best &= best - 1)
      found[own[rank]] = {static_cast<std::int8_t>(lowest_bit(best)), is_certain};
  }
};

}  // namespace

// Rows that stand alone fill nodes of their own, after the others.
Arrangement arrange_by_ranks(Device& device, const Groups& groups) {
  const Count rows = groups.members.size();
  const Member* members = groups.members.data();
  const int block = groups.block;
  Buffer<Count> node_buffer(device, rows + 1);
  Buffer<Count> alone_buffer(device, rows + 1);
  Count* nodes = node_buffer.data();
  Count* alone = alone_buffer.data();
  for_each(device, rows, [=] HEADRACE_HD(Count row) {
    nodes[row] = members[row].size > 0 && members[row].rank == 0 ? 1 : 0;
    alone[row] = members[row].size == 0 ? 1 : 0;
  });
  const Count grouped = lengths_to_offsets(device, node_buffer);
  const Count count = grouped + divide_up(lengths_to_offsets(device, alone_buffer), block);
  Buffer<Index> place_buffer(device, rows);
  Index* places = place_buffer.data();
  for_each(device, rows, [=] HEADRACE_HD(Count row) {
    const Member member = members[row];
    places[row] = static_cast<Index>(member.size > 0 ? nodes[member.first_row] * block + member.rank
                                                     : grouped * block + alone[row]);
  });
  return with_rows(device, block, count, std::move(place_buffer));
}

Arrangement with_rows(Device& device, int block, Count nodes, Buffer<Index> places) {
  Arrangement arrangement = {block, std::move(places),
                             Buffer<Index>::filled_with_byte(device, nodes * block, 0xff)};
  const Index* from = arrangement.places.data();
  Index* rows = arrangement.rows.data();
  for_each(device, arrangement.places.size(),
           [=] HEADRACE_HD(Count row) { rows[from[row]] = static_cast<Index>(row); });
  return arrangement;
}

Arrangement arrange(Device& device, const CsrArrays& csr, const Groups& groups) {
  Arrangement ranked = arrange_by_ranks(device, groups);
  const int block = groups.block;
  const Member* members = groups.members.data();
  const Buffer<double> root_buffer(device, csr.rows);
  const Buffer<Direction> known_buffer(device, csr.rows);
  double* roots = root_buffer.data();
  Direction* known = known_buffer.data();
  for_each(device, csr.rows, [=] HEADRACE_HD(Count row) {
    const double diagonal = csr.at(static_cast<Index>(row), static_cast<Index>(row));
    roots[row] = diagonal != 0 ? std::copysign(1 / std::sqrt(std::fabs(diagonal)), diagonal) : 0;
    const bool is_whole = members[row].size == block;
    known[row] = {static_cast<std::int8_t>(is_whole ? members[row].rank : -1), is_whole};
  });
  const auto found = Buffer<Direction>::copy_of(device, known, csr.rows);
  Index* places = ranked.places.data();
  for (int round = 0; round < direction_rounds; ++round) {
    for_each(device, csr.rows,
             DirectionFinder{csr, roots, members, block, places, ranked.rows.data(), known, found.data()});
    device.copy(known, found.data(), found.bytes());
  }
  for_each(device, csr.rows, [=] HEADRACE_HD(Count row) {
    if (members[row].size > 0) places[row] += known[row].number - members[row].rank;
  });
  return with_rows(device, block, ranked.rows.size() / block, std::move(ranked.places));
}

}  // namespace headrace::amg
