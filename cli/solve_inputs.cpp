#include "solve_inputs.hpp"

#include <cmath>

#include <fmt/format.h>

#include "base/tasks.hpp"
#include "sparse/device_csr.hpp"

namespace headrace::cli {
namespace {

bool are_finite(std::span<const double> values) {
  return std::ranges::all_of(values, [](double value) { return std::isfinite(value); });
}

// Plainly on the host, so that every device, layout and count of ranks is given the same b.
HostDense default_b(const HostCsr& a, const std::string& name, int threads) {
  HostDense b = {a.rows, 1, HostArray<double>(a.rows)};
  run_blocks({.size = a.rows, .length = 4096}, threads, [&](std::int64_t begin, std::int64_t end) {
    for (auto row = begin; row < end; ++row) {
      double sum = 0;
      for (auto k = a.row_offsets[row]; k < a.row_offsets[row + 1]; ++k)
        sum += a.values[k] * known_solution(a.column_indices[k]);
      b.values[row] = sum;
    }
  });
  // The library names an entry that is not finite itself.
  if (!are_finite(b.values) && are_finite(a.values))
    throw InputError(name_of(name) + ": the default b = A x* overflows double precision; give -b");
  return b;
}

HostDense read_points(Job& job, const std::string& path) {
  HostDense points = job.read_table(path, VectorRole::coordinates);
  if (points.rows == 0 || points.columns < 1 || points.columns > 3) {
    throw InputError(
        fmt::format("{}: the coordinates have {} rows and {} columns; give a row for each node, with its x, "
                    "y and z and nothing else",
                    name_of(path), points.rows, points.columns));
  }
  return points;
}

// So that they can be dealt out as the rows are. Sets the block size where the points imply one.
HostDense point_for_each_row(const HostDense& points, const std::string& path, std::int64_t rows,
                             int& block_size) {
  const std::int64_t block = rows / points.rows;
  if (rows % points.rows != 0 || block == 0 || block > max_node_unknowns ||
      (block > 1 && block_size != 0 && block != block_size)) {
    throw InputError(fmt::format(
        "{}: the coordinates have {} points, but the matrix has {} rows; give a point for each node",
        name_of(path), points.rows, rows));
  }
  if (block > 1) block_size = static_cast<int>(block);
  HostDense repeated = {rows, points.columns};
  for (const double value : points.values) repeated.values.insert(repeated.values.end(), block, value);
  return repeated;
}

}  // namespace

SolveInputs::SolveInputs(Job& job, const SolveArguments& arguments)
    : a(job.read_matrix(arguments.matrix, arguments.solver_options.block_size)),
      shares(job.ranks(), a.rows),
      block_size(arguments.solver_options.block_size) {
  if (arguments.b) {
    b = shares.deal([&] { return job.read_vectors(*arguments.b, "b", shares.all(), "rows"); });
  } else {
    b = default_b(a, arguments.matrix, job.threads());
  }
  if (arguments.guess) {
    const Count columns =
        guess
            .emplace(shares.deal([&] {
              return job.read_vectors(*arguments.guess, "x0", shares.all(), "rows", VectorRole::guess);
            }))
            .columns;
    if (columns != 1 && columns != b.columns)
      throw InputError(
          fmt::format("{}: x0 has {} columns, but b has {}", name_of(*arguments.guess), columns, b.columns));
  }
  if (!arguments.coordinates) return;

  const HostDense points = shares.deal([&] {
    HostDense given = read_points(job, *arguments.coordinates);
    return job.ranks().is_alone()
               ? given
               : point_for_each_row(given, *arguments.coordinates, shares.all(), block_size);
  });
  block_size = job.ranks().gather(block_size).front();
  dimensions = static_cast<int>(points.columns);
  for (std::int64_t point = 0; point < points.rows; ++point) {
    for (int axis = 0; axis < dimensions; ++axis) coordinates.push_back(points.column(axis)[point]);
  }
}

}  // namespace headrace::cli
