// Read as a double, a complex64 has its real part in the high half and its imaginary part in the low
// digits. A true double's low digits are zeros or noise, and noise seldom spells a float of a fitting size.
// The same holds for a complex128 that is read as a real in quadruple precision.
#include "io/petsc_values.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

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

// The same for 16 bytes, against a real in quadruple precision.
double evidence_of(const std::pair<std::uint64_t, std::uint64_t>& words) {
  const auto real = std::bit_cast<double>(words.first), imaginary = std::bit_cast<double>(words.second);
  if (!std::isfinite(real) || !std::isfinite(imaginary)) return -enough_evidence;
  if (real == 0) return imaginary == 0 ? 0 : enough_evidence;
  // With its longer exponent, such a real would lie past 1e96 or below 1e-96.
  if (std::abs(std::ilogb(real)) > 20) return enough_evidence;
  // Its digits would seldom stop just at the end of the first word.
  if (words.second == 0) return std::countr_zero(words.first) < 4 ? 2 : 0;
  // A double that was widened has four digits here, which may spell -0 or 2.
  if (imaginary == 0 || std::abs(imaginary) == 2) return 0;
  const int distance = std::abs(std::ilogb(imaginary) - std::ilogb(real));
  if (distance > 200) return -enough_evidence;
  if (distance > 30) return 0;
  return std::countr_zero(words.second) >= 16 ? enough_evidence : 4.5;
}

template <class Values>
bool is_evident(const Values& distinct) {
  double evidence = 0;
  std::size_t objections = 0;
  for (const auto& value : distinct) {
    evidence += evidence_of(value);
    objections += evidence_of(value) < 0 ? 1 : 0;
  }
  return evidence >= enough_evidence && 4 * objections < distinct.size();
}

}  // namespace

void PetscValues::sample(std::int64_t place, std::uint64_t word) {
  if (words_.size() < most_distinct) words_.insert(word);
  if (place % 2 == 1 && pairs_.size() < most_distinct) pairs_.emplace(previous_, word);
  previous_ = word;
}

bool PetscValues::look_complex64() const {
  return is_evident(words_) || are_round_floats_of_several_sizes(words_);
}

bool PetscValues::look_complex128() const { return is_evident(pairs_); }

HostArray<double> widen_complex64(const HostArray<double>& words) {
  HostArray<double> parts(2 * words.size());
  for (std::size_t i = 0; i < words.size(); ++i) {
    parts[2 * i] = real_half(std::bit_cast<std::uint64_t>(words[i]));
    parts[2 * i + 1] = imaginary_half(std::bit_cast<std::uint64_t>(words[i]));
  }
  return parts;
}

}  // namespace headrace::io
