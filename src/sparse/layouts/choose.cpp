#include "sparse/layouts/choose.hpp"

#include "sparse/layouts/csr.hpp"
#include "sparse/layouts/diagonals.hpp"
#include "sparse/layouts/ellrt.hpp"
#include "sparse/layouts/slices.hpp"

namespace headrace {
namespace {

// Reordering is tried where more than this share of the slices is too scattered for 16-bit columns, ...
constexpr double scattered_share = 0.5;
// ... and clusters are kept where they lower the share by this much.
constexpr double least_share_gained = 0.2;

// A graph has hubs where its longest row is this many times the mean, and one row in this many is long. A
// mesh with a few constraint rows has the first alone.
constexpr Count hub_length_factor = 32;
constexpr Count hub_rarity = 1000;

// What a solver that keeps the matrix in shared memory needs there, with room for uneven shares.
constexpr Count on_chip_bytes_per_entry = 22;
constexpr Count on_chip_bytes_per_row = 48;

// A CPU has a smaller matrix in cache, where decoding 16-bit columns costs more than their bytes save.
constexpr std::size_t cpu_cached_bytes = 64 << 20;

bool has_hubs(const SlicePlan& plan, Count longest_row) {
  const CsrArrays& csr = plan.pattern.csr;
  return longest_row > hub_length_factor * (csr.entries / csr.rows) &&
         plan.long_rows.size() * hub_rarity > csr.rows;
}

bool prefers_csr_on_gpu(const DeviceProperties& gpu, const CsrArrays& csr) {
  const Count on_chip_bytes = csr.entries * on_chip_bytes_per_entry + csr.rows * on_chip_bytes_per_row;
  const bool fits_on_chip =
      on_chip_bytes <= static_cast<Count>(gpu.shared_bytes_per_block) * gpu.multiprocessors;
  // The packed layout gives a row one thread, and so needs many rows to fill the card.
  // In CSR a complex entry takes nearly three times the bytes.
  return fits_on_chip || csr.rows < gpu.resident_threads() / (csr.is_real_form ? 8 : 4);
}

OrderedMatrix build_ordered_slices(Device& device, const NodePattern& pattern, Count longest_row) {
  SlicePlan plan = plan_slices(device, pattern);
  NodeOrder order;
  if (pattern.csr.rows == pattern.csr.columns && plan.wide_share() > scattered_share) {
    const bool is_by_degree = has_hubs(plan, longest_row);
    order = is_by_degree ? order_by_degree(device, pattern, longest_row) : order_by_clusters(device, pattern);
    SlicePlan reordered = plan_slices(device, order.applied_to(pattern));
    if (is_by_degree || reordered.wide_share() < plan.wide_share() - least_share_gained) {
      plan = std::move(reordered);
      plan.has_hubs_first = is_by_degree;
    }
  }
  RowOrder row_order = RowOrder::of(device, plan.pattern);
  return {build_slices(device, std::move(plan)), std::move(row_order)};
}

// Nothing is stored where only slices of single entries would do, and those are not wanted.
OrderedMatrix try_packed(Device& device, const CsrArrays& csr, Count longest_row, NodeMap nodes,
                         bool wants_plain_slices) {
  const NodePattern pattern = find_dense_blocks(device, csr, nodes);
  if (longest_row <= DiagonalsView::max_diagonals * pattern.block) {
    if (auto diagonals = try_diagonals(device, pattern)) return {std::move(diagonals)};
  }
  if (pattern.block == 1 && !wants_plain_slices) return {};
  return build_ordered_slices(device, pattern, longest_row);
}

}  // namespace

OrderedMatrix build_packed(Device& device, const CsrArrays& csr, Count longest_row, NodeMap nodes) {
  return try_packed(device, csr, longest_row, nodes, true);
}

OrderedMatrix build_layout(Device& device, DeviceCsr csr, Count longest_row, NodeMap nodes, Layout layout,
                           int sharers) {
  const CsrArrays arrays = csr.arrays();
  if (layout == Layout::ellr_t) return {build_ellrt(device, arrays, longest_row)};
  if (layout == Layout::packed) return build_packed(device, arrays, longest_row, nodes);
  if (layout == Layout::automatic && !(device.is_gpu() && prefers_csr_on_gpu(device.properties(), arrays))) {
    OrderedMatrix packed = try_packed(device, arrays, longest_row, nodes,
                                      device.is_gpu() || sharers * csr_bytes(arrays) > cpu_cached_bytes);
    if (packed.stored && packed.stored->bytes() <= csr_bytes(arrays)) return packed;
  }
  return {build_csr(device, std::move(csr))};
}

}  // namespace headrace
