// Picks a layout and an ordering from the matrix's and the device's properties. Nothing is timed, so the same
// input always gives the same bits.
#pragma once

#include <memory>

#include "sparse/operator.hpp"
#include "sparse/reorder.hpp"

namespace headrace {

struct OrderedMatrix {
  std::unique_ptr<StoredMatrix> stored;
  RowOrder order;
};

// `sharers` counts the parts of this size that share a CPU's cache.
OrderedMatrix build_layout(Device& device, DeviceCsr csr, Count longest_row, NodeMap nodes, Layout layout,
                           int sharers);
OrderedMatrix build_packed(Device& device, const CsrArrays& csr, Count longest_row, NodeMap nodes);

}  // namespace headrace
