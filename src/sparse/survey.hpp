// What a solver needs to know of a matrix, gathered while its CSR arrays are at hand.
#pragma once

#include <cstdint>
#include <optional>

#include "runtime/totals.hpp"
#include "sparse/device_csr.hpp"

namespace headrace {

struct MatrixEntry {
  Count row = 0;
  Count column = 0;
  double value = 0;
};

// From one streaming pass. Positions are among the entries.
struct EntrySurvey {
  FirstSeen bad_index;
  FirstSeen disorder;
  FirstSeen not_finite;
  Count below_diagonal = 0;
  Count above_diagonal = 0;
  // Each non-zero adds a hash of itself below the diagonal, and subtracts its mirror image's above it. An
  // unsymmetric matrix gives zero with a chance of 2^-64, and no entry has to be looked up.
  std::uint64_t imbalance = 0;
  // Off the diagonal, which in a real form includes its imaginary parts.
  bool has_positive_coupling = false;
  bool has_negative_coupling = false;

  bool is_symmetric() const { return imbalance == 0; }

  // `pair` is the same for an entry and its mirror image.
  HEADRACE_HD void add_off_diagonal(std::uint64_t pair, double value, bool is_below,
                                    bool is_on_complex_diagonal = false) {
    const std::uint64_t hash = scramble(scramble(pair) + bits_of(value));
    imbalance += is_below ? hash : 0 - hash;
    below_diagonal += is_below && !is_on_complex_diagonal ? 1 : 0;
    above_diagonal += is_below || is_on_complex_diagonal ? 0 : 1;
    has_positive_coupling |= value > 0;
    has_negative_coupling |= value < 0;
  }

  HEADRACE_HD void operator+=(const EntrySurvey& other) {
    bad_index += other.bad_index;
    disorder += other.disorder;
    not_finite += other.not_finite;
    below_diagonal += other.below_diagonal;
    above_diagonal += other.above_diagonal;
    imbalance += other.imbalance;
    has_positive_coupling |= other.has_positive_coupling;
    has_negative_coupling |= other.has_negative_coupling;
  }
};

// Positions are rows.
struct DiagonalSurvey {
  // Of a complex entry, its real part.
  FirstSeen positive;
  FirstSeen negative;
  // A zero or missing diagonal entry in a row that has other non-zeros.
  FirstSeen zero;
  FirstSeen empty_row;
  // A complex entry whose real part is next to nothing.
  FirstSeen imaginary;
  Smallest<double> smallest_scale;
  Largest<double> largest_scale{0};

  // A power of two midway, on a logarithmic scale, between the rows' scales.
  double typical_scale() const;

  HEADRACE_HD void operator+=(const DiagonalSurvey& other) {
    positive += other.positive;
    negative += other.negative;
    zero += other.zero;
    empty_row += other.empty_row;
    imaginary += other.imaginary;
    smallest_scale += other.smallest_scale;
    largest_scale += other.largest_scale;
  }
};

// What an entry is compared with. The two are the same for a real matrix.
enum class Mirror { conjugate_transpose, transpose };

// A real form is symmetric where its matrix is Hermitian, and but for this sign where that is symmetric.
HEADRACE_HD inline double mirror_sign(Mirror mirror, Count row, Count column) {
  return mirror == Mirror::transpose && (row + column) % 2 != 0 ? -1 : 1;
}

// The pair of entries that differ most, relative to the geometric mean of their rows' scales.
struct Asymmetry {
  double relative = 0;
  MatrixEntry entry;
  double mirrored = 0;

  // Ties go to the first entry, so that every device names the same one.
  HEADRACE_HD void operator+=(const Asymmetry& other) {
    const bool is_earlier =
        other.entry.row < entry.row || (other.entry.row == entry.row && other.entry.column < entry.column);
    if (other.relative > relative || (other.relative == relative && is_earlier)) *this = other;
  }
};

// Needs valid offsets, and nothing else.
EntrySurvey survey_entries(Device& device, const CsrArrays& csr);

// Writes each row's scale: |a_ii|, or where that is zero the row's largest magnitude, or for an empty row the
// typical scale.
DiagonalSurvey survey_diagonal(Device& device, const CsrArrays& csr, const OuterRows& outer,
                               double* row_scales);

Asymmetry find_asymmetry(Device& device, const CsrArrays& csr, const double* row_scales, Mirror mirror);

MatrixEntry read_entry(Device& device, const CsrArrays& csr, Count entry);

}  // namespace headrace
