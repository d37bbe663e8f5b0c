#include "sparse/layouts/long_rows.hpp"

#include "runtime/parallel.hpp"
#include "runtime/primitives.hpp"

namespace headrace {
namespace {

using Piece = LongRowsView::Piece;

// The offsets of rows whose lengths are counted in units of `unit` entries, and their total.
std::pair<Buffer<Count>, Count> offsets_in(Count unit, Device& device, const NodePattern& pattern,
                                           const Buffer<Index>& rows) {
  Buffer<Count> offsets(device, rows.size() + 1);
  auto* to = offsets.data();
  const auto* row = rows.data();
  for_each(device, rows.size(), [=] HEADRACE_HD(Count i) {
    to[i] = divide_up(pattern.csr.length(pattern.old_row(row[i])), unit);
  });
  const Count total = lengths_to_offsets(device, offsets);
  return {std::move(offsets), total};
}

}  // namespace

LongRows LongRows::within(Device& device, const CsrArrays& csr, Buffer<Index> rows) {
  LongRows result;
  if (rows.empty()) return result;
  auto [first_pieces, piece_count] = offsets_in(LongRowsView::piece_length, device, {csr}, rows);
  result.rows_ = std::move(rows);
  result.first_pieces_ = std::move(first_pieces);
  result.pieces_ = {device, piece_count};
  result.piece_sums_ = {device, piece_count * max_vectors};
  result.indices_ = csr.indices;
  result.values_ = csr.values;

  const auto view = result.view();
  auto* pieces = result.pieces_.data();
  for_each(device, result.count(), [=] HEADRACE_HD(Count i) {
    Piece* piece = pieces + view.first_pieces[i];
    const Count last = csr.offsets[view.rows[i] + 1];
    for (Count first = csr.offsets[view.rows[i]]; first < last; first += LongRowsView::piece_length) {
      *piece++ = {first, static_cast<int>(smaller<Count>(LongRowsView::piece_length, last - first))};
    }
  });
  return result;
}

LongRows LongRows::copied_from(Device& device, const NodePattern& pattern, Buffer<Index> rows) {
  if (rows.empty()) return {};
  const auto [offsets, entries] = offsets_in(1, device, pattern, rows);
  Buffer<Index> indices(device, entries);
  Buffer<double> values(device, entries);
  const CsrArrays copy = {static_cast<Index>(rows.size()),
                          pattern.csr.columns,
                          entries,
                          offsets.data(),
                          indices.data(),
                          values.data()};

  const EntryRuns runs(device, copy);
  const auto* row = rows.data();
  auto* to_index = indices.data();
  auto* to_value = values.data();
  for_each(device, runs.size(), [=] HEADRACE_HD(Count run) {
    runs.visit(run, [&](Index i, Count entry) {
      const Count source = pattern.csr.offsets[pattern.old_row(row[i])] + entry - copy.offsets[i];
      to_index[entry] = pattern.new_column(pattern.csr.indices[source]);
      to_value[entry] = pattern.csr.values[source];
    });
  });

  LongRows result =
      within(device, copy, list_where(device, copy.rows, [] HEADRACE_HD(Count /*i*/) { return true; }));
  result.rows_ = std::move(rows);
  result.own_indices_ = std::move(indices);
  result.own_values_ = std::move(values);
  return result;
}

std::size_t LongRows::bytes() const {
  return rows_.bytes() + first_pieces_.bytes() + pieces_.bytes() + piece_sums_.bytes() / max_vectors +
         own_indices_.bytes() + own_values_.bytes();
}

std::string LongRows::detail() const {
  if (count() == 0) return "";
  return ", " + std::to_string(count()) + (count() == 1 ? " long row" : " long rows") + " split off";
}

LongRowsView LongRows::view() const {
  return {count(),        pieces_.size(), rows_.data(), first_pieces_.data(),
          pieces_.data(), indices_,       values_,      piece_sums_.data()};
}

}  // namespace headrace
