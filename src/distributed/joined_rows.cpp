#include "distributed/joined_rows.hpp"

#include <numeric>

#include "runtime/parallel.hpp"
#include "runtime/primitives.hpp"
#include "runtime/team.hpp"

namespace headrace {
namespace {

// With a row for each of the part's, most of them empty.
BlockMatrix spread_out(Device& device, const CsrArrays& outer, Index rows, const Index* boundary,
                       const Index* columns) {
  BlockMatrix matrix = {
      1,
      BlockPattern{rows, Buffer<Count>::zeros(device, Count{rows} + 1), {device, outer.entries}},
      {device, outer.entries}};
  Count* offsets = matrix.pattern.offsets.data();
  for_each(device, outer.rows, [=] HEADRACE_HD(Count i) { offsets[boundary[i]] = outer.length(i); });
  lengths_to_offsets(device, matrix.pattern.offsets);

  Index* indices = matrix.pattern.indices.data();
  double* values = matrix.values.data();
  for_each_team(device, {outer.rows, outer.entries, 2}, [=] HEADRACE_HD(Count i, Team team) {
    for (Count k = team.lane; k < outer.length(i); k += team.size) {
      indices[offsets[boundary[i]] + k] = columns[outer.indices[outer.offsets[i] + k]];
      values[offsets[boundary[i]] + k] = outer.values[outer.offsets[i] + k];
    }
  });
  return matrix;
}

}  // namespace

NodeCoupling::NodeCoupling(const MatrixPart& part, int block, bool is_in_layout_order)
    : part_(part),
      block_(block),
      boundary_(is_in_layout_order ? part.coupling->layout_boundary().data() : part.outer.rows) {
  std::vector<Address> nodes;
  std::vector<Index> unknowns;
  for (const Address ghost : part.coupling->ghosts()) {
    const Address node = address_of(rank_of(ghost), item_of(ghost) / block);
    if (nodes.empty() || nodes.back() != node) nodes.push_back(node);
    unknowns.push_back(static_cast<Index>(nodes.size() - 1) * block + item_of(ghost) % block);
  }
  unknowns_ = buffer_of(part.device(), unknowns);

  const auto halo = std::make_shared<Halo>(part.communicator, part.rows / block, std::move(nodes));
  const NodeOrder order = is_in_layout_order ? part.order.by_nodes(part.device(), block) : NodeOrder();
  halo->renumber(order.new_of_old.data());
  halo_ = halo;
}

BlockMatrix NodeCoupling::join(const NodeRows& own) const {
  Device& device = part_.device();
  BlockMatrix outer = spread_out(device, part_.outer.csr, part_.rows, boundary_, unknowns_.data());
  if (block_ > 1) outer = gather_blocks(device, outer, block_, halo_->size() - halo_->own());
  return side_by_side(device, own, outer.rows());
}

std::vector<Index> first_nodes(const Halo& halo) {
  std::vector<Index> firsts = halo.communicator().gather(halo.own());
  firsts.push_back(0);
  std::exclusive_scan(firsts.begin(), firsts.end(), firsts.begin(), 0);
  return firsts;
}

HostBlocks gather_matrix(const Halo& halo, const NodeRows& joined, bool is_for_all) {
  Communicator& communicator = halo.communicator();
  Device& device = communicator.device();
  const int m = joined.block;
  const std::vector<Count> offsets = to_host(device, joined.plain.offsets, Count{joined.nodes} + 1);
  const std::vector<double> values = to_host(device, joined.plain.values, offsets.back() * m * m);
  std::vector<Index> columns = to_host(device, joined.plain.indices, offsets.back());
  const std::vector<Index> firsts = first_nodes(halo);
  for (Index& column : columns) {
    const Address address = halo.address(column);
    column = firsts[rank_of(address)] + item_of(address);
  }

  HostBlocks own = {HostArray<Count>(joined.nodes), HostArray<Index>(columns.size()),
                    HostArray<double>(values.size())};
  std::vector<Count> order;
  for (Index node = 0; node < joined.nodes; ++node) {
    const Count first = offsets[node];
    const Count length = own.offsets[node] = offsets[node + 1] - first;
    order.resize(length);
    std::iota(order.begin(), order.end(), 0);
    std::ranges::sort(order, {}, [&](Count k) { return columns[first + k]; });
    for (Count k = 0; k < length; ++k) {
      own.indices[first + k] = columns[first + order[k]];
      for (int i = 0; i < m; ++i) {
        const Count row = (first * m + i * length) * m;
        std::copy_n(&values[row + order[k] * m], m, &own.values[row + k * m]);
      }
    }
  }

  HostBlocks whole = {communicator.concatenate(std::move(own.offsets), is_for_all),
                      communicator.concatenate(std::move(own.indices), is_for_all),
                      communicator.concatenate(std::move(own.values), is_for_all)};
  whole.offsets.push_back(0);
  std::exclusive_scan(whole.offsets.begin(), whole.offsets.end(), whole.offsets.begin(), Count{0});
  return whole;
}

}  // namespace headrace
