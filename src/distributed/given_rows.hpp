// A part's rows as the caller gives them, with the whole matrix's column numbers, and their split into the
// square block of its own columns and the rest.
#pragma once

#include "sparse/import.hpp"

namespace headrace {

// Where a part's share starts in the caller's arrays. Its offsets count from that entry.
struct Origin {
  Count row = 0;
  Count entry = 0;
};

// Checked, and in device memory.
struct GivenRows {
  // Throws InputError for malformed arrays.
  GivenRows(Device& device, const CsrView& view, Origin origin = {});

  Index rows;
  Count entries;
  DeviceInput<Count> offsets;
  UploadedIndices columns;
  DeviceInput<double> values;
  double upload_seconds = 0;
  // Whether the columns and values may be overwritten. The CPU then splits them where they are.
  bool is_scratch = false;
};

struct SplitValues {
  DeviceInput<double> own;
  Buffer<double> outer;
};

// Which of the entries given are in other parts' columns.
struct EntrySplit {
  Count entries = 0;
  Buffer<Count> outer_entries;

  SplitValues separate(Device& device, const double* values, bool is_in_place = false) const;
};

struct SplitPattern {
  Buffer<Count> offsets;
  DeviceInput<Index> indices;
  Count entries = 0;

  CsrView with(const double* values, Count columns) const;
};

struct SplitRows {
  EntrySplit split;
  SplitValues values;
  SplitPattern own;
  // A row for each of `boundary`, and a column for each of `ghosts`. Both rise.
  SplitPattern outer;
  Buffer<Index> boundary;
  std::vector<Count> ghosts;
};

// The part's own columns start at `first`, among `all_columns`.
SplitRows split_rows(Device& device, const GivenRows& given, Count first, Count all_columns);

}  // namespace headrace
