#include "solve/amg/basis.hpp"

#include "runtime/team.hpp"

namespace headrace::amg {
namespace {

// An unknown with no more than this share of its stiffness left by the earlier ones is only scaled.
constexpr double least_own_stiffness = 1e-10;

// Gram-Schmidt on the columns of `t`, which starts as zeros, in the inner product of `own`.
HEADRACE_HD void orthonormalise(int d, const double* own, double* t) {
  bool is_unit[max_block] = {};
  for (int j = 0; j < d; ++j) {
    double left = own[j * d + j];
    t[j * d + j] = 1;
    for (int k = 0; k < j; ++k) {
      double overlap = 0;
      for (int i = 0; is_unit[k] && i <= k; ++i) overlap += t[i * d + k] * own[i * d + j];
      for (int i = 0; i <= k; ++i) t[i * d + j] -= overlap * t[i * d + k];
      left -= overlap * overlap;
    }
    is_unit[j] = left > least_own_stiffness * own[j * d + j] && left > 0;
    const double square = is_unit[j] ? left : own[j * d + j];
    for (int i = 0; i <= j; ++i)
      t[i * d + j] *= !is_unit[j] && i < j ? 0 : square > 0 ? 1 / std::sqrt(square) : 1;
  }
}

}  // namespace

BlockMatrix change_basis(Device& device, const NodeRows& a, const double* basis) {
  const int d = a.block;
  BlockMatrix changed = {d, pattern_of(device, a)};
  changed.values = {device, changed.pattern.entries() * d * d};
  const Count* offsets = changed.pattern.offsets.data();
  double* values = changed.values.data();
  for_each_team(device, {a.rows(), a.blocks * d, 2}, [=] HEADRACE_HD(Count row, Team team) {
    const Count node = row / d;
    const auto i = static_cast<int>(row % d);
    const double* left = basis + node * d * d;
    double* own = values + (offsets[node] * d + i * (offsets[node + 1] - offsets[node])) * d;
    visit_in_order(a, a.row(node), team, [&](Count k, const NodeRows::Block& block) {
      const double* right = basis + Count{block.column} * d * d;
      double mixed[max_block];
      for (int j = 0; j < d; ++j) {
        mixed[j] = 0;
        for (int l = 0; l <= i; ++l) mixed[j] += left[l * d + i] * block(l, j);
        double sum = 0;
        for (int l = 0; l <= j; ++l) sum += mixed[l] * right[l * d + j];
        own[k * d + j] = sum;
      }
    });
  });
  return changed;
}

void change_basis(Device& device, const NodeRows& a, const double* basis, NearNull& near_null) {
  const int d = a.block;
  const bool are_constants = near_null.count == 0;
  if (are_constants) near_null = {d, Buffer<double>(device, a.rows() * d)};
  const int count = near_null.count;
  double* values = near_null.values.data();
  for_each(device, Count{a.nodes} * count, [=] HEADRACE_HD(Count item) {
    const Count node = item / count;
    const double* t = basis + node * d * d;
    double* own = values + node * d * count + item % count;
    for (int i = d - 1; i >= 0; --i) {
      double value = !are_constants ? own[i * count] : i == item % count ? 1 : 0;
      for (int j = i + 1; j < d; ++j) value -= t[i * d + j] * own[j * count];
      own[i * count] = value / t[i * d + i];
    }
  });
}

Buffer<double> diagonal_basis(Device& device, int block, const Buffer<double>& scales) {
  Buffer<double> basis(device, scales.size() * block);
  const double* from = scales.data();
  double* to = basis.data();
  for_each(device, basis.size(),
           [=] HEADRACE_HD(Count at) { to[at] = at % block == at / block % block ? from[at / block] : 0; });
  return basis;
}

Buffer<double> orthonormal_basis(const ExactLevel& level, double sign) {
  const NodeRows a = level.a;
  const int d = a.block;
  const double unit = sign * level.scale;
  auto buffer = Buffer<double>::zeros(level.device(), Count{level.halo->size()} * d * d);
  double* basis = buffer.data();
  for_each_team(level.device(), {a.nodes, a.nodes}, [=] HEADRACE_HD(Count node, Team /*alone*/) {
    double own[max_block * max_block] = {};
    a.visit(a.row(node), 0, 1, [&](const NodeRows::Block& block) {
      for (int e = 0; block.column == node && e < d * d; ++e) own[e] = unit * block(e / d, e % d);
    });
    orthonormalise(d, own, basis + node * d * d);
  });
  level.halo->share(basis, d * d);
  return buffer;
}

}  // namespace headrace::amg
