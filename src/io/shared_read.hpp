// One matrix file read by several processes, none of which holds all of its values.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "headrace/io.hpp"

namespace headrace {

struct Readers {
  int rank = 0;
  int count = 1;
  // Collective: sends parcels[r] to reader r, and returns what each reader sent to this one. It is called
  // only on the calling thread, and never for a single reader. What it throws passes to the caller.
  std::function<std::vector<HostArray<char>>(std::vector<HostArray<char>> parcels)> exchange;
};

// Collective. Returns this reader's run of the rows that read_matrix gives, with the whole matrix's columns.
// It may be empty. `block` is as for cut_step. An error may reach only some of the readers, even after the
// last exchange; the lowest of them has the one to report.
HostCsr read_matrix_part(const std::string& path, const Readers& readers, int block,
                         const ReadOptions& options = {});

}  // namespace headrace
