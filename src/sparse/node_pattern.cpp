#include "sparse/node_pattern.hpp"

#include "runtime/parallel.hpp"

namespace headrace {
namespace {

bool has_equal_rows_per_node(Device& device, const NodePattern& pattern) {
  const CsrArrays csr = pattern.csr;
  return !reduce<FirstSeen>(device, csr.rows, [=] HEADRACE_HD(Count row, FirstSeen & misfit) {
    const auto length = static_cast<Index>(csr.length(row));
    const bool fits = pattern.node_of(length) * pattern.block == length &&
                      length == csr.length(pattern.node_of(static_cast<Index>(row)) * pattern.block);
    if (!fits) misfit.add(row);
  });
}

bool has_dense_blocks(Device& device, const NodePattern& pattern) {
  const CsrArrays csr = pattern.csr;
  const EntryRuns runs(device, csr);
  return !reduce<FirstSeen>(device, runs.size(), [=] HEADRACE_HD(Count run, FirstSeen & misfit) {
    runs.visit(run, [&](Index row, Count entry) {
      const auto place = static_cast<Index>(entry - csr.offsets[row]);
      const Index k = pattern.node_of(place);
      const Index column_node = pattern.column(pattern.row(pattern.node_of(row)), k);
      if (csr.indices[entry] != (column_node - k) * pattern.block + place) misfit.add(entry);
    });
  });
}

}  // namespace

NodePattern find_dense_blocks(Device& device, const CsrArrays& csr, NodeMap nodes) {
  if (csr.is_real_form) return {csr, 2};
  for (int block = max_node_block; block > 1; --block) {
    const NodePattern pattern = {csr, block};
    const bool divides = nodes.size % block == 0 && csr.rows % block == 0 && csr.columns % block == 0 &&
                         csr.entries % (block * block) == 0;
    if (divides && has_equal_rows_per_node(device, pattern) && has_dense_blocks(device, pattern))
      return pattern;
  }
  return {csr};
}

std::string describe_node_block(int block, bool is_complex) {
  if (is_complex) return " of complex values";
  return block == 1 ? "" : " of " + std::to_string(block) + "x" + std::to_string(block) + " blocks";
}

}  // namespace headrace
