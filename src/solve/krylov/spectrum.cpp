#include "solve/krylov/spectrum.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <vector>

namespace headrace {
namespace {

// Shifts tried in one pass. Each is a chain of divisions, and several chains cost no more than one.
constexpr int shifts_per_pass = 4;
using Shifts = std::array<double, shifts_per_pass>;

// The matrix as L diag(pivot) L', with beta below L's diagonal squared.
struct Factor {
  double pivot;
  double beta;
};

// How many eigenvalues lie below each shift. Shifting the factors, and not the matrix, keeps even the
// smallest eigenvalue accurate relative to itself.
Shifts count_below(std::span<const Factor> factors, const Shifts& shifts) {
  Shifts counts{};
  Shifts carried{};
  for (const auto [pivot, beta] : factors) {
    for (int s = 0; s < shifts_per_pass; ++s) {
      const double excess = carried[s] - shifts[s];
      const double shifted = pivot + excess == 0 ? -0x1p-60 * pivot : pivot + excess;
      counts[s] += shifted < 0 ? 1 : 0;
      carried[s] = excess / shifted * (pivot * beta);
    }
  }
  return counts;
}

// The eigenvalue that has `rank` below it, given bounds.
double eigenvalue(std::span<const Factor> factors, std::size_t rank, double low, double high) {
  while (high > 1.02 * low) {
    const double ratio = std::pow(high / low, 1.0 / (shifts_per_pass + 1));
    Shifts shifts{};
    for (int s = 0; s < shifts_per_pass; ++s) shifts[s] = (s == 0 ? low : shifts[s - 1]) * ratio;
    const Shifts counts = count_below(factors, shifts);
    for (int s = 0; s < shifts_per_pass && counts[s] <= rank; ++s) low = shifts[s];
    high = low * ratio;
  }
  return std::sqrt(low * high);
}

}  // namespace

std::optional<Spectrum> estimate_spectrum(std::span<const IterationRecord> records) {
  if (records.empty()) return std::nullopt;
  // In units of the first diagonal element, which lies between the extreme eigenvalues.
  std::vector<Factor> factors;
  double largest_diagonal = 1;
  double from_previous = 0;
  for (const IterationRecord& record : records) {
    const Factor factor = {std::fabs(records[0].alpha / record.alpha), std::fabs(record.beta)};
    largest_diagonal = std::max(largest_diagonal, factor.pivot + from_previous);
    from_previous = factor.pivot * factor.beta;
    factors.push_back(factor);
  }
  constexpr double widest_range = 1e40;
  const double unit = 1 / std::fabs(records[0].alpha);
  if (largest_diagonal > widest_range) return Spectrum{unit, unit * widest_range};

  // A definite tridiagonal matrix has no eigenvalue above twice its largest diagonal element.
  const double largest = eigenvalue(factors, factors.size() - 1, largest_diagonal, 2 * largest_diagonal);
  const double smallest = eigenvalue(factors, 0, largest / widest_range, 1);
  return Spectrum{unit * smallest, unit * largest};
}

}  // namespace headrace
