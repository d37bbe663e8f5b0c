#include "sparse/survey.hpp"

#include <cmath>

#include "runtime/parallel.hpp"

namespace headrace {
namespace {

// Of a complex diagonal entry. With less, smoothing by its real part does not converge.
constexpr double least_real_share = 0.1;

}  // namespace

double DiagonalSurvey::typical_scale() const {
  if (largest_scale.value == 0) return 1;
  return std::ldexp(1.0, (std::ilogb(smallest_scale.value) + std::ilogb(largest_scale.value)) / 2);
}

EntrySurvey survey_entries(Device& device, const CsrArrays& csr) {
  const EntryRuns runs(device, csr);
  return reduce<EntrySurvey>(device, runs.size(), [=] HEADRACE_HD(Count run, EntrySurvey & total) {
    runs.visit(run, [&](Index row, Count entry) {
      const Index column = csr.indices[entry];
      const double value = csr.values[entry];
      if (column < 0 || column >= csr.columns) total.bad_index.add(entry);
      if (entry > csr.offsets[row] && csr.indices[entry - 1] >= column) total.disorder.add(entry);
      if (!std::isfinite(value)) total.not_finite.add(entry);
      if (column == row || value == 0) return;

      const auto pair = static_cast<std::uint64_t>(larger(row, column)) << 32 |
                        static_cast<std::uint32_t>(smaller(row, column));
      total.add_off_diagonal(pair, value, column < row, csr.is_real_form && column == (row ^ 1));
    });
  });
}

DiagonalSurvey survey_diagonal(Device& device, const CsrArrays& csr, const OuterRows& outer,
                               double* row_scales) {
  const auto survey =
      reduce<DiagonalSurvey>(device, csr.rows, [=] HEADRACE_HD(Count row, DiagonalSurvey & total) {
        const double diagonal = csr.at(row, row);
        double scale = csr.is_real_form ? std::hypot(diagonal, csr.at(row, row ^ 1)) : std::fabs(diagonal);
        if (std::fabs(diagonal) < least_real_share * scale) total.imaginary.add(row);
        if (diagonal > 0) total.positive.add(row);
        if (diagonal < 0) total.negative.add(row);
        if (scale == 0) {
          for (Count entry = csr.offsets[row]; entry < csr.offsets[row + 1]; ++entry) {
            scale = larger(scale, std::fabs(csr.values[entry]));
          }
          outer.visit(row, [&](double value) { scale = larger(scale, std::fabs(value)); });
          if (scale > 0) total.zero.add(row);
          if (scale == 0) total.empty_row.add(row);
        }
        if (scale > 0) total.smallest_scale.add(scale);
        total.largest_scale.add(scale);
        row_scales[row] = scale;
      });
  if (survey.empty_row) {
    const auto typical = survey.typical_scale();
    for_each(device, csr.rows, [=] HEADRACE_HD(Count row) {
      if (row_scales[row] == 0) row_scales[row] = typical;
    });
  }
  return survey;
}

Asymmetry find_asymmetry(Device& device, const CsrArrays& csr, const double* row_scales, Mirror mirror) {
  const EntryRuns runs(device, csr);
  return reduce<Asymmetry>(device, runs.size(), [=] HEADRACE_HD(Count run, Asymmetry & total) {
    runs.visit(run, [&](Index row, Count entry) {
      const Index column = csr.indices[entry];
      const double value = csr.values[entry];
      const double mirrored = mirror_sign(mirror, row, column) * csr.at(column, row);
      if (value == mirrored) return;
      const double scale = std::sqrt(row_scales[row]) * std::sqrt(row_scales[column]);
      total += {std::fabs(value - mirrored) / scale, {row, column, value}, mirrored};
    });
  });
}

MatrixEntry read_entry(Device& device, const CsrArrays& csr, Count entry) {
  const Buffer<MatrixEntry> found(device, 1);
  auto* to = found.data();
  for_each(device, 1, [=] HEADRACE_HD(Count /*i*/) {
    *to = {csr.row_of(entry), csr.indices[entry], csr.values[entry]};
  });
  return read_value(device, found.data());
}

}  // namespace headrace
