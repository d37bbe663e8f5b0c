#include "solve/amg/nodes.hpp"

#include "runtime/parallel.hpp"
#include "solve/refusals.hpp"
#include "sparse/conversion.hpp"

namespace headrace::amg {
namespace {

Buffer<double> copy_finite(Device& device, const RowNames& names, ValueView values, std::string_view name,
                           Count per_row, Count rows) {
  auto copy = Buffer<double>::copy_of(device, static_cast<const double*>(values.data()), std::ssize(values));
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

// Where a level's nodes are among the given points.
struct PointPlaces {
  const Index* user_rows;
  int block;
  bool has_point_for_each_row;
  bool is_rearranged;

  HEADRACE_HD Count of(Count node) const {
    Count row = -1;
    for (int i = 0; row < 0; ++i) row = user_row(user_rows, node * block + i);
    return has_point_for_each_row ? row : is_rearranged ? node : row / block;
  }
};

// From the origin, since coordinates that are far from theirs would lose their digits.
void gather_points(Device& device, Count nodes, PointPlaces places, const double* given, int dimensions,
                   Point origin, double* points) {
  for_each(device, nodes, [=] HEADRACE_HD(Count node) {
    for (int axis = 0; axis < dimensions; ++axis)
      points[node * dimensions + axis] = given[places.of(node) * dimensions + axis] - origin.at[axis];
  });
}

// Each complex vector is followed by itself times i.
void gather_vectors(Device& device, Count rows, int count, const double* vectors, Count given_rows,
                    const Index* user_rows, int doubles, double* to) {
  for_each(device, rows, [=] HEADRACE_HD(Count row) {
    const Count given = user_row(user_rows, row);
    for (int j = 0; j < count; ++j) {
      const double* vector = vectors + j / doubles * given_rows;
      to[row * count + j] = given < 0          ? 0
                            : j % doubles == 0 ? vector[given]
                                               : (given % 2 == 0 ? -1 : 1) * vector[given ^ 1];
    }
  });
}

}  // namespace

Nodes::Nodes(Communicator& parts, const RowNames& names, Count rows, const SolverOptions& options)
    : rows_(rows),
      doubles_(doubles_per_number(names.is_complex)),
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
  if (block_ == 0) return matrix.nodes.size;
  if (matrix.splits_nodes(block_)) {
    throw InputError("the matrix's parts split nodes of " + std::to_string(block_ / doubles_) +
                     " unknowns; give the matrix that block size too");
  }
  return block_;
}

NearNull Nodes::vectors(const ExactLevel& level, const Index* user_rows) const {
  const int count = vector_count_ * doubles_;
  if (count == 0) return {};
  NearNull given = {count, {level.device(), level.a.rows() * count}};
  gather_vectors(level.device(), level.a.rows(), count, vectors_.data(), rows_, user_rows, doubles_,
                 given.values.data());
  return given;
}

std::optional<Points> Nodes::points(const ExactLevel& level, const Index* user_rows,
                                    bool is_rearranged) const {
  if (!has_coordinates_) return std::nullopt;
  Communicator& parts = level.communicator();
  Device& device = parts.device();
  const int block = level.a.block;
  const Point origin = first_point(parts, coordinates_, dimensions_);
  const int dimensions =
      block == 2 * doubles_ && dimensions_ == 3 && !parts.any(!is_flat(device, coordinates_, origin.at[2]))
          ? 2
          : dimensions_;
  if (!has_rotations(block / doubles_, dimensions) || (dimensions == 2 ? 3 : 6) * doubles_ > max_block)
    return std::nullopt;
  Points points = {dimensions, dimensions_, {device, Count{level.halo->size()} * dimensions_}};
  gather_points(device, level.a.nodes,
                {user_rows, block, coordinates_.size() == rows_ * dimensions_, is_rearranged},
                coordinates_.data(), dimensions_, origin, points.values.data());
  level.halo->share(points.values.data(), dimensions_);
  return points;
}

}  // namespace headrace::amg
