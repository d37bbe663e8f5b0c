#include "solve/amg/dense_inverse.hpp"

#include <numeric>

#include "runtime/team.hpp"

namespace headrace::amg {
namespace {

// The matrix, then its scales, then its masses, so that one copy fetches all three.
std::vector<double> download(Device& device, const LevelView& level, const double* masses) {
  const Count n = level.a.rows();
  const auto dense_buffer = Buffer<double>::zeros(device, (n + 2) * n);
  double* dense = dense_buffer.data();
  for_each_team(device, {n, level.a.blocks * level.a.block}, [=] HEADRACE_HD(Count row, Team team) {
    const int size = level.a.block;
    level.a.visit(level.a.row(row / size), team.lane, team.size, [&](const NodeRows::Block& block) {
      for (int j = 0; j < size; ++j)
        dense[row * n + block.column * size + j] = block(static_cast<int>(row % size), j);
    });
    if (!team.leads()) return;
    dense[n * n + row] = level.diagonal[row];
    dense[(n + 1) * n + row] = masses != nullptr ? masses[row] : std::fabs(level.diagonal[row]);
  });
  return dense_buffer.to_host();
}

double sagging_energy(const double* inverse, Count n, const double* masses) {
  const double all = std::accumulate(masses, masses + n, 0.0);
  double work = 0;
  double squares = 0;
  for (Count i = 0; i < n; ++i) {
    const double x = std::inner_product(masses, masses + n, inverse + i * n, 0.0);
    work += masses[i] / all * x;
    squares += masses[i] / all * x * x;
  }
  return std::fabs(work) / squares * all;
}

void multiply_dense(Device& device, const double* inverse, Count n, const Sweep& sweep) {
  for_each_team(device, {n * sweep.width, n * n * sweep.width}, [=] HEADRACE_HD(Count item, Team team) {
    const Count vector = item / n;
    const Count row = item % n;
    double sum = 0;
    for (Count j = team.lane; j < n; j += team.size)
      sum += inverse[row * n + j] * sweep.x[j * sweep.width + vector];
    sum = team.sum(sum);
    const Count at = row * sweep.width + vector;
    if (team.leads())
      sweep.y[at] = static_cast<float>(sum + (sweep.b_weight != 0 ? sweep.b_weight * sweep.b[at] : 0));
  });
}

}  // namespace

DenseInverse::DenseInverse(Device& device, const LevelView& level, const double* masses)
    : device_(device), rows_(level.a.rows()) {
  std::vector<double> dense = download(device, level, masses);
  const double* diagonal = dense.data() + rows_ * rows_;
  reach_ = invert(dense.data(), rows_, diagonal + rows_, null_energy(level.is_symmetric));
  reach_.sagging_energy.add(sagging_energy(dense.data(), rows_, diagonal + rows_));
  for (Count i = 0; i < rows_; ++i) {
    for (Count j = 0; j < rows_; ++j) dense[i * rows_ + j] *= diagonal[j];
  }
  inverse_ = Buffer<double>::copy_of(device, dense.data(), rows_ * rows_);
}

void DenseInverse::sweep(const Sweep& sweep) const { multiply_dense(device_, inverse_.data(), rows_, sweep); }

}  // namespace headrace::amg
