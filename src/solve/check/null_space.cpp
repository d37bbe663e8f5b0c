#include "solve/check/null_space.hpp"

#include <cmath>

#include "solve/check/vectors.hpp"

namespace headrace {
namespace {

// A vector that is all null vector must leave zero, and not the rounding of its mean.
constexpr double mean_rounding = 1e-14;

std::vector<bool> find_singular(const MatrixPart& matrix, const Components& components,
                                const double* row_sums, NullSpace::Tolerance tolerance) {
  const double* diagonal = matrix.row_scales.data();
  const auto is_grounded = [=]
      HEADRACE_HD(Count i) { return std::fabs(row_sums[i]) > tolerance.row * diagonal[i] ? 1.0 : 0.0; };
  const std::vector<double> grounded =
      components.sum(vector_of(matrix.device(), matrix.rows, is_grounded).data());
  const std::vector<double> sums = components.sum(row_sums);
  const std::vector<double> masses = components.sum(diagonal);
  std::vector<bool> is_singular(sums.size());
  for (std::size_t c = 0; c < sums.size(); ++c)
    is_singular[c] = grounded[c] == 0 && std::fabs(sums[c]) <= tolerance.component * masses[c];
  return is_singular;
}

struct WorstComponent {
  double miss = -1;
  Count id = 0;
  Inconsistency inconsistency;

  void operator+=(const WorstComponent& other) {
    if (other.miss > miss) *this = other;
  }
};

}  // namespace

NullSpace::NullSpace(const MatrixPart& matrix, const Components& components, const double* row_sums,
                     Tolerance tolerance)
    : matrix_(matrix),
      components_(components),
      is_singular_(find_singular(matrix, components, row_sums, tolerance)),
      dimension_(components.count_of(is_singular_)) {
  if (!is_empty()) sizes_ = components.sizes();
}

void NullSpace::remove_from(double* vector, const double* weights) const {
  if (is_empty()) return;
  std::vector<double> means = components_.sum(vector);
  const std::vector<double> totals =
      matrix_.communicator.any(weights != nullptr) ? components_.sum(weights) : sizes_;
  for (std::size_t c = 0; c < means.size(); ++c) means[c] = is_singular_[c] ? means[c] / totals[c] : 0;
  const Buffer<double> mean_buffer = components_.spread(means);
  const double* mean = mean_buffer.data();
  for_each(matrix_.device(), matrix_.rows, [=] HEADRACE_HD(Count i) {
    const double share = mean[i] * (weights != nullptr ? weights[i] : 1);
    vector[i] = std::fabs(vector[i] - share) > mean_rounding * std::fabs(share) ? vector[i] - share : 0;
  });
}

Inconsistency NullSpace::inconsistency_of(const double* b, double least_norm) const {
  if (is_empty()) return {};
  const std::vector<double> sums = components_.sum(b);
  const auto magnitude = [=] HEADRACE_HD(Count i) { return std::fabs(b[i]); };
  const std::vector<double> magnitudes =
      components_.sum(vector_of(matrix_.device(), matrix_.rows, magnitude).data());
  WorstComponent worst;
  for (Index c = 0; c < std::ssize(sums); ++c) {
    const double sum = std::fabs(sums[c]);
    if (!is_singular_[c] || sum < least_norm * std::sqrt(sizes_[c])) continue;
    worst += {least_norm > 0 ? sum / magnitudes[c] : sum / std::sqrt(sizes_[c]),
              c,
              {0, static_cast<Count>(sizes_[c]), sum != 0 ? sum / magnitudes[c] : 0, dimension_}};
  }
  if (worst.miss >= 0) worst.id = components_.id(static_cast<Index>(worst.id));
  worst = matrix_.communicator.merge(worst);
  if (worst.miss < 0) return {};
  // A complex component is there twice, for its real and its imaginary parts.
  if (matrix_.is_complex()) worst.inconsistency.components = (dimension_ + 1) / 2;
  worst.inconsistency.row = components_.first_row(worst.id);
  return worst.inconsistency;
}

}  // namespace headrace
