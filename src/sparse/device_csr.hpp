// CSR arrays on a device: the form that every layout is built from.
#pragma once

#include <string>

#include "headrace/csr.hpp"
#include "runtime/buffer.hpp"

namespace headrace {

// The most unknowns that a mesh node may have.
inline constexpr int max_node_unknowns = 8;

struct CsrArrays {
  Index rows = 0;
  Index columns = 0;
  Count entries = 0;
  const Count* offsets = nullptr;
  const Index* indices = nullptr;
  const double* values = nullptr;
  // Of a complex matrix; see real_form.hpp.
  bool is_real_form = false;

  // A real form counts as a real matrix there.
  CsrView view() const {
    const auto size = static_cast<std::size_t>(entries);
    return {rows, columns, std::span(offsets, rows + std::size_t{1}), std::span(indices, size),
            std::span(values, size)};
  }

  HEADRACE_HD Count length(Count row) const { return offsets[row + 1] - offsets[row]; }

  HEADRACE_HD Index row_of(Count entry) const {
    return static_cast<Index>(first_where(0, rows, [&](Count row) { return offsets[row + 1] > entry; }));
  }

  // Zero where there is no such entry. Rows must be sorted.
  HEADRACE_HD double at(Index row, Index column) const {
    const Count last = offsets[row + 1];
    const Count entry = first_where(offsets[row], last, [&](Count i) { return indices[i] >= column; });
    return entry < last && indices[entry] == column ? values[entry] : 0;
  }
};

// For a square block on the diagonal of a larger matrix, what its rows have outside it.
struct OuterRows {
  // Those that have anything, rising. Each has a row of `csr`.
  const Index* rows = nullptr;
  CsrArrays csr;

  // The row of `csr` for a row of the block, in the user's order; or `csr.rows` where it has none.
  HEADRACE_HD Count find(Count row) const {
    const Count i = first_where(0, csr.rows, [&](Count other) { return rows[other] >= row; });
    return i < csr.rows && rows[i] == row ? i : csr.rows;
  }

  // Calls body(value) for each of its entries.
  template <class Body>
  HEADRACE_HD void visit(Count row, const Body& body) const {
    const Count i = find(row);
    if (i == csr.rows) return;
    for (Count entry = csr.offsets[i]; entry < csr.offsets[i + 1]; ++entry) body(csr.values[entry]);
  }
};

// Borrows the caller's arrays where it can.
struct DeviceCsr {
  Index rows = 0;
  Index columns = 0;
  Count entries = 0;
  DeviceInput<Count> offsets;
  DeviceInput<Index> indices;
  DeviceInput<double> values;
  bool is_real_form = false;

  // Stops depending on the caller's arrays.
  void own(Device& device) {
    offsets.own(device, Count{rows} + 1);
    indices.own(device, entries);
    values.own(device, entries);
  }

  CsrArrays arrays() const {
    return {rows, columns, entries, offsets.data(), indices.data(), values.data(), is_real_form};
  }
};

// The entries cut into runs of equal length, so that a loop over them is balanced whatever the rows' lengths.
class EntryRuns {
 public:
  // On a GPU the runs of a warp interleave, so that its loads coalesce.
  EntryRuns(const Device& device, const CsrArrays& csr)
      : csr_(csr), length_(device.is_gpu() ? 16 : 128), interleaved_(device.is_gpu() ? 32 : 1) {}

  Count size() const { return divide_up(csr_.entries, Count{length_} * interleaved_) * interleaved_; }

  // Calls body(row, entry) for each entry of one run.
  template <class Body>
  HEADRACE_HD void visit(Count run, const Body& body) const {
    const Count lane = run & (interleaved_ - 1);
    const Count first = (run - lane) * length_ + lane;
    const Count last = smaller(first + Count{length_} * interleaved_, csr_.entries);
    if (first >= last) return;
    Index row = csr_.row_of(first);
    Count row_end = csr_.offsets[row + 1];
    for (Count entry = first; entry < last; entry += interleaved_) {
      while (entry >= row_end) row_end = csr_.offsets[++row + 1];
      body(row, entry);
    }
  }

 private:
  CsrArrays csr_;
  int length_;
  int interleaved_;
};

}  // namespace headrace
