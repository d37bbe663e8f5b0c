#include "sparse/algebra.hpp"

#include <bit>

#include "runtime/team.hpp"
#include "sparse/collect_pattern.hpp"

namespace headrace {
namespace {

DeviceCsr assemble(const CsrArrays& like, Index columns, BlockPattern pattern, Buffer<double> values) {
  const Count entries = pattern.entries();
  return {
      pattern.rows,      columns,          entries, std::move(pattern.offsets), std::move(pattern.indices),
      std::move(values), like.is_real_form};
}

struct ColumnsOfSum {
  CsrArrays terms[2];

  template <class Add>
  HEADRACE_HD void operator()(Count row, int first, int step, const Add& add) const {
    for (const CsrArrays& a : terms) {
      for (Count k = a.offsets[row] + first; k < a.offsets[row + 1]; k += step) add(a.indices[k]);
    }
  }
};

struct ColumnsOfProduct {
  CsrArrays a;
  CsrArrays b;

  template <class Add>
  HEADRACE_HD void operator()(Count row, int first, int step, const Add& add) const {
    for (Count k = a.offsets[row] + first; k < a.offsets[row + 1]; k += step) {
      for (Count l = b.offsets[a.indices[k]]; l < b.offsets[a.indices[k] + 1]; ++l) add(b.indices[l]);
    }
  }
};

template <class Source>
BlockPattern whole_pattern(Device& device, Index rows, Index columns, Count steps, const Source& source) {
  // There cannot be more entries than steps.
  return collect_pattern(device, {rows, columns, steps, steps}, source).value_or(BlockPattern());
}

}  // namespace

DeviceCsr submatrix(Device& device, const CsrArrays& a, const Buffer<Index>& rows,
                    const Buffer<Index>& columns) {
  const auto number_buffer = Buffer<Index>::filled_with_byte(device, a.columns, -1);
  Index* numbers = number_buffer.data();
  const Index* kept = columns.data();
  for_each(device, columns.size(), [=] HEADRACE_HD(Count i) { numbers[kept[i]] = static_cast<Index>(i); });

  BlockPattern pattern = {static_cast<Index>(rows.size()), {device, rows.size() + 1}};
  Buffer<double> value_buffer;
  const Index* picked = rows.data();
  Count* offsets = pattern.offsets.data();
  const TeamWork work = {rows.size(), a.entries / larger(a.rows, 1) * rows.size(), 2};
  // Once to count, and once to fill.
  for (const bool fills : {false, true}) {
    if (fills) {
      pattern.indices = {device, lengths_to_offsets(device, pattern.offsets)};
      value_buffer = {device, pattern.entries()};
    }
    Index* indices = pattern.indices.data();
    double* values = value_buffer.data();
    for_each_team(device, work, [=] HEADRACE_HD(Count i, Team team) {
      const Count last = a.offsets[picked[i] + 1];
      Count next = fills ? offsets[i] : 0;
      for (Count k = a.offsets[picked[i]] + team.lane; k - team.lane < last; k += team.size) {
        const Index column = k < last ? numbers[a.indices[k]] : -1;
        const Count place = team.take_places(column >= 0 ? 1 : 0, next);
        if (!fills || column < 0) continue;
        indices[place] = column;
        values[place] = a.values[k];
      }
      if (!fills && team.leads()) offsets[i] = next;
    });
  }
  return assemble(a, static_cast<Index>(columns.size()), std::move(pattern), std::move(value_buffer));
}

TransposedPattern transpose_pattern(Device& device, const CsrArrays& a) {
  Buffer<std::uint64_t> key_buffer(device, a.entries);
  Buffer<Count> source_buffer(device, a.entries);
  std::uint64_t* keys = key_buffer.data();
  Count* sources = source_buffer.data();
  const EntryRuns runs(device, a);
  // The rows ride along above the bits that are sorted, and stay in order.
  for_each(device, runs.size(), [=] HEADRACE_HD(Count run) {
    runs.visit(run, [&](Index row, Count entry) {
      keys[entry] = static_cast<std::uint64_t>(row) << 32 | a.indices[entry];
      sources[entry] = entry;
    });
  });
  sort_by_key(device, key_buffer, source_buffer, std::bit_width(static_cast<unsigned>(a.columns)));
  keys = key_buffer.data();

  BlockPattern pattern = {a.columns, {device, Count{a.columns} + 1}, {device, a.entries}};
  Count* offsets = pattern.offsets.data();
  Index* indices = pattern.indices.data();
  for_each(device, pattern.offsets.size(), [=] HEADRACE_HD(Count column) {
    offsets[column] =
        first_where(0, a.entries, [&](Count k) { return static_cast<std::uint32_t>(keys[k]) >= column; });
  });
  for_each(device, a.entries, [=] HEADRACE_HD(Count k) { indices[k] = static_cast<Index>(keys[k] >> 32); });
  return {std::move(pattern), std::move(source_buffer)};
}

DeviceCsr transpose(Device& device, const CsrArrays& a) {
  TransposedPattern transposed = transpose_pattern(device, a);
  Buffer<double> value_buffer(device, a.entries);
  const Count* sources = transposed.sources.data();
  double* values = value_buffer.data();
  for_each(device, a.entries, [=] HEADRACE_HD(Count k) { values[k] = a.values[sources[k]]; });
  return assemble(a, a.rows, std::move(transposed.pattern), std::move(value_buffer));
}

DeviceCsr add(Device& device, double alpha, const CsrArrays& a, double beta, const CsrArrays& b) {
  BlockPattern pattern =
      whole_pattern(device, a.rows, a.columns, a.entries + b.entries, ColumnsOfSum{{a, b}});
  Buffer<double> value_buffer(device, pattern.entries());
  double* values = value_buffer.data();
  const CsrArrays sum = arrays_of(pattern, a.columns);
  const EntryRuns runs(device, sum);
  for_each(device, runs.size(), [=] HEADRACE_HD(Count run) {
    runs.visit(run, [&](Index row, Count k) {
      values[k] = alpha * a.at(row, sum.indices[k]) + beta * b.at(row, sum.indices[k]);
    });
  });
  return assemble(a, a.columns, std::move(pattern), std::move(value_buffer));
}

DeviceCsr multiply(Device& device, const CsrArrays& a, const CsrArrays& b) {
  const auto terms = reduce<Count>(
      device, a.entries, [=] HEADRACE_HD(Count k, Count & total) { total += b.length(a.indices[k]); });
  BlockPattern pattern = whole_pattern(device, a.rows, b.columns, terms, ColumnsOfProduct{a, b});
  auto value_buffer = Buffer<double>::zeros(device, pattern.entries());
  double* values = value_buffer.data();
  const CsrArrays c = arrays_of(pattern, b.columns);
  // A team takes one row of B at a step. Its columns are distinct, so no two members add to one place.
  const TeamWork work = {a.rows, terms / larger<Count>(a.entries, 1) * a.rows, 1};
  for_each_team(device, work, [=] HEADRACE_HD(Count row, Team team) {
    for (Count k = a.offsets[row]; k < a.offsets[row + 1]; ++k) {
      const Index inner = a.indices[k];
      for (Count l = b.offsets[inner] + team.lane; l < b.offsets[inner + 1]; l += team.size) {
        const Count place = first_where(c.offsets[row], c.offsets[row + 1],
                                        [&](Count m) { return c.indices[m] >= b.indices[l]; });
        values[place] += a.values[k] * b.values[l];
      }
      team.synchronize();
    }
  });
  return assemble(a, b.columns, std::move(pattern), std::move(value_buffer));
}

}  // namespace headrace
