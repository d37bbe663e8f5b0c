#include "solve/amg/modes/rigid_modes.hpp"

#include <numeric>

#include "runtime/parallel.hpp"
#include "solve/amg/modes/small_eigen.hpp"

namespace headrace::amg {
namespace {

// Only the surface tells a rotation from a strain, so the sample must be large enough to meet it.
constexpr Count fitted_nodes = 4096;
constexpr Index longest_fitted_row = 256;
// A node whose rows add up to more than this share of their norm is near a support.
constexpr double supported_sum = 1e-4;
// A rotation fits where the squares of its forces are below this share of a typical gradient's.
constexpr double fitting_share = 1e-3;
// The squares of a node's forces count for about 1 on a surface. With fewer than this, nothing is known.
constexpr double least_evidence = 0.1;

// What each of the nine gradients leaves in each of a node's rows, over the sum of the magnitudes.
struct Forces {
  double of_row[3][9] = {};
};

HEADRACE_HD Forces forces_at(const NodeRows& a, Index node, const double* points, int step) {
  const int d = a.block;
  const NodeRows::Row row = a.row(node);
  if (row.length > longest_fitted_row) return {};
  Forces forces;
  for (int i = 0; i < d; ++i) {
    double sums[3] = {};
    double norm = 0;
    double moment = 0;
    a.visit(row, 0, 1, [&](const NodeRows::Block& block) {
      for (int j = 0; j < d; ++j) {
        sums[j] += block(i, j);
        norm += std::fabs(block(i, j));
        for (int axis = 0; axis < d; ++axis) {
          const double force =
              block(i, j) * (points[Count{block.column} * step + axis] - points[Count{node} * step + axis]);
          forces.of_row[i][j * d + axis] += force;
          moment += std::fabs(force) / (d * d);
        }
      }
    });
    if (std::fabs(sums[0]) + std::fabs(sums[1]) + std::fabs(sums[2]) > supported_sum * norm || !(moment > 0))
      return {};
    for (double& force : forces.of_row[i]) force /= moment;
  }
  return forces;
}

// The sum of the squares of the forces, as a quadratic form in the gradient.
struct Misfit {
  double form[81] = {};

  void operator+=(const Misfit& other) {
    for (int e = 0; e < 81; ++e) form[e] += other.form[e];
  }
};

Misfit sample_misfit(const ExactLevel& level, const Points& points) {
  const NodeRows a = level.a;
  const Count all_nodes = larger<Count>(level.communicator().merge<Count>(a.nodes), 1);
  const Count count = smaller<Count>(a.nodes, divide_up(fitted_nodes * a.nodes, all_nodes));
  const Buffer<Forces> buffer(level.device(), count);
  Forces* forces = buffer.data();
  const double* values = points.values.data();
  const int step = points.step;
  const Index* joints = level.joints;
  for_each(level.device(), count, [=] HEADRACE_HD(Count i) {
    const auto node = static_cast<Index>(count == a.nodes ? i : scramble(i) % a.nodes);
    forces[i] = joints != nullptr && joints[node] >= 0 ? Forces() : forces_at(a, node, values, step);
  });
  const int n = a.block * a.block;
  Misfit misfit;
  for (const Forces& node : buffer.to_host()) {
    for (const auto& row : node.of_row) {
      for (int i = 0; i < n; ++i) {
        for (int j = 0; j < n; ++j) misfit.form[i * n + j] += row[i] * row[j];
      }
    }
  }
  return level.communicator().merge(misfit);
}

}  // namespace

Rotations Rotations::usual(int dimensions) {
  Rotations rotations;
  for (int k = 0; k < (dimensions == 2 ? 1 : 3); ++k) {
    const int from = dimensions == 2 ? 0 : (k + 1) % 3;
    const int to = (from + 1) % 3;
    rotations.gradients[k][from][to] = -1;
    rotations.gradients[k][to][from] = 1;
  }
  return rotations;
}

NearNull rigid_modes(const ExactLevel& level, const Points& points, const Rotations& rotations, int doubles) {
  const int dimensions = points.dimensions;
  const int turns = dimensions == 2 ? 1 : 3;
  const int count = (dimensions + turns) * doubles;
  NearNull modes = {count, {level.device(), level.a.rows() * count}};
  double* values = modes.values.data();
  const double* all = points.values.data();
  const int step = points.step;
  const int block = level.a.block;
  const Index* joints = level.joints;
  for_each(level.device(), level.a.rows(), [=] HEADRACE_HD(Count row) {
    const bool turns_joint =
        joints != nullptr && joints[row / block] >= 0 && joints[row / block] != row / block;
    const auto unknown = static_cast<int>(row % block) / doubles + (turns_joint ? 3 : 0);
    const double* point = all + row / block * step;
    double* own = values + row * count;
    // A complex matrix has each mode in the real parts, and again in the imaginary ones.
    const auto add = [&](double value) {
      for (int part = 0; part < doubles; ++part) *own++ = part == row % doubles ? value : 0;
    };
    for (int axis = 0; axis < dimensions; ++axis) add(unknown == axis ? 1 : 0);
    for (int k = 0; k < turns; ++k) {
      double value = unknown == 3 + k ? 1 : 0;
      for (int axis = 0; unknown < dimensions && axis < dimensions; ++axis)
        value += rotations.gradients[k][unknown][axis] * point[axis];
      add(value);
    }
  });
  return modes;
}

std::optional<Fit> fit_rotations(const ExactLevel& level, const Points& points) {
  const int d = points.dimensions;
  const int n = d * d;
  const int turns = d == 2 ? 1 : 3;
  const Misfit misfit = sample_misfit(level, points);
  Fit fit = {Rotations::usual(d), false};
  std::vector<double> diagonal(n * n);
  double typical = 0;
  for (int i = 0; i < n; ++i) typical += (diagonal[i * n + i] = misfit.form[i * n + i]) / n;
  if (!(typical > least_evidence)) return fit;

  // Each gradient counts by its own forces, so that the axes' units do not matter.
  const auto fits = [&](const auto& gradient) {
    double own = 0;
    double apart = 0;
    for (int i = 0; i < n; ++i) {
      for (int j = 0; j < n; ++j) {
        const double product = gradient[i / d][i % d] * gradient[j / d][j % d];
        own += misfit.form[i * n + j] * product;
        apart += diagonal[i * n + j] * product;
      }
    }
    return own <= fitting_share * apart;
  };
  if (std::all_of(fit.rotations.gradients, fit.rotations.gradients + turns, fits)) return fit;
  const Eigenpairs pairs = eigenpairs_of(n, misfit.form, diagonal);
  if (std::ssize(pairs.values) < n || pairs.values[turns - 1] > fitting_share) return std::nullopt;
  fit.is_mended = true;
  for (int k = 0; k < turns; ++k) {
    for (int i = 0; i < n; ++i) fit.rotations.gradients[k][i / d][i % d] = pairs.vectors[k * n + i];
  }
  return fit;
}

}  // namespace headrace::amg
