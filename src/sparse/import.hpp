// From a caller's arrays to checked, sorted CSR on the device.
#pragma once

#include "headrace/csr.hpp"
#include "sparse/device_csr.hpp"
#include "sparse/survey.hpp"

namespace headrace {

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

// Throws InputError for malformed arrays.
ImportedCsr import_csr(Device& device, const CsrView& view);

}  // namespace headrace
