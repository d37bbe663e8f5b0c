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

// `points` has `step` numbers for each node.
void write_rigid_modes(Device& device, Count rows, int block, int dimensions, const double* points, int step,
                       Point origin, const Index* user_rows, int doubles, double* modes) {
  for_each(device, rows, [=] HEADRACE_HD(Count row) {
    const Count given = user_row(user_rows, row);
    const auto unknown = static_cast<int>(given % block) / doubles;
    // From the first node, since coordinates far from their origin would lose their digits.
    double point[3] = {};
    for (int axis = 0; axis < dimensions; ++axis)
      point[axis] = points[given / block * step + axis] - origin.at[axis];

    const int rotations = dimensions == 2 ? 1 : 3;
    double* own = modes + row * (dimensions + rotations) * doubles;
    // A complex matrix has each mode in the real parts, and again in the imaginary ones.
    const auto add = [&](double value) {
      for (int part = 0; part < doubles; ++part) *own++ = part == given % doubles ? value : 0;
    };
    for (int axis = 0; axis < dimensions; ++axis) add(unknown == axis ? 1 : 0);
    for (int axis = 3 - rotations; axis < 3; ++axis) {
      const int from = (axis + 1) % 3;
      const int to = (axis + 2) % 3;
      add(unknown == from ? -point[to] : unknown == to ? point[from] : unknown == 3 + axis ? 1 : 0);
    }
  });
}

// Each complex vector is followed by itself times i.
void gather_vectors(Device& device, Count rows, int count, const double* vectors, const Index* user_rows,
                    int doubles, double* to) {
  for_each(device, rows, [=] HEADRACE_HD(Count row) {
    const Count given = user_row(user_rows, row);
    for (int j = 0; j < count; ++j) {
      const double* vector = vectors + j / doubles * rows;
      to[row * count + j] = j % doubles == 0 ? vector[given] : (given % 2 == 0 ? -1 : 1) * vector[given ^ 1];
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

NearNull Nodes::near_null(Communicator& parts, int block, const Index* user_rows) const {
  Device& device = parts.device();
  if (vector_count_ > 0) {
    NearNull given = {vector_count_ * doubles_, {device, vectors_.size() * doubles_}};
    gather_vectors(device, rows_, given.count, vectors_.data(), user_rows, doubles_, given.values.data());
    return given;
  }
  if (!has_coordinates_) return {};
  const Point origin = first_point(parts, coordinates_, dimensions_);
  const int dimensions =
      block == 2 * doubles_ && dimensions_ == 3 && !parts.any(!is_flat(device, coordinates_, origin.at[2]))
          ? 2
          : dimensions_;
  const int count = (dimensions == 2 ? 3 : 6) * doubles_;
  if (!has_rotations(block / doubles_, dimensions) || count > max_block) return {};
  NearNull modes = {count, {device, rows_ * count}};
  const int step = dimensions_ * (coordinates_.size() == rows_ * dimensions_ ? block : 1);
  write_rigid_modes(device, rows_, block, dimensions, coordinates_.data(), step, origin, user_rows, doubles_,
                    modes.values.data());
  return modes;
}

}  // namespace headrace::amg
