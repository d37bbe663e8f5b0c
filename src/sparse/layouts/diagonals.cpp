#include "sparse/layouts/diagonals.hpp"

#include <algorithm>
#include <vector>

#include "runtime/parallel.hpp"
#include "sparse/layouts/key_set.hpp"
#include "sparse/layouts/products.hpp"

namespace headrace {
namespace {

// A slot costs 8 bytes here, and an entry about 10.4 in slices.
constexpr double max_slots_per_block = 1.3;
constexpr int max_distinct_rows = 256;
// Most matrices fail a test on this many evenly spread nodes, before all threads have crowded on one small
// set.
constexpr Count sample_nodes = 1024;

using OffsetSet = KeySet<DiagonalsView::max_diagonals>;
using RowSet = KeySet<max_distinct_rows>;

// An odd number of 256-byte lines, so that the diagonals do not all fall into the same cache sets.
Count stride_for(Count nodes) { return (divide_up(nodes, 32) | 1) * 32; }

std::vector<Count> sample_then_all(Count nodes) {
  if (nodes < 4 * sample_nodes) return {1};
  return {nodes / sample_nodes | 1, 1};
}

// The sorted offsets, column minus row, of the pattern's diagonals; none where there are too many.
std::vector<Index> find_offsets(Device& device, const NodePattern& pattern) {
  const auto set_buffer = Buffer<OffsetSet>::zeros(device, 1);
  OffsetSet* set = set_buffer.data();
  const auto bias = static_cast<unsigned>(pattern.nodes());
  OffsetSet found{};
  for (const Count step : sample_then_all(pattern.nodes())) {
    for_each(device, pattern.nodes() / step, [=] HEADRACE_HD(Count i) {
      const Count node = i * step;
      const NodePattern::Row row = pattern.row(node);
      const NodePattern::Row above = step == 1 && node > 0 ? pattern.row(node - 1) : NodePattern::Row{};
      for (Index k = 0; k < row.length; ++k) {
        const Index column = pattern.column(row, k);
        if (k < above.length && pattern.column(above, k) == column - 1) continue;
        if (set->has_overflowed()) return;
        set->insert(bias + static_cast<unsigned>(column - node));
      }
    });
    found = read_value(device, set);
    if (found.overflowed != 0) return {};
  }
  std::vector<Index> offsets;
  for (const unsigned key : found.keys) {
    if (key != 0) offsets.push_back(static_cast<Index>(key - bias));
  }
  std::ranges::sort(offsets);
  return offsets;
}

struct Diagonals {
  DiagonalsView view{};
  Buffer<double> values;
  Buffer<std::uint8_t> codes;
  int stored_count = 0;

  // One plane is one stored value of the block on one diagonal.
  int planes() const { return view.count * view.stored(); }

  void lay_out(Buffer<double> new_values, Count stride) {
    values = std::move(new_values);
    view.values = values.data();
    view.stride = stride;
    for (int d = 0; d < view.count; ++d) view.diagonals[d].first = d * view.stored() * stride;
  }
};

Diagonals store_all(Device& device, const NodePattern& pattern, const std::vector<Index>& offsets) {
  Diagonals matrix;
  matrix.stored_count = static_cast<int>(offsets.size());
  matrix.view = {pattern.nodes(), pattern.column_nodes(), pattern.block, matrix.stored_count};
  matrix.view.is_complex = pattern.csr.is_real_form;
  for (int d = 0; d < matrix.stored_count; ++d) matrix.view.diagonals[d].offset = offsets[d];
  const Count stride = stride_for(pattern.nodes());
  matrix.lay_out({device, matrix.planes() * stride}, stride);

  const DiagonalsView view = matrix.view;
  auto* values = matrix.values.data();
  const SharedNodes shared(device, pattern);
  for_each(device, shared.threads(stride), [=] HEADRACE_HD(Count thread) {
    const auto [node, part] = shared.share_of(thread);
    const NodePattern::Row row = node < view.nodes ? pattern.row(node) : NodePattern::Row{};
    for (int d = part; d < view.count; d += shared.parts()) {
      // The block on diagonal d is the row's d-th, less one for each that the row lacks.
      const Count column = node + view.diagonals[d].offset;
      int k = smaller(d, row.length - 1);
      while (k >= 0 && pattern.column(row, k) > column) --k;
      const bool is_present = k >= 0 && pattern.column(row, k) == column;
      double* to = values + view.diagonals[d].first + node;
      for (int e = 0; e < view.stored(); ++e, to += stride)
        *to = is_present ? as_packed(pattern.value(row, k, e)) : 0;
    }
  });
  return matrix;
}

// Replaces the values by a table of the distinct rows, if there are few. Rows are matched by a hash, and then
// compared bit for bit.
bool try_row_table(Device& device, Diagonals& matrix) {
  const Count nodes = matrix.view.nodes;
  if (nodes < 4 * max_distinct_rows) return false;
  const int planes = matrix.planes();
  const Count stride = matrix.view.stride;
  const Count table_stride = stride_for(max_distinct_rows);
  const double* values = matrix.values.data();

  const auto set_buffer = Buffer<RowSet>::zeros(device, 1);
  auto table_buffer = Buffer<double>::zeros(device, planes * table_stride);
  Buffer<std::uint8_t> code_buffer(device, nodes);
  RowSet* set = set_buffer.data();
  double* table = table_buffer.data();
  std::uint8_t* codes = code_buffer.data();

  for (const Count step : sample_then_all(nodes)) {
    for_each(device, nodes / step, [=] HEADRACE_HD(Count i) {
      const Count node = i * step;
      std::uint64_t hash = 0;
      for (int plane = 0; plane < planes; ++plane)
        hash = scramble(hash + bits_of(values[plane * stride + node]));
      const RowSet::Place place = set->insert(static_cast<unsigned>(hash) | 1);
      codes[node] = static_cast<std::uint8_t>(place.slot);
      for (int plane = 0; place.is_new && plane < planes; ++plane) {
        table[plane * table_stride + place.slot] = values[plane * stride + node];
      }
    });
    if (read_value(device, &set->overflowed) != 0) return false;
  }
  const auto mismatch = reduce<FirstSeen>(device, nodes, [=] HEADRACE_HD(Count node, FirstSeen & total) {
    for (int plane = 0; plane < planes; ++plane) {
      if (bits_of(table[plane * table_stride + codes[node]]) != bits_of(values[plane * stride + node]))
        total.add(node);
    }
  });
  if (mismatch) return false;

  matrix.lay_out(std::move(table_buffer), table_stride);
  matrix.codes = std::move(code_buffer);
  matrix.view.codes = matrix.codes.data();
  return true;
}

// Whether each lower block is its upper one, or the transpose of that.
bool is_mirrored(Device& device, const DiagonalsView& view, bool is_transposed) {
  if (view.nodes != view.column_nodes) return false;
  for (int d = 0; d < view.count; ++d) {
    if (view.diagonals[d].offset != -view.diagonals[view.count - 1 - d].offset) return false;
  }
  return !reduce<FirstSeen>(device, view.nodes, [=] HEADRACE_HD(Count node, FirstSeen & mismatch) {
    for (int d = 0; d < view.count / 2; ++d) {
      const Count mirror = node + view.diagonals[d].offset;
      for (int e = 0; mirror >= 0 && e < view.stored(); ++e) {
        const int place = view.is_complex ? e : e % view.block * view.block + e / view.block;
        const double lower = view.values[view.diagonals[d].first + e * view.stride + node];
        const double upper =
            view.values[view.diagonals[view.count - 1 - d].first + place * view.stride + mirror];
        const bool is_conjugated = view.is_complex && is_transposed && e == 1;
        if (is_conjugated ? lower != -upper : bits_of(lower) != bits_of(upper)) mismatch.add(node);
      }
    }
  });
}

// Each lower diagonal comes right after its upper one, so that threads want the same lines at about the same
// time.
void drop_lower_diagonals(Device& device, Diagonals& matrix, bool is_transposed) {
  const DiagonalsView all = matrix.view;
  const int first_kept = all.count / 2;
  const Count dropped = all.diagonals[first_kept].first;
  matrix.values = Buffer<double>::copy_of(device, all.values + dropped, matrix.values.size() - dropped);
  matrix.view.values = matrix.values.data();
  matrix.stored_count = all.count - first_kept;

  Diagonal* next = matrix.view.diagonals;
  for (int d = first_kept; d < all.count; ++d) {
    const Count first = all.diagonals[d].first - dropped;
    const Index offset = all.diagonals[d].offset;
    *next++ = {first, offset, false};
    if (offset != 0) *next++ = {first - offset, -offset, is_transposed};
  }
}

Diagonals store_compactly(Device& device, const NodePattern& pattern, const std::vector<Index>& offsets) {
  Diagonals matrix = store_all(device, pattern, offsets);
  if (try_row_table(device, matrix)) return matrix;
  // A complex symmetric matrix's blocks are mirrored as they are.
  if (matrix.view.is_complex && is_mirrored(device, matrix.view, false)) {
    drop_lower_diagonals(device, matrix, false);
  } else if (is_mirrored(device, matrix.view, true)) {
    drop_lower_diagonals(device, matrix, true);
  }
  return matrix;
}

class SingleDiagonals final : public SweepOperator {
 public:
  SingleDiagonals(Device& device, const Diagonals& matrix, double scale)
      : device_(device),
        view_(matrix.view),
        values_(narrow_values(device, matrix.values, scale)),
        codes_(Buffer<std::uint8_t>::copy_of(device, matrix.codes.data(), matrix.codes.size())) {
    view_.values = nullptr;
    view_.codes = codes_.data();
  }

  void sweep(const Sweep& sweep) const override { run_sweep(device_, view_, values_.data(), sweep); }
  std::size_t bytes() const override { return values_.bytes() + codes_.bytes(); }

 private:
  Device& device_;
  DiagonalsView view_;
  Buffer<float> values_;
  Buffer<std::uint8_t> codes_;
};

class StoredDiagonals final : public StoredMatrix {
 public:
  StoredDiagonals(Device& device, const NodePattern& pattern, std::vector<Index> offsets)
      : device_(device), offsets_(std::move(offsets)), matrix_(store_compactly(device, pattern, offsets_)) {}

  Shape shape() const override {
    const DiagonalsView& view = matrix_.view;
    return {Count{view.nodes} * view.block, Count{view.column_nodes} * view.block, view.is_complex};
  }
  void apply(const Product& product) const override { run_product(device_, matrix_.view, product); }
  std::size_t bytes() const override { return matrix_.values.bytes() + matrix_.codes.bytes(); }
  Layout layout() const override { return Layout::packed; }

  std::string detail() const override {
    const DiagonalsView& view = matrix_.view;
    std::string text = std::to_string(view.count) + (view.count == 1 ? " diagonal" : " diagonals");
    text += describe_node_block(view.block, view.is_complex);
    if (view.codes != nullptr) text += ", a table of distinct rows";
    if (matrix_.stored_count < view.count)
      text += ", " + std::to_string(matrix_.stored_count) + " of them stored";
    return text;
  }

  int node_block() const override { return matrix_.view.block; }

  RowReader reader() const override {
    const DiagonalsView& view = matrix_.view;
    std::vector<Diagonal> sorted(view.diagonals, view.diagonals + view.count);
    std::ranges::sort(sorted, {}, &Diagonal::offset);
    auto diagonals = Buffer<Diagonal>::copy_of(device_, sorted.data(), view.count);
    return {{.kind = NodeRows::Kind::diagonals,
             .block = view.block,
             .is_complex = view.is_complex,
             .nodes = view.nodes,
             .blocks = Count{view.nodes} * view.count,
             .plain = {.values = view.values},
             .diagonals = diagonals.data(),
             .diagonal_count = view.count,
             .column_nodes = view.column_nodes,
             .diagonal_stride = view.stride,
             .codes = view.codes},
            std::move(diagonals)};
  }

  // The new values may have other distinct rows, or have lost their symmetry.
  void refill(const CsrArrays& csr, const RowOrder& /*order*/) override {
    matrix_ = store_compactly(device_, {csr, matrix_.view.block}, offsets_);
  }

  std::unique_ptr<SweepOperator> in_single_precision(double scale) const override {
    return std::make_unique<SingleDiagonals>(device_, matrix_, scale);
  }

 private:
  Device& device_;
  std::vector<Index> offsets_;
  Diagonals matrix_;
};

}  // namespace

std::unique_ptr<StoredMatrix> try_diagonals(Device& device, const NodePattern& pattern) {
  const std::vector<Index> offsets = find_offsets(device, pattern);
  const double slots = static_cast<double>(offsets.size()) * pattern.nodes();
  if (offsets.empty() || slots > max_slots_per_block * pattern.blocks()) return nullptr;

  return std::make_unique<StoredDiagonals>(device, pattern, offsets);
}

}  // namespace headrace
