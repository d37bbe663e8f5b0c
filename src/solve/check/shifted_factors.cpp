#include "solve/check/shifted_factors.hpp"

#include <cmath>
#include <limits>

#include "solve/check/error_size.hpp"
#include "solve/check/precise_residual.hpp"
#include "solve/krylov/vector_steps.hpp"

namespace headrace {
namespace {

// Rounding moves a null vector's singular value to at most a hundredth of the first shift, which leaves most
// room for the other ones. Where left and right null vectors differ, it can take the others.
constexpr double first_shift = 1e-13;
constexpr double later_shifts[] = {1e-10, 1e-7};
// A pivot below the first is rounding. One below the second may be, where its null vector shows that.
constexpr double null_pivot = 1e-14;
constexpr double doubtful_pivot = 1e-11;
// The pivots that are not raised lie above this.
constexpr double least_kept_pivot = 1e-8;
// Of a null vector's product, over the magnitudes that went into it. Unsymmetric rounding leaves more than
// the first, but the second is safe only of a matrix that refinement has shown to be beyond double precision.
constexpr double strict_null_share = 1e-14;
constexpr double loose_null_share = 1e-13;
// Three passes of the filter and three of its complement leave a millionth of such a vector, and at least
// 5e-4 of one within a decade of the shift.
constexpr int band_passes = 3;
constexpr double most_band_norm = 2e-5;
// A solve magnifies the null space by 1 / shift, which takes this many to undo.
constexpr int solve_passes = 6;

// A shift leaves x without the null space, so it goes first where that cannot be defective.
std::vector<direct::Remedy> remedies_for(direct::Kind kind) {
  if (kind == direct::Kind::cholesky) return {{.shift = first_shift}};
  std::vector<direct::Remedy> remedies = {
      {.shift = first_shift}, {.null_size = null_pivot}, {.null_size = doubtful_pivot}};
  if (kind == direct::Kind::lu) std::swap(remedies[0], remedies[1]);
  for (const double shift : later_shifts) remedies.push_back({.shift = shift});
  return remedies;
}

}  // namespace

std::unique_ptr<ShiftedFactors> ShiftedFactors::with_gap(const System& system, direct::Kind kind,
                                                         bool defies_refinement) {
  for (const direct::Remedy remedy : remedies_for(kind)) {
    std::unique_ptr<ShiftedFactors> factors;
    try {
      system.communicator.together([&] { factors = std::make_unique<ShiftedFactors>(system, kind, remedy); });
    } catch (const InputError&) {
      continue;
    } catch (const OutOfMemory&) {
      break;
    }
    const direct::Findings& found = factors->factors_.factors().findings();
    if (remedy.null_size > 0 &&
        (found.pivots.zeros + found.empty_rows == 0 || found.pivots.least < least_kept_pivot))
      continue;
    const bool is_loose = defies_refinement && remedy.shift > first_shift;
    if (remedy.null_size == null_pivot || factors->has_gap(is_loose ? loose_null_share : strict_null_share))
      return factors;
  }
  return nullptr;
}

ShiftedFactors::ShiftedFactors(const System& system, direct::Kind kind, direct::Remedy remedy)
    : system_(system), factors_(system, {kind, remedy}, false) {
  factors_.set_up();
}

void ShiftedFactors::filter(double* v, double kept, double passed, int times) const {
  const Buffer<double> product(system_.device, system_.rows);
  const Buffer<double> solved(system_.device, system_.rows);
  for (int pass = 0; pass < times; ++pass) {
    system_.matrix.apply({v, product.data()});
    factors_.apply({product.data(), solved.data()});
    VectorSteps<double>(system_).combine(v, {{v, nullptr, kept}, {solved.data(), nullptr, passed}});
  }
}

bool ShiftedFactors::has_gap(double null_share) const {
  const Buffer<double> v = random_vector(system_, nullptr);
  // In this order, since each pass rounds a thousandth of what it is given into the null space.
  filter(v.data(), 1, -1, band_passes);
  const PreciseResidual product = precise_residual(system_, system_.entries, nullptr, v.data());
  if (relative_size(system_, product.r.data(), product.magnitudes.data()) > null_share) return false;
  filter(v.data(), 0, 1, band_passes);
  return norm_of(system_, v.data()) <= most_band_norm;
}

Buffer<double> ShiftedFactors::solve(const double* r) const {
  Buffer<double> d(system_.device, system_.rows);
  factors_.apply({r, d.data()});
  filter(d.data(), 0, 1, solve_passes);
  return d;
}

}  // namespace headrace
