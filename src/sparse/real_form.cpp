#include "sparse/real_form.hpp"

#include <limits>

#include "runtime/parallel.hpp"

namespace headrace {
namespace {

// Calls write(entry, upper, lower) with the places of each block's two rows.
template <class Write>
struct WriteBlocks {
  CsrArrays csr;
  EntryRuns runs;
  Write write;

  HEADRACE_HD void operator()(Count run) const {
    runs.visit(run, [&](Index row, Count entry) {
      const Count upper = 2 * (csr.offsets[row] + entry);
      write(entry, upper, upper + 2 * csr.length(row));
    });
  }
};

template <class Write>
void for_each_block(Device& device, const CsrArrays& csr, const Write& write) {
  const EntryRuns runs(device, csr);
  for_each(device, runs.size(), WriteBlocks<Write>{csr, runs, write});
}

template <class Column>
struct WriteColumns {
  IndexReader columns;
  Column* to;

  HEADRACE_HD void operator()(Count entry, Count upper, Count lower) const {
    for (int j = 0; j < 2; ++j) to[upper + j] = to[lower + j] = static_cast<Column>(2 * columns[entry] + j);
  }
};

struct WriteValues {
  const double* values;
  double* to;

  HEADRACE_HD void operator()(Count entry, Count upper, Count lower) const {
    to[upper] = to[lower + 1] = values[2 * entry];
    to[lower] = values[2 * entry + 1];
    to[upper + 1] = -values[2 * entry + 1];
  }
};

Buffer<Count> real_form_offsets(Device& device, const CsrArrays& csr) {
  Buffer<Count> offsets(device, 2 * Count{csr.rows} + 1);
  Count* to = offsets.data();
  for_each(device, offsets.size(),
           [=] HEADRACE_HD(Count row) { to[row] = 2 * (csr.offsets[row / 2] + csr.offsets[(row + 1) / 2]); });
  return offsets;
}

}  // namespace

RealForm::RealForm(Device& device, const CsrView& view, const GivenRows& given) : columns_(2 * view.columns) {
  const CsrArrays csr = given.arrays();
  offsets_ = real_form_offsets(device, csr);
  if (columns_ <= std::numeric_limits<Index>::max()) {
    narrow_indices_ = {device, 4 * csr.entries};
    for_each_block(device, csr, WriteColumns<Index>{given.columns.reader(), narrow_indices_.data()});
  } else {
    wide_indices_ = {device, 4 * csr.entries};
    for_each_block(device, csr, WriteColumns<Count>{given.columns.reader(), wide_indices_.data()});
  }
  values_ = real_form_values(device, csr);
}

CsrView RealForm::view() const {
  return {offsets_.size() - 1, columns_, offsets_.span(),
          wide_indices_.empty() ? IndexView(narrow_indices_.span()) : IndexView(wide_indices_.span()),
          values_.span()};
}

Buffer<double> real_form_values(Device& device, const CsrArrays& complex_rows) {
  Buffer<double> values(device, 4 * complex_rows.entries);
  for_each_block(device, complex_rows, WriteValues{complex_rows.values, values.data()});
  return values;
}

}  // namespace headrace
