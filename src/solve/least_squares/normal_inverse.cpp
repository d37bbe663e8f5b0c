#include "solve/least_squares/normal_inverse.hpp"

#include "sparse/row_work.hpp"

namespace headrace::fit {
namespace {

// Of B's norm. The first is well above the rounding of the normal equations, once it is squared.
constexpr double normal_mu = 2e-7;
constexpr double augmented_mu = 1e-10;
constexpr double expected_substitutions = 10;

direct::SquareMatrix square_of(Device& device, const CsrArrays& a) {
  return {BlockPattern{a.rows, Buffer<Count>::copy_of(device, a.offsets, Count{a.rows} + 1),
                       Buffer<Index>::copy_of(device, a.indices, a.entries)},
          Buffer<double>::copy_of(device, a.values, a.entries)};
}

// Each row of B after its diagonal entry, and then each column before its own.
direct::SquareMatrix augment(Device& device, const CsrArrays b, const CsrArrays columns, double mu) {
  const Index rows = b.rows + columns.rows;
  const Count entries = 2 * b.entries + rows;
  direct::SquareMatrix a = {BlockPattern{rows, {device, Count{rows} + 1}, {device, entries}},
                            Buffer<double>(device, entries)};
  Count* offsets = a.pattern.offsets.data();
  Index* indices = a.pattern.indices.data();
  double* values = a.values.data();
  for_each(device, Count{rows} + 1, [=] HEADRACE_HD(Count row) {
    offsets[row] = row + (row <= b.rows ? b.offsets[row] : b.entries + columns.offsets[row - b.rows]);
  });
  for_each_team(device, work_by_rows(device, a.arrays()), [=] HEADRACE_HD(Count row, Team team) {
    const bool is_upper = row < b.rows;
    const CsrArrays& source = is_upper ? b : columns;
    const Count own = is_upper ? row : row - b.rows;
    for (Count k = team.lane; k < source.length(own); k += team.size) {
      const Count place = offsets[row] + k + (is_upper ? 1 : 0);
      indices[place] = source.indices[source.offsets[own] + k] + (is_upper ? b.rows : 0);
      values[place] = source.values[source.offsets[own] + k];
    }
    if (!team.leads()) return;
    const Count diagonal = is_upper ? offsets[row] : offsets[row + 1] - 1;
    indices[diagonal] = static_cast<Index>(row);
    values[diagonal] = is_upper ? mu : -mu;
  });
  return a;
}

direct::SquareMatrix form_matrix(const Problem& problem, Equations equations, double mu) {
  Device& device = problem.device();
  const DeviceCsr b = problem.matrix(equations == Equations::normal ? mu : 0);
  const DeviceCsr columns = transpose(device, b.arrays());
  if (equations == Equations::augmented) return augment(device, b.arrays(), columns.arrays(), mu);
  return square_of(device, multiply(device, columns.arrays(), b.arrays()).arrays());
}

}  // namespace

NormalInverse::NormalInverse(const Problem& problem, Equations equations,
                             std::function<void(double share)> report)
    : problem_(problem),
      equations_(equations),
      share_(equations == Equations::normal ? normal_mu : augmented_mu),
      factoriser_(problem.device(), std::move(report)),
      matrix_(form_matrix(problem, equations, mu())) {
  factoriser_.analyse(matrix_, kind());
}

void NormalInverse::factor() {
  factors_.reset();
  direct::SquareMatrix a =
      matrix_.rows() > 0 ? std::exchange(matrix_, {}) : form_matrix(problem_, equations_, mu());
  // With no kind named, rounding that denies Cholesky's factors leads to pivots.
  const bool is_normal = equations_ == Equations::normal;
  factors_ = factoriser_.factor(
      a, {{true, false}, true, true, is_normal},
      {.must_be_exact = !is_normal, .is_as_given = !is_normal, .substitutions = expected_substitutions});
}

void NormalInverse::apply(const Block& g, const Block& y) const {
  Device& device = problem_.device();
  const int width = g.width();
  if (equations_ == Equations::normal) return factors_->solve_on(device, g.data(), y.data(), width);
  // [mu B; B' -mu] [s; y] = [0; g] has (B' B + mu^2) y = -mu g.
  const Block whole(device, {problem_.rows() + problem_.columns(), width});
  double* lower = whole.data() + problem_.rows() * width;
  const std::size_t bytes = problem_.columns() * width * sizeof(double);
  device.copy(lower, g.data(), bytes);
  factors_->solve_on(device, whole.data(), whole.data(), width);
  device.copy(y.data(), lower, bytes);
  y.combine(-1 / mu(), 0, y);
}

}  // namespace headrace::fit
