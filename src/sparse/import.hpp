// From a caller's arrays to checked, sorted CSR on the device.
#pragma once

#include "headrace/csr.hpp"
#include "sparse/device_csr.hpp"
#include "sparse/survey.hpp"

namespace headrace {

// Indices of either width.
struct IndexReader {
  const Index* narrow;
  const Count* wide;

  HEADRACE_HD Count operator[](Count i) const { return wide != nullptr ? wide[i] : narrow[i]; }
};

// A caller's indices on the device, still in the caller's width.
class UploadedIndices {
 public:
  UploadedIndices() = default;
  UploadedIndices(Device& device, const IndexView& view);

  IndexReader reader() const { return {narrow_.data(), wide_.data()}; }
  DeviceInput<Count> widened(Device& device) &&;
  // An index that does not fit becomes -1, which the survey finds.
  DeviceInput<Index> narrowed(Device& device) &&;

 private:
  Count size_ = 0;
  bool is_wide_ = false;
  DeviceInput<Count> wide_;
  DeviceInput<Index> narrow_;
};

// Reads the offsets alone, and returns the longest row's length. Its errors count rows from `first_row`.
Count check_offsets(Device& device, const CsrArrays& csr, Count first_row = 0);

// Where a part's share starts in the caller's arrays. Its offsets count from that entry.
struct Origin {
  Count row = 0;
  Count entry = 0;
};

// A run of a caller's rows with the whole matrix's column numbers: checked, and in device memory.
struct GivenRows {
  // Throws InputError for malformed arrays.
  GivenRows(Device& device, const CsrView& view, Origin origin = {});

  // Without the columns.
  CsrArrays arrays() const {
    return {.rows = rows, .entries = entries, .offsets = offsets.data(), .values = values.data()};
  }

  Index rows;
  Count entries;
  DeviceInput<Count> offsets;
  UploadedIndices columns;
  // Two for each entry of a complex matrix.
  DeviceInput<double> values;
  double upload_seconds = 0;
  // Whether the columns and values may be overwritten. The CPU then splits them where they are.
  bool is_scratch = false;
};

// Where the entries of a caller's unsorted rows went. Empty where they were sorted already.
struct EntryMap {
  Buffer<Count> given_offsets;
  // For each entry given, its place in the sorted row.
  Buffer<Index> places;

  bool is_identity() const { return places.empty(); }
  // Other values in the caller's order, sorted into `pattern` with duplicates summed as on import.
  Buffer<double> sort_values(Device& device, const CsrArrays& pattern, const double* given) const;
};

struct ImportedCsr {
  // Rows are sorted by column and free of duplicates.
  DeviceCsr csr;
  EntryMap map;
  EntrySurvey survey;
  Count longest_row = 0;
  double upload_seconds = 0;
};

// Throws InputError for malformed arrays. The values are real.
ImportedCsr import_csr(Device& device, const CsrView& view, bool is_real_form = false);

}  // namespace headrace
