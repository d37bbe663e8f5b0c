#include "c_api/one_based.hpp"

#include "c_api/refusals.hpp"
#include "runtime/context_state.hpp"
#include "runtime/parallel.hpp"
#include "sparse/import.hpp"
#include "sparse/refusals.hpp"

namespace headrace::c_api {
namespace {

Count read_index(Device& device, const IndexReader& reader, Count i) {
  return reader.wide != nullptr ? read_value(device, reader.wide + i) : read_value(device, reader.narrow + i);
}

Buffer<Count> shift_offsets(Device& device, const CsrView& csr) {
  const UploadedIndices uploaded(device, csr.row_offsets);
  const IndexReader from = uploaded.reader();
  const Count first = read_index(device, from, 0);
  const Count last = read_index(device, from, csr.rows);
  if (first != 1 || last != std::ssize(csr.values) + 1)
    refuse_one_based_ends(first, last, std::ssize(csr.values));

  Buffer<Count> shifted(device, csr.rows + 1);
  Count* to = shifted.data();
  const auto falls = reduce<FirstSeen>(device, shifted.size(), [=] HEADRACE_HD(Count row, FirstSeen & seen) {
    if (row > 0 && from[row] < from[row - 1]) seen.add(row);
    to[row] = larger<Count>(from[row], 1) - 1;
  });
  if (falls) refuse_one_based_fall(falls.position);
  return shifted;
}

template <class Column>
Buffer<Column> shift_columns(Device& device, const CsrView& csr) {
  const UploadedIndices uploaded(device, csr.column_indices);
  const IndexReader from = uploaded.reader();
  const Count columns = csr.columns;
  Buffer<Column> shifted(device, std::ssize(csr.values));
  if (shifted.empty()) return shifted;
  Column* to = shifted.data();
  const auto outside =
      reduce<FirstSeen>(device, shifted.size(), [=] HEADRACE_HD(Count entry, FirstSeen & seen) {
        const Count column = from[entry];
        if (column < 1 || column > columns) return seen.add(entry);
        to[entry] = static_cast<Column>(column - 1);
      });
  if (outside) refuse_one_based_column(outside.position, read_index(device, from, outside.position), columns);
  return shifted;
}

}  // namespace

CsrView shift_to_zero(const Context& context, const CsrView& csr, ShiftedIndices& shifted) {
  // Half, since a complex column counts twice.
  const bool is_wide = state_of(context).ranks && csr.columns > max_dimension / 2;
  check_shape({csr.rows, is_wide ? csr.rows : csr.columns, csr.row_offsets, csr.column_indices, csr.values});
  Device& device = *device_of(context);
  const DeviceScope scope(device);
  shifted.offsets = shift_offsets(device, csr);
  if (is_wide) {
    shifted.wide_columns = shift_columns<Count>(device, csr);
    return {csr.rows, csr.columns, shifted.offsets.span(), shifted.wide_columns.span(), csr.values};
  }
  shifted.columns = shift_columns<Index>(device, csr);
  return {csr.rows, csr.columns, shifted.offsets.span(), shifted.columns.span(), csr.values};
}

}  // namespace headrace::c_api
