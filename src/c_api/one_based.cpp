#include "c_api/one_based.hpp"

#include "c_api/refusals.hpp"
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

Buffer<Index> shift_columns(Device& device, const CsrView& csr) {
  const UploadedIndices uploaded(device, csr.column_indices);
  const IndexReader from = uploaded.reader();
  const Count columns = csr.columns;
  Buffer<Index> shifted(device, std::ssize(csr.values));
  if (shifted.empty()) return shifted;
  Index* to = shifted.data();
  const auto outside =
      reduce<FirstSeen>(device, shifted.size(), [=] HEADRACE_HD(Count entry, FirstSeen & seen) {
        const Count column = from[entry];
        if (column < 1 || column > columns) return seen.add(entry);
        to[entry] = static_cast<Index>(column - 1);
      });
  if (outside) refuse_one_based_column(outside.position, read_index(device, from, outside.position), columns);
  return shifted;
}

}  // namespace

Matrix one_based_matrix(const Context& context, const CsrView& csr, const MatrixOptions& options) {
  check_shape(csr);
  Device& device = *device_of(context);
  const DeviceScope scope(device);
  const Buffer<Count> offsets = shift_offsets(device, csr);
  const Buffer<Index> indices = shift_columns(device, csr);
  return {context, {csr.rows, csr.columns, offsets.span(), indices.span(), csr.values}, options};
}

}  // namespace headrace::c_api
