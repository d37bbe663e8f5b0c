#include "solve/amg/nodes.hpp"

#include "runtime/parallel.hpp"
#include "solve/refusals.hpp"
#include "sparse/node_thresholds.hpp"

namespace headrace::amg {
namespace {

struct BlockVotes {
  int coupled[largest_detected_block + 1] = {};
  int alike[largest_detected_block + 1] = {};
  // The rows that a layout stores in such blocks, and the parts that split some.
  Count stored_rows[largest_detected_block + 1] = {};
  int misfits[largest_detected_block + 1] = {};

  HEADRACE_HD void operator+=(const BlockVotes& other) {
    for (int block = 0; block <= largest_detected_block; ++block) {
      coupled[block] += other.coupled[block];
      alike[block] += other.alike[block];
      stored_rows[block] += other.stored_rows[block];
      misfits[block] += other.misfits[block];
    }
  }
};

struct RowTraits {
  // Of the other nodes that it couples to; zero where there are none.
  std::uint64_t neighbours = 0;
  bool annihilates_translations = true;
};

// A part's entries in other parts' columns.
struct OuterEntries {
  OuterRows rows;
  const Address* ghosts;
};

bool splits_nodes(const MatrixPart& matrix, int block) {
  if (matrix.rows % block != 0) return true;
  for (Count row = 0; !matrix.names.given.empty() && row < matrix.rows; ++row) {
    if (matrix.names(row) != matrix.names(row - row % block) / block * block + row % block) return true;
  }
  return false;
}

// Of the first unknown of the layout's node `own`, if nodes had `block` unknowns.
HEADRACE_HD RowTraits traits_of(const NodeRows& a, const OuterEntries& outer, const Index* old_of_new,
                                Count own, int block) {
  NodeRows::Row row = a.row(own);
  row.length = smaller(row.length, longest_sampled_row);
  const Index given_row = static_cast<Index>(user_row(old_of_new, own)) * a.block;
  const Index node = given_row / block;
  RowTraits traits;
  double sums[largest_detected_block] = {};
  double norm = 0;
  Index last = node;
  a.visit(row, 0, 1, [&](const NodeRows::Block& entry) {
    const Index column = static_cast<Index>(user_row(old_of_new, entry.column)) * a.block;
    if (column / block != node && column / block != last) traits.neighbours += scramble(column / block);
    last = column / block;
    for (int j = 0; j < a.block; ++j) {
      sums[column % block + j] += entry(0, j);
      norm += std::fabs(entry(0, j));
    }
  });
  const CsrArrays& rest = outer.rows.csr;
  const Count i = first_where(0, rest.rows, [&](Count other) { return outer.rows.rows[other] >= given_row; });
  const Count length = i < rest.rows && outer.rows.rows[i] == given_row
                           ? smaller<Count>(rest.length(i), longest_sampled_row)
                           : 0;
  Address last_ghost = -1;
  for (Count k = 0; k < length; ++k) {
    const Address ghost = outer.ghosts[rest.indices[rest.offsets[i] + k]];
    const int unknown = item_of(ghost) % block;
    if (ghost - unknown != last_ghost) traits.neighbours += scramble(~(ghost - unknown));
    last_ghost = ghost - unknown;
    sums[unknown] += rest.values[rest.offsets[i] + k];
    norm += std::fabs(rest.values[rest.offsets[i] + k]);
  }
  for (const double sum : sums) traits.annihilates_translations &= std::fabs(sum) <= zero_sum * norm;
  return traits;
}

// Zeros within a node's blocks may have been left out. Its unknowns still have the same other nodes as
// neighbours, or else each of their rows adds up to zero over every component on its own.
int detect_block(const MatrixPart& matrix) {
  Device& device = matrix.device();
  const RowReader reader = matrix.stored->reader();
  const NodeRows a = reader.rows;
  const NodeOrder order = matrix.order.by_nodes(device, a.block);
  const Index* old_of_new = order.old_of_new.data();
  const Index* new_of_old = order.new_of_old.data();

  const Buffer<Address> ghosts =
      matrix.coupling ? buffer_of(device, matrix.coupling->ghosts()) : Buffer<Address>();
  const OuterEntries outer = {matrix.outer, ghosts.data()};

  const Count samples = divide_up(sampled_nodes * matrix.rows, larger<Count>(matrix.whole.rows, 1));
  const auto vote = [=] HEADRACE_HD(Count item, BlockVotes & votes) {
    const int block = 2 + static_cast<int>(item / sampled_nodes);
    if (item % sampled_nodes >= samples || a.rows() % block != 0 || block % a.block != 0 || block == a.block)
      return;
    const int parts = block / a.block;
    const Count first_part = scramble(item) % (a.nodes / parts) * parts;
    const RowTraits first = traits_of(a, outer, old_of_new, user_row(new_of_old, first_part), block);
    if (first.neighbours == 0) return;
    bool are_alike = true;
    bool annihilate = first.annihilates_translations;
    for (int part = 1; part < parts && (are_alike || annihilate); ++part) {
      const RowTraits other = traits_of(a, outer, old_of_new, user_row(new_of_old, first_part + part), block);
      are_alike &= other.neighbours == first.neighbours;
      annihilate &= other.annihilates_translations;
    }
    ++votes.coupled[block];
    votes.alike[block] += are_alike || annihilate ? 1 : 0;
  };
  auto votes = reduce<BlockVotes>(device, (largest_detected_block - 1) * sampled_nodes, vote);
  votes.stored_rows[a.block] = a.rows();
  for (int block = 2; block <= largest_detected_block; ++block)
    votes.misfits[block] = splits_nodes(matrix, block) ? 1 : 0;
  votes = matrix.communicator.merge(votes);
  for (int block = largest_detected_block; block > 1; --block) {
    const bool is_likely = votes.alike[block] > least_alike_share * votes.coupled[block] ||
                           2 * votes.stored_rows[block] > matrix.whole.rows;
    if (is_likely && votes.misfits[block] == 0) return block;
  }
  return 1;
}

Buffer<double> copy_finite(Device& device, const RowNames& names, std::span<const double> values,
                           std::string_view name, Count per_row, Count rows) {
  auto copy = Buffer<double>::copy_of(device, values.data(), std::ssize(values));
  const double* all = copy.data();
  const auto bad = reduce<FirstSeen>(device, copy.size(), [=] HEADRACE_HD(Count i, FirstSeen & total) {
    if (!std::isfinite(all[i])) total.add(i);
  });
  if (bad) refuse_not_finite(name, names(bad.position / per_row % rows));
  return copy;
}

// Whether all points have the same z, as a plane mesh does that was saved in three dimensions.
bool is_flat(Device& device, const Buffer<double>& coordinates, double z) {
  const double* points = coordinates.data();
  return !reduce<FirstSeen>(device, coordinates.size() / 3, [=] HEADRACE_HD(Count i, FirstSeen & raised) {
    if (points[3 * i + 2] != z) raised.add(i);
  });
}

struct Point {
  double at[3] = {};
  bool exists = false;

  void operator+=(const Point& other) {
    if (!exists) *this = other;
  }
};

// The first of all parts'.
Point first_point(Communicator& parts, const Buffer<double>& coordinates, int dimensions) {
  Point own = {.exists = !coordinates.empty()};
  if (own.exists) parts.device().copy(own.at, coordinates.data(), dimensions * sizeof(double));
  return parts.merge(own);
}

// `points` has `step` numbers for each node.
void write_rigid_modes(Device& device, Count rows, int block, int dimensions, const double* points, int step,
                       Point origin, const Index* user_rows, double* modes) {
  for_each(device, rows, [=] HEADRACE_HD(Count row) {
    const Count given = user_row(user_rows, row);
    const auto unknown = static_cast<int>(given % block);
    // From the first node, since coordinates far from their origin would lose their digits.
    double point[3] = {};
    for (int axis = 0; axis < dimensions; ++axis)
      point[axis] = points[given / block * step + axis] - origin.at[axis];

    const int rotations = dimensions == 2 ? 1 : 3;
    double* own = modes + row * (dimensions + rotations);
    for (int axis = 0; axis < dimensions; ++axis) *own++ = unknown == axis ? 1 : 0;
    for (int axis = 3 - rotations; axis < 3; ++axis) {
      const int from = (axis + 1) % 3;
      const int to = (axis + 2) % 3;
      *own++ = unknown == from ? -point[to] : unknown == to ? point[from] : unknown == 3 + axis ? 1 : 0;
    }
  });
}

void gather_vectors(Device& device, Count rows, int count, const double* vectors, const Index* user_rows,
                    double* to) {
  for_each(device, rows, [=] HEADRACE_HD(Count row) {
    for (int j = 0; j < count; ++j) to[row * count + j] = vectors[j * rows + user_row(user_rows, row)];
  });
}

}  // namespace

Nodes::Nodes(Communicator& parts, const RowNames& names, Count rows, const SolverOptions& options)
    : rows_(rows),
      block_(options.block_size),
      dimensions_(options.dimensions),
      has_coordinates_(parts.any(!options.coordinates.empty())),
      vector_count_(static_cast<int>(
          std::ranges::max(parts.gather(std::ssize(options.near_null) / larger<Count>(rows, 1))))),
      coordinates_(copy_finite(parts.device(), names, options.coordinates, "the array of coordinates",
                               options.dimensions, rows)),
      vectors_(copy_finite(parts.device(), names, options.near_null, "a near-null vector", 1, rows)) {
  const Count points = coordinates_.size() / dimensions_;
  if (block_ == 0 && points > 0 && points < rows) block_ = static_cast<int>(rows / points);
}

int Nodes::block(const MatrixPart& matrix) const {
  if (block_ == 0) return detect_block(matrix);
  if (matrix.communicator.any(splits_nodes(matrix, block_))) {
    throw InputError("the matrix's parts split nodes of " + std::to_string(block_) +
                     " unknowns; give the matrix that block size too");
  }
  return block_;
}

NearNull Nodes::near_null(Communicator& parts, int block, const Index* user_rows) const {
  Device& device = parts.device();
  if (vector_count_ > 0) {
    NearNull given = {vector_count_, {device, vectors_.size()}};
    gather_vectors(device, rows_, given.count, vectors_.data(), user_rows, given.values.data());
    return given;
  }
  if (!has_coordinates_) return {};
  const Point origin = first_point(parts, coordinates_, dimensions_);
  const int dimensions =
      block == 2 && dimensions_ == 3 && !parts.any(!is_flat(device, coordinates_, origin.at[2]))
          ? 2
          : dimensions_;
  if (!has_rotations(block, dimensions)) return {};
  const int count = dimensions == 2 ? 3 : 6;
  NearNull modes = {count, {device, rows_ * count}};
  const int step = dimensions_ * (coordinates_.size() == rows_ * dimensions_ ? block : 1);
  write_rigid_modes(device, rows_, block, dimensions, coordinates_.data(), step, origin, user_rows,
                    modes.values.data());
  return modes;
}

}  // namespace headrace::amg
