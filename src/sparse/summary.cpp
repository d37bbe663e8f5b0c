#include "headrace/summary.hpp"

#include <cmath>

#include "runtime/parallel.hpp"
#include "sparse/conversion.hpp"
#include "sparse/layouts/choose.hpp"
#include "sparse/layouts/csr.hpp"
#include "sparse/layouts/ellrt.hpp"
#include "sparse/real_form.hpp"
#include "sparse/refusals.hpp"

namespace headrace {
namespace {

// Keeps the rounding errors, since a stiffness matrix's entries nearly cancel.
struct CompensatedSum {
  double sum = 0;
  double error = 0;

  HEADRACE_HD void add(double value) {
    const double next = sum + value;
    error += std::fabs(sum) >= std::fabs(value) ? (sum - next) + value : (value - next) + sum;
    sum = next;
  }
  HEADRACE_HD void operator+=(const CompensatedSum& other) {
    add(other.sum);
    error += other.error;
  }
  double value() const { return std::isfinite(sum) ? sum + error : sum; }
};

struct EntryTotals {
  Count nonzeros = 0;
  CompensatedSum sum;
  CompensatedSum imaginary_sum;
  Largest<double> magnitude{0};
  Largest<Index> bandwidth{0};

  HEADRACE_HD void operator+=(const EntryTotals& other) {
    nonzeros += other.nonzeros;
    sum += other.sum;
    imaginary_sum += other.imaginary_sum;
    magnitude += other.magnitude;
    bandwidth += other.bandwidth;
  }
};

EntryTotals total_entries(Device& device, const CsrArrays& csr) {
  const EntryRuns runs(device, csr);
  return reduce<EntryTotals>(device, runs.size(), [=] HEADRACE_HD(Count run, EntryTotals & total) {
    runs.visit(run, [&](Index row, Count entry) {
      // A real form's block is counted at its top left.
      const int shift = csr.is_real_form ? 1 : 0;
      const Index column = csr.indices[entry];
      if (((row | column) & shift) != 0) return;
      const double real = csr.values[entry];
      const double imaginary = csr.is_real_form ? -csr.values[entry + 1] : 0;
      if (real == 0 && imaginary == 0) return;
      ++total.nonzeros;
      total.sum.add(real);
      total.imaginary_sum.add(imaginary);
      total.magnitude.add(std::fabs(real));
      total.magnitude.add(std::fabs(imaginary));
      total.bandwidth.add(larger(row - column, column - row) >> shift);
    });
  });
}

// Relative to the largest magnitude, so that no square overflows or vanishes.
double frobenius_norm(Device& device, const CsrArrays& csr, double largest) {
  if (std::isinf(largest)) return largest;
  const double unit = largest > 0 ? largest : 1;
  return unit * std::sqrt(reduce<double>(device, csr.entries, [=] HEADRACE_HD(Count entry, double& total) {
           const double scaled = csr.values[entry] / unit;
           total += (csr.is_real_form ? 0.5 : 1) * scaled * scaled;
         }));
}

Count shortest_row(Device& device, const CsrArrays& csr) {
  if (csr.rows == 0) return 0;
  const auto add_row = [=] HEADRACE_HD(Count row, Smallest<Count> & total) { total.add(csr.length(row)); };
  return reduce<Smallest<Count>>(device, csr.rows, add_row).value;
}

ImportedCsr import_any(Device& device, const CsrView& view) {
  if (!view.values.is_complex()) return import_csr(device, view);
  check_shape(view);
  const RealForm form(device, view, GivenRows(device, view));
  ImportedCsr imported = import_csr(device, form.view(), true);
  imported.csr.own(device);
  return imported;
}

bool equals_transpose(Device& device, const CsrArrays& real_form) {
  const EntryRuns runs(device, real_form);
  return !reduce<FirstSeen>(device, runs.size(), [=] HEADRACE_HD(Count run, FirstSeen & misfit) {
    runs.visit(run, [&](Index row, Count entry) {
      const Index column = real_form.indices[entry];
      const double mirrored = mirror_sign(Mirror::transpose, row, column) * real_form.at(column, row);
      if (real_form.values[entry] != mirrored && bits_of(real_form.values[entry]) != bits_of(mirrored))
        misfit.add(entry);
    });
  });
}

}  // namespace

MatrixSummary summarize(const Context& context, const CsrView& csr) {
  Device& device = *device_of(context);
  const DeviceScope scope(device);
  ImportedCsr imported = import_any(device, csr);
  const CsrArrays arrays = imported.csr.arrays();
  const EntryTotals totals = total_entries(device, arrays);
  const int doubles = doubles_per_number(arrays.is_real_form);
  const bool is_square = arrays.rows == arrays.columns;
  const bool is_hermitian = is_square && imported.survey.is_symmetric();
  MatrixSummary summary = {
      .rows = csr.rows,
      .columns = csr.columns,
      .nonzeros = totals.nonzeros,
      .is_complex = arrays.is_real_form,
      .sum = totals.sum.value(),
      .imaginary_sum = totals.imaginary_sum.value(),
      .frobenius_norm = frobenius_norm(device, arrays, totals.magnitude.value),
      .finite = !imported.survey.not_finite,
      .symmetric = arrays.is_real_form && is_square ? equals_transpose(device, arrays) : is_hermitian,
      .hermitian = is_hermitian,
      .shortest_row = shortest_row(device, arrays) / doubles,
      .longest_row = imported.longest_row / doubles,
      .bandwidth = totals.bandwidth.value,
      .ellr_t_bytes = ellrt_bytes(device, arrays, imported.longest_row)};
  summary.packed_bytes =
      build_packed(device, arrays, imported.longest_row, find_nodes(device, arrays)).stored->bytes();
  summary.csr_bytes = build_csr(device, std::move(imported.csr))->bytes();
  device.synchronize();
  return summary;
}

}  // namespace headrace
