// Read as a double, a complex value has its real part in the high half and its imaginary part in the low
// digits. A true double's low digits are zeros or noise, and noise seldom spells a float of a fitting size.
#include "io/petsc_values.hpp"

#include <bit>
#include <cmath>

#include "io/format_error.hpp"

namespace headrace::io {
namespace {

// Odds of 500 to 1.
constexpr double enough_evidence = 9;

float real_half(std::uint64_t bits) { return std::bit_cast<float>(static_cast<std::uint32_t>(bits >> 32)); }
float imaginary_half(std::uint64_t bits) { return std::bit_cast<float>(static_cast<std::uint32_t>(bits)); }

bool is_ordinary(float value) { return std::abs(value) > 0x1p-40F && std::abs(value) < 0x1p40F; }

// With no imaginary part, the double has 21 digits at most. True ones of that kind are whole numbers and
// short fractions of a moderate size.
double evidence_of_short(double value) {
  const int spare_digits = std::countr_zero(std::bit_cast<std::uint64_t>(value)) - 32;
  if (spare_digits >= 20) return 0;
  if (std::abs(value) > 0x1p36 || std::abs(value) < 0x1p-36) return 4.5;
  const bool is_round = std::ldexp(value, 8) == std::trunc(std::ldexp(value, 8));
  return spare_digits < 4 && !is_round ? 3 : 0;
}

// About the binary logarithm of how much likelier these bits are as a complex value than as a double.
double evidence_of(std::uint64_t bits) {
  const float real = real_half(bits), imaginary = imaginary_half(bits);
  if (!std::isfinite(real) || !std::isfinite(imaginary)) return -enough_evidence;
  if (imaginary == 0 && !std::signbit(imaginary)) return evidence_of_short(std::bit_cast<double>(bits));
  // A float that was widened to a double has three digits here.
  const int spare_digits = std::countr_zero(bits);
  if (spare_digits >= 29)
    return real == 0 ? enough_evidence : std::abs(imaginary) == 2 || imaginary == 0 ? 0 : -enough_evidence;
  if (!is_ordinary(imaginary)) return -enough_evidence;
  if (real == 0 || (spare_digits >= 16 && is_ordinary(real))) return enough_evidence;
  const double distance = std::abs(std::log2(std::abs(double{imaginary} / real)));
  return distance < 6 ? 4.5 : distance < 16 ? 2 : 0;
}

}  // namespace

bool PetscValues::look_complex() const {
  double evidence = 0;
  for (const std::uint64_t bits : distinct_) evidence += bits == 0 ? 0 : evidence_of(bits);
  return evidence >= enough_evidence;
}

double real_part_of(std::uint64_t bits) {
  if (imaginary_half(bits) != 0) refuse_complex();
  return real_half(bits);
}

}  // namespace headrace::io
