#include "solve/direct/square_matrix.hpp"

#include "runtime/team.hpp"
#include "sparse/collect_pattern.hpp"

namespace headrace::direct {
namespace {

struct ColumnsOfBothSides {
  CsrArrays a;
  CsrArrays columns;
  const Index* rows;
  const Index* places;
  const Index* partners;

  template <class Add>
  HEADRACE_HD void operator()(Count place, int first, int step, const Add& add) const {
    const auto add_with_partner = [&](Index other) {
      add(other);
      if (partners != nullptr) add(partners[other]);
    };
    const auto add_lines = [&](Count own) {
      const Count row = rows != nullptr ? rows[own] : own;
      for (Count k = a.offsets[row] + first; k < a.offsets[row + 1]; k += step)
        add_with_partner(a.indices[k]);
      for (Count k = columns.offsets[own] + first; k < columns.offsets[own + 1]; k += step)
        add_with_partner(places != nullptr ? places[columns.indices[k]] : columns.indices[k]);
    };
    add_lines(place);
    if (partners != nullptr && partners[place] != place) add_lines(partners[place]);
  }
};

}  // namespace

void SquareMatrix::move_to(Device& device) {
  pattern.offsets.move_to(device);
  pattern.indices.move_to(device);
  values.move_to(device);
}

SquareMatrix from_real_form(Device& device, BlockMatrix csr, bool is_complex) {
  if (!is_complex) return {std::move(csr.pattern), std::move(csr.values), false};
  const CsrArrays form = arrays_of(csr.pattern, csr.pattern.rows);
  const double* parts = csr.values.data();
  SquareMatrix a = {BlockPattern{form.rows / 2, {device, form.rows / 2 + 1}, {device, form.entries / 4}},
                    Buffer<double>(device, form.entries / 2), true};
  Count* offsets = a.pattern.offsets.data();
  Index* indices = a.pattern.indices.data();
  double* values = a.values.data();
  for_each(device, a.pattern.offsets.size(),
           [=] HEADRACE_HD(Count row) { offsets[row] = form.offsets[2 * row] / 4; });
  for_each_team(device, {a.rows(), a.pattern.entries()}, [=] HEADRACE_HD(Count row, Team team) {
    for (Count k = offsets[row] + team.lane; k < offsets[row + 1]; k += team.size) {
      // The upper row of a block is its entry's conjugate.
      const Count at = form.offsets[2 * row] + 2 * (k - offsets[row]);
      indices[k] = form.indices[at] / 2;
      values[2 * k] = parts[at];
      values[2 * k + 1] = -parts[at + 1];
    }
  });
  return a;
}

// By a hash, which errs with a chance of 2^-64.
bool has_symmetric_pattern(Device& device, const CsrArrays& given) {
  const CsrArrays a = given;
  const EntryRuns runs(device, a);
  return reduce<std::uint64_t>(device, runs.size(), [=] HEADRACE_HD(Count run, std::uint64_t& sum) {
           runs.visit(run, [&](Index row, Count entry) {
             const Index column = a.indices[entry];
             const std::uint64_t hash =
                 scramble(static_cast<std::uint64_t>(larger(row, column)) << 32 | smaller(row, column));
             sum += column < row ? hash : column > row ? 0 - hash : 0;
           });
         }) == 0;
}

BlockPattern symmetric_pattern(Device& device, const CsrArrays& a, const CsrArrays& columns,
                               const Index* rows, const Index* partners) {
  const Buffer<Index> place_buffer(device, rows != nullptr ? a.rows : 0);
  Index* places = place_buffer.data();
  for_each(device, place_buffer.size(),
           [=] HEADRACE_HD(Count i) { places[rows[i]] = static_cast<Index>(i); });
  const Count steps = (partners != nullptr ? 8 : 2) * a.entries;
  return collect_pattern(device, {a.rows, a.rows, steps, steps},
                         ColumnsOfBothSides{a, columns, rows, places, partners})
      .value_or(BlockPattern());
}

}  // namespace headrace::direct
