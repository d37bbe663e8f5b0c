// From a caller's arrays to checked, sorted CSR on the device.
#pragma once

#include "headrace/csr.hpp"
#include "sparse/device_csr.hpp"
#include "sparse/survey.hpp"

namespace headrace {

struct ImportedCsr {
  // Rows are sorted by column and free of duplicates.
  DeviceCsr csr;
  EntrySurvey survey;
  Count longest_row = 0;
  double upload_seconds = 0;
};

// Throws InputError for malformed arrays.
ImportedCsr import_csr(Device& device, const CsrView& view);

}  // namespace headrace
