#include "headrace/summary.hpp"

#include <cmath>

#include "runtime/parallel.hpp"
#include "sparse/import.hpp"
#include "sparse/layouts/choose.hpp"
#include "sparse/layouts/csr.hpp"
#include "sparse/layouts/ellrt.hpp"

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
  Largest<double> magnitude{0};
  Largest<Index> bandwidth{0};

  HEADRACE_HD void operator+=(const EntryTotals& other) {
    nonzeros += other.nonzeros;
    sum += other.sum;
    magnitude += other.magnitude;
    bandwidth += other.bandwidth;
  }
};

EntryTotals total_entries(Device& device, const CsrArrays& csr) {
  const EntryRuns runs(device, csr);
  return reduce<EntryTotals>(device, runs.size(), [=] HEADRACE_HD(Count run, EntryTotals & total) {
    runs.visit(run, [&](Index row, Count entry) {
      if (csr.values[entry] == 0) return;
      ++total.nonzeros;
      total.sum.add(csr.values[entry]);
      total.magnitude.add(std::fabs(csr.values[entry]));
      total.bandwidth.add(larger(row - csr.indices[entry], csr.indices[entry] - row));
    });
  });
}

// Relative to the largest magnitude, so that no square overflows or vanishes.
double frobenius_norm(Device& device, const CsrArrays& csr, double largest) {
  if (std::isinf(largest)) return largest;
  const double unit = largest > 0 ? largest : 1;
  return unit * std::sqrt(reduce<double>(device, csr.entries, [=] HEADRACE_HD(Count entry, double& total) {
           const double scaled = csr.values[entry] / unit;
           total += scaled * scaled;
         }));
}

Count shortest_row(Device& device, const CsrArrays& csr) {
  if (csr.rows == 0) return 0;
  const auto add_row = [=] HEADRACE_HD(Count row, Smallest<Count> & total) { total.add(csr.length(row)); };
  return reduce<Smallest<Count>>(device, csr.rows, add_row).value;
}

}  // namespace

MatrixSummary summarize(const Context& context, const CsrView& csr) {
  Device& device = *device_of(context);
  const DeviceScope scope(device);
  ImportedCsr imported = import_csr(device, csr);
  const CsrArrays arrays = imported.csr.arrays();
  const EntryTotals totals = total_entries(device, arrays);

  MatrixSummary summary = {.rows = arrays.rows,
                           .columns = arrays.columns,
                           .nonzeros = totals.nonzeros,
                           .sum = totals.sum.value(),
                           .frobenius_norm = frobenius_norm(device, arrays, totals.magnitude.value),
                           .finite = !imported.survey.not_finite,
                           .symmetric = arrays.rows == arrays.columns && imported.survey.is_symmetric(),
                           .shortest_row = shortest_row(device, arrays),
                           .longest_row = imported.longest_row,
                           .bandwidth = totals.bandwidth.value,
                           .ellr_t_bytes = ellrt_bytes(device, arrays, imported.longest_row)};
  summary.packed_bytes = build_packed(device, arrays, imported.longest_row).stored->bytes();
  summary.csr_bytes = build_csr(device, std::move(imported.csr))->bytes();
  device.synchronize();
  return summary;
}

}  // namespace headrace
