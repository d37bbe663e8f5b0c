#include "sparse/import.hpp"

#include <bit>

#include "base/stopwatch.hpp"
#include "runtime/parallel.hpp"
#include "runtime/primitives.hpp"
#include "sparse/conversion.hpp"
#include "sparse/refusals.hpp"

namespace headrace {
namespace {

struct OffsetSurvey {
  FirstSeen falls;
  Largest<Count> longest_row{0};
  Count first = 0;
  Count last = 0;

  HEADRACE_HD void operator+=(const OffsetSurvey& other) {
    falls += other.falls;
    longest_row += other.longest_row;
    first += other.first;
    last += other.last;
  }
};

// Sorts the entries by row and column, and sums duplicates in the order given.
DeviceCsr normalise(Device& device, const CsrArrays& csr, EntryMap& map) {
  const int column_bits = std::bit_width(static_cast<unsigned>(csr.columns));
  Buffer<std::uint64_t> key_buffer(device, csr.entries);
  Buffer<Count> source_buffer(device, csr.entries);
  const EntryRuns runs(device, csr);
  auto* keys = key_buffer.data();
  auto* sources = source_buffer.data();
  for_each(device, runs.size(), [=] HEADRACE_HD(Count run) {
    runs.visit(run, [&](Index row, Count entry) {
      keys[entry] = static_cast<std::uint64_t>(row) << column_bits | csr.indices[entry];
      sources[entry] = entry;
    });
  });
  sort_by_key(device, key_buffer, source_buffer,
              column_bits + std::bit_width(static_cast<unsigned>(csr.rows)));
  keys = key_buffer.data();
  sources = source_buffer.data();

  Buffer<Count> place_buffer(device, csr.entries + 1);
  Count* places = place_buffer.data();
  for_each(device, csr.entries, [=] HEADRACE_HD(Count i) { places[i] = i == 0 || keys[i] != keys[i - 1]; });
  const Count entries = lengths_to_offsets(device, place_buffer);

  Buffer<Count> offsets(device, Count{csr.rows} + 1);
  Buffer<Index> indices(device, entries);
  Buffer<double> values(device, entries);
  auto* to_offset = offsets.data();
  for_each(device, offsets.size(), [=] HEADRACE_HD(Count row) { to_offset[row] = places[csr.offsets[row]]; });
  auto* to_index = indices.data();
  auto* to_value = values.data();
  map = {Buffer<Count>::copy_of(device, csr.offsets, offsets.size()), {device, csr.entries}};
  auto* to_place = map.places.data();
  for_each(device, csr.entries, [=] HEADRACE_HD(Count i) {
    to_place[sources[i]] = static_cast<Index>(places[i + 1] - 1 - to_offset[keys[i] >> column_bits]);
    if (places[i + 1] == places[i]) return;
    double sum = 0;
    for (Count same = i; same < csr.entries && keys[same] == keys[i]; ++same)
      sum += csr.values[sources[same]];
    to_index[places[i]] = csr.indices[sources[i]];
    to_value[places[i]] = sum;
  });
  return {csr.rows,           csr.columns,       entries,         std::move(offsets),
          std::move(indices), std::move(values), csr.is_real_form};
}

DeviceInput<Count> offsets_from_zero(Device& device, DeviceInput<Count> offsets, Count count, Count first) {
  if (first == 0) return offsets;
  offsets.own(device, count);
  Count* own = offsets.own_data();
  for_each(device, count, [=] HEADRACE_HD(Count i) { own[i] -= first; });
  return offsets;
}

void check_columns(Device& device, IndexReader columns, Count entries, Count all_columns, Count first_entry) {
  const auto bad = reduce<FirstSeen>(device, entries, [=] HEADRACE_HD(Count entry, FirstSeen & total) {
    if (columns[entry] < 0 || columns[entry] >= all_columns) total.add(entry);
  });
  if (bad) refuse_column_index(first_entry + bad.position, all_columns);
}

CsrView checked_shape(CsrView view) {
  // Only a part's own columns are limited.
  view.columns = view.rows;
  check_shape(view);
  return view;
}

}  // namespace

UploadedIndices::UploadedIndices(Device& device, const IndexView& view)
    : size_(view.size()), is_wide_(view.is_wide()) {
  if (is_wide_) {
    wide_ = {device, static_cast<const Count*>(view.data()), size_};
  } else {
    narrow_ = {device, static_cast<const Index*>(view.data()), size_};
  }
}

DeviceInput<Count> UploadedIndices::widened(Device& device) && {
  if (is_wide_) return std::move(wide_);
  Buffer<Count> wide(device, size_);
  Count* to = wide.data();
  const Index* from = narrow_.data();
  for_each(device, size_, [=] HEADRACE_HD(Count i) { to[i] = from[i]; });
  narrow_ = {};
  return wide;
}

DeviceInput<Index> UploadedIndices::narrowed(Device& device) && {
  if (!is_wide_) return std::move(narrow_);
  Buffer<Index> narrow(device, size_);
  Index* to = narrow.data();
  const Count* from = wide_.data();
  for_each(device, size_, [=] HEADRACE_HD(Count i) {
    to[i] = static_cast<Index>(from[i]) == from[i] ? static_cast<Index>(from[i]) : -1;
  });
  wide_ = {};
  return narrow;
}

Count check_offsets(Device& device, const CsrArrays& csr, Count first_row) {
  const auto survey =
      reduce<OffsetSurvey>(device, Count{csr.rows} + 1, [=] HEADRACE_HD(Count row, OffsetSurvey & total) {
        const Count offset = csr.offsets[row];
        if (row == 0) total.first = offset;
        if (row == csr.rows) {
          total.last = offset;
        } else if (offset < 0 || csr.offsets[row + 1] < offset) {
          total.falls.add(row);
        } else {
          total.longest_row.add(csr.length(row));
        }
      });
  if (survey.first != 0 || survey.last != csr.entries)
    refuse_offset_ends(survey.first, survey.last, csr.entries);
  if (survey.falls) refuse_falling_offsets(first_row + survey.falls.position);
  return survey.longest_row.value;
}

GivenRows::GivenRows(Device& device, const CsrView& view, Origin origin)
    : rows(static_cast<Index>(checked_shape(view).rows)), entries(std::ssize(view.values)) {
  Stopwatch stopwatch;
  UploadedIndices given_offsets(device, view.row_offsets);
  columns = {device, view.column_indices};
  values = read_doubles(device, view.values, false);
  device.synchronize();
  upload_seconds = stopwatch.lap();

  offsets =
      offsets_from_zero(device, std::move(given_offsets).widened(device), Count{rows} + 1, origin.entry);
  check_offsets(device, {.rows = rows, .entries = entries, .offsets = offsets.data()}, origin.row);
  check_columns(device, columns.reader(), entries, view.columns, origin.entry);
}

Buffer<double> EntryMap::sort_values(Device& device, const CsrArrays& pattern, const double* given) const {
  auto values = Buffer<double>::zeros(device, pattern.entries);
  const auto* offsets = given_offsets.data();
  const auto* place = places.data();
  auto* to = values.data();
  for_each(device, pattern.rows, [=] HEADRACE_HD(Count row) {
    for (Count i = offsets[row]; i < offsets[row + 1]; ++i) to[pattern.offsets[row] + place[i]] += given[i];
  });
  return values;
}

ImportedCsr import_csr(Device& device, const CsrView& view, bool is_real_form) {
  check_shape(view);
  ImportedCsr imported;
  DeviceCsr& csr = imported.csr;
  csr.rows = static_cast<Index>(view.rows);
  csr.columns = static_cast<Index>(view.columns);
  csr.entries = std::ssize(view.values);
  csr.is_real_form = is_real_form;

  Stopwatch stopwatch;
  UploadedIndices offsets(device, view.row_offsets);
  UploadedIndices indices(device, view.column_indices);
  csr.values = read_doubles(device, view.values, false);
  device.synchronize();
  imported.upload_seconds = stopwatch.lap();

  csr.offsets = std::move(offsets).widened(device);
  csr.indices = std::move(indices).narrowed(device);
  imported.longest_row = check_offsets(device, csr.arrays());
  imported.survey = survey_entries(device, csr.arrays());
  if (imported.survey.bad_index) refuse_column_index(imported.survey.bad_index.position, csr.columns);
  if (imported.survey.disorder) {
    csr = normalise(device, csr.arrays(), imported.map);
    imported.longest_row = check_offsets(device, csr.arrays());
    imported.survey = survey_entries(device, csr.arrays());
  }
  return imported;
}

}  // namespace headrace
