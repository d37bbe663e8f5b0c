#include "solve/check/shifted_factors.hpp"

#include <cmath>
#include <limits>

#include "solve/check/error_size.hpp"
#include "solve/check/precise_residual.hpp"
#include "solve/krylov/vector_steps.hpp"

namespace headrace {
namespace {

// Rounding moves a null vector's singular value to at most a hundredth of the first, which leaves most room
// for the other ones. Where left and right null vectors differ, it can take the others.
constexpr double shifts[] = {1e-13, 1e-10, 1e-7};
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

}  // namespace

std::unique_ptr<ShiftedFactors> ShiftedFactors::with_gap(const System& system, direct::Kind kind,
                                                         bool defies_refinement) {
  for (const double shift : std::span(shifts, kind == direct::Kind::lu ? std::size(shifts) : 1)) {
    std::unique_ptr<ShiftedFactors> factors;
    try {
      direct::on_host(system.communicator,
                      [&] { factors = std::make_unique<ShiftedFactors>(system, kind, shift); });
    } catch (const InputError&) {
      continue;
    } catch (const OutOfMemory&) {
      break;
    }
    const bool is_loose = defies_refinement && shift > shifts[0];
    if (factors->has_gap(is_loose ? loose_null_share : strict_null_share)) return factors;
  }
  return nullptr;
}

ShiftedFactors::ShiftedFactors(const System& system, direct::Kind kind, double shift)
    : system_(system),
      factors_(system, kind, false),
      sign_(kind == direct::Kind::cholesky && !system.entries->diagonal.positive ? -1 : 1) {
  factors_.analyse(HUGE_VAL);
  factors_.factor(shift);
}

void ShiftedFactors::filter(double* v, double kept, double passed, int times) const {
  const Buffer<double> product(system_.device, system_.rows);
  const Buffer<double> solved(system_.device, system_.rows);
  for (int pass = 0; pass < times; ++pass) {
    system_.matrix.apply({v, product.data()});
    factors_.apply({product.data(), solved.data()});
    VectorSteps<double>(system_).combine(v, {{v, nullptr, kept}, {solved.data(), nullptr, sign_ * passed}});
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
  VectorSteps<double>(system_).combine(d.data(), {{d.data(), nullptr, sign_}});
  filter(d.data(), 0, 1, solve_passes);
  return d;
}

}  // namespace headrace
