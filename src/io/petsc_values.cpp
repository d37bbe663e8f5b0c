// Read as a double, a complex value has its real part in the high half and its imaginary part in the low
// digits. A true double's low digits are zeros or noise, and noise seldom spells a float of a fitting size.
#include "io/petsc_values.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

#include "io/format_error.hpp"

namespace headrace::io {
namespace {

// Odds of 500 to 1.
constexpr double enough_evidence = 9;

float real_half(std::uint64_t bits) { return std::bit_cast<float>(static_cast<std::uint32_t>(bits >> 32)); }
float imaginary_half(std::uint64_t bits) { return std::bit_cast<float>(static_cast<std::uint32_t>(bits)); }

// With no imaginary part, the double has 21 digits at most. True ones of that kind are whole numbers of a
// moderate size, short fractions, and what cancellation leaves.
double evidence_of_short(double value) {
  const int spare_digits = std::countr_zero(std::bit_cast<std::uint64_t>(value)) - 32;
  if (std::abs(value) > 0x1p36) return spare_digits < 20 ? 4.5 : 0;
  const bool is_round = std::ldexp(value, 8) == std::trunc(std::ldexp(value, 8));
  return spare_digits < 4 && !is_round ? 3 : 0;
}

// About the binary logarithm of how much likelier these bits are as a complex value than as a double.
double evidence_of(std::uint64_t bits) {
  const float real = real_half(bits), imaginary = imaginary_half(bits);
  if (!std::isfinite(real) || !std::isfinite(imaginary)) return -enough_evidence;
  if (imaginary == 0 && !std::signbit(imaginary)) return evidence_of_short(std::bit_cast<double>(bits));
  if (real == 0) return enough_evidence;
  // A float that was widened to a double has three digits here, which may spell 0 or 2.
  const int spare_digits = std::countr_zero(bits);
  if (spare_digits >= 29) return std::abs(imaginary) == 2 || imaginary == 0 ? 0 : -enough_evidence;
  const double distance = std::abs(std::log2(std::abs(double{imaginary} / real)));
  if (distance > 30) return -enough_evidence;
  if (spare_digits >= 16 && distance < 16) return enough_evidence;
  return distance < 6 ? 4.5 : distance < 16 ? 2 : 0;
}

// As a stencil's 4 and -1 are, which as doubles would be 512 and -1/128.
bool are_round_floats_of_several_sizes(const std::set<std::uint64_t>& all) {
  float least = INFINITY;
  float most = 0;
  for (const std::uint64_t bits : all) {
    const float size = std::abs(real_half(bits));
    if (imaginary_half(bits) != 0 || 2 * size != std::trunc(2 * size)) return false;
    if (size > 0) least = std::min(least, size);
    most = std::max(most, size);
  }
  return most >= 2 * least;
}

}  // namespace

bool PetscValues::look_complex() const {
  double evidence = 0;
  std::size_t objections = 0;
  for (const std::uint64_t bits : distinct_) {
    evidence += evidence_of(bits);
    objections += evidence_of(bits) < 0 ? 1 : 0;
  }
  return (evidence >= enough_evidence && 4 * objections < distinct_.size()) ||
         are_round_floats_of_several_sizes(distinct_);
}

double real_part_of(std::uint64_t bits) {
  if (imaginary_half(bits) != 0) refuse_complex();
  return real_half(bits);
}

}  // namespace headrace::io
