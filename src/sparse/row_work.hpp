// Sizes the teams of a loop over a matrix's rows. Files that use it are PORTABLE.
#pragma once

#include "runtime/team.hpp"
#include "sparse/device_csr.hpp"

namespace headrace {

// No lambda: nvcc keeps the host's side of one for each file, and an inline function would mix them up.
struct FindLongestRow {
  CsrArrays a;

  HEADRACE_HD void operator()(Count row, Largest<Count>& most) const { most.add(a.length(row)); }
};

// On a GPU it waits for the longest row's length, since one thread would take milliseconds over a dense row.
inline TeamWork work_by_rows(Device& device, const CsrArrays& a, int steps_per_member = 8) {
  return {
      a.rows, a.entries, steps_per_member,
      device.is_gpu() && a.rows > 0 ? reduce<Largest<Count>>(device, a.rows, FindLongestRow{a}).value : 0};
}

}  // namespace headrace
