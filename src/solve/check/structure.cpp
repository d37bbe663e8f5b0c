#include "solve/check/structure.hpp"

#include <cmath>

#include "distributed/whole_rows.hpp"
#include "solve/check/vectors.hpp"
#include "solve/plan/candidates.hpp"

namespace headrace {
namespace {

// These are shares of a row's diagonal.

// A row's sum counts as zero up to the first. From there to the second it is a weak spring, which may be all
// that holds a mechanism. Up to the third it is the mass of a time step.
constexpr double zero_sum = 2e-14;
constexpr double least_plain_sum = 1e-6;
constexpr double most_plain_sum = 0.01;
// Above this sum a row is a support: a penalty, or a row of the identity.
constexpr double support_sum = 0.8;
constexpr double weak_link = 1e-3;
// A margin below this may be the rounding of the row's sum.
constexpr double least_margin = 1e-11;
// A diagonal entry below this share of the rest of its row is taken for a zero that was rounded.
constexpr double negligible_diagonal = 1e-14;

Buffer<double> add_up_rows(const MatrixPart& matrix) {
  const double sign = matrix.diagonal.positive ? 1 : -1;
  const Buffer<double> ones =
      vector_of(matrix.device(), matrix.rows, [=] HEADRACE_HD(Count /*i*/) { return sign; });
  Buffer<double> sums(matrix.device(), matrix.rows);
  matrix.product().apply({ones.data(), sums.data()});
  return sums;
}

Structure::RowSums survey_sums(const MatrixPart& matrix, const double* sums) {
  const double* diagonal = matrix.row_scales.data();
  const double rounding = NullSpace::double_precision.row;
  const auto add_row = [=] HEADRACE_HD(Count i, Structure::RowSums & total) {
    const double share = sums[i] / diagonal[i];
    total.negative += share < -rounding ? 1 : 0;
    total.smooth +=
        std::fabs(share) <= zero_sum || (share >= least_plain_sum && share <= most_plain_sum) ? 1 : 0;
    if (share > support_sum) return;
    total.coupled.add(diagonal[i]);
  };
  return matrix.communicator.merge(reduce<Structure::RowSums>(matrix.device(), matrix.rows, add_row));
}

// For each row, the sum of the magnitudes off the diagonal.
Buffer<double> add_up_couplings(const MatrixPart& matrix) {
  Buffer<double> sum_buffer(matrix.device(), matrix.rows);
  double* sums = sum_buffer.data();
  // A complex diagonal entry is a block of two.
  const int shift = matrix.is_complex() ? 1 : 0;
  for_each_row(matrix, [=] HEADRACE_HD(const WholeRows& rows, Count row, Team team) {
    double sum = 0;
    rows.visit(row, team, [&](Index column, double value) {
      sum += column >> shift != row >> shift ? std::fabs(value) : 0;
    });
    sum = team.sum(sum);
    if (team.leads()) sums[row] = sum;
  });
  return sum_buffer;
}

// Of a vector's entries over the diagonal's.
using Shares = LeastAndMost<double>;

Shares shares_of(const MatrixPart& matrix, const double* vector) {
  const double* diagonal = matrix.row_scales.data();
  return matrix.communicator.merge(
      reduce<Shares>(matrix.device(), matrix.rows,
                     [=] HEADRACE_HD(Count i, Shares & total) { total.add(vector[i] / diagonal[i]); }));
}

Buffer<double> margins_of(const MatrixPart& matrix, const double* couplings) {
  const double* diagonal = matrix.row_scales.data();
  return vector_of(matrix.device(), matrix.rows,
                   [=] HEADRACE_HD(Count i) { return diagonal[i] - couplings[i]; });
}

// The diagonal, but for the rows where it is below `share` of the couplings.
Buffer<double> raise_diagonal(const MatrixPart& matrix, const double* couplings, double share) {
  const double* diagonal = matrix.row_scales.data();
  return vector_of(matrix.device(), matrix.rows, [=] HEADRACE_HD(Count i) {
    return diagonal[i] < share * couplings[i] ? couplings[i] : diagonal[i];
  });
}

}  // namespace

const Structure::RowSums& Structure::row_sums() {
  if (row_sums_) return *row_sums_;
  sums_ = add_up_rows(matrix_);
  return row_sums_.emplace(survey_sums(matrix_, sums_.data()));
}

const Components& Structure::components() {
  if (!components_) components_ = std::make_unique<Components>(matrix_);
  return *components_;
}

const NullSpace& Structure::null_space() {
  if (null_space_) return *null_space_;
  row_sums();
  return null_space_.emplace(matrix_, components(), sums_.data(), NullSpace::double_precision);
}

const NullSpace* Structure::symmetric_null_space() {
  return is_self_adjoint(kind_of(&matrix_)) ? &null_space() : nullptr;
}

NullSpace Structure::rounded_null_space() {
  row_sums();
  return {matrix_, components(), sums_.data(), NullSpace::single_precision};
}

bool Structure::is_diffusion() {
  const DiagonalSurvey& diagonal = matrix_.diagonal;
  const EntrySurvey& entries = matrix_.entries;
  const bool has_signs = diagonal.positive ? !diagonal.negative && !entries.has_positive_coupling
                                           : !entries.has_negative_coupling;
  return has_signs && !diagonal.zero && row_sums().negative == 0;
}

bool Structure::has_only_constant_null_vectors() {
  return is_diffusion() && (symmetric_null_space() != nullptr || null_space().is_empty());
}

bool Structure::is_differential() { return 2 * row_sums().smooth > matrix_.whole.rows; }

double Structure::contrast() { return row_sums().coupled.most.value / row_sums().coupled.least.value; }

bool Structure::has_floating_region(int block, const Index* places) {
  if (has_floating_region_) return *has_floating_region_;
  row_sums();
  Device& device = matrix_.device();
  const double* diagonal = matrix_.row_scales.data();
  const double* sums = sums_.data();
  const auto bar = [=]
      HEADRACE_HD(Count i) { return sums[i] > support_sum * diagonal[i] ? 0 : weak_link * diagonal[i]; };
  const auto field = [=] HEADRACE_HD(Count i) { return static_cast<double>(user_row(places, i) % block); };
  auto regions = std::make_unique<Components>(
      matrix_, Components::Links{vector_of(device, matrix_.rows, bar).data(),
                                 vector_of(device, block > 1 ? matrix_.rows : 0, field).data()});

  const auto excess = [=] HEADRACE_HD(Count i) { return std::fabs(sums[i]) - least_plain_sum * diagonal[i]; };
  std::vector<bool> floats;
  for (const double grounding : regions->sum(vector_of(device, matrix_.rows, excess).data()))
    floats.push_back(grounding < 0);
  const Count floating = regions->count_of(floats);
  if (regions->count() == 1 && !components_) components_ = std::move(regions);
  return has_floating_region_.emplace(floating > 0 && floating > null_space().dimension());
}

void Structure::measure_rows() {
  if (is_measured_) return;
  DeviceInput<double> margins;
  if (is_diffusion()) {
    margins = DeviceInput<double>(matrix_.device(), sums_.data(), sums_.size());
  } else {
    const Buffer<double> couplings = add_up_couplings(matrix_);
    const double most = shares_of(matrix_, couplings.data()).most.value;
    if (most > 1) row_norms_ = raise_diagonal(matrix_, couplings.data(), 1);
    if (most * negligible_diagonal > 1)
      jacobi_scales_ = raise_diagonal(matrix_, couplings.data(), negligible_diagonal);
    most_norm_over_diagonal_ = larger(most, 1.0);
    margins = margins_of(matrix_, couplings.data());
  }
  const double least = shares_of(matrix_, margins.data()).least.value;
  // Those rows' scales are not their diagonal.
  const bool lacks_diagonal = matrix_.diagonal.zero || matrix_.diagonal.empty_row;
  if (least > least_margin && !lacks_diagonal) dominance_ = Dominance{std::move(margins), least};
  is_measured_ = true;
}

const Structure::Dominance* Structure::dominance() {
  measure_rows();
  return dominance_ ? &*dominance_ : nullptr;
}

bool Structure::has_light_diagonal() {
  measure_rows();
  return most_norm_over_diagonal_ > 1;
}

const double* Structure::row_norms() {
  measure_rows();
  return (row_norms_.empty() ? matrix_.row_scales : row_norms_).data();
}

const double* Structure::jacobi_scales() {
  measure_rows();
  return (jacobi_scales_.empty() ? matrix_.row_scales : jacobi_scales_).data();
}

double Structure::scale_spread() {
  measure_rows();
  const DiagonalSurvey& diagonal = matrix_.diagonal;
  return larger(most_norm_over_diagonal_, diagonal.largest_scale.value / diagonal.smallest_scale.value);
}

}  // namespace headrace
