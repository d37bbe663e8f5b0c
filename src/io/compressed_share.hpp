// A matrix that a file stores line by line, a line being a row or a column: first where each line starts,
// then all indices, then all values. Each of several readers keeps the offsets, and an even share of the
// rest.
#pragma once

#include <cstdint>

#include "io/assembler.hpp"
#include "io/collectives.hpp"
#include "io/input.hpp"

namespace headrace::io {

// The arrays grow as the data arrives, never on a header's word. The reader checks what it puts in.
struct CompressedShare {
  std::int64_t rows = 0;
  std::int64_t columns = 0;
  bool is_by_rows = false;
  Symmetry symmetry = Symmetry::general;
  HostArray<std::int64_t> offsets;  // from 0
  HostArray<std::int32_t> indices;  // from 0
  HostArray<double> values;         // none for a pattern, whose entries are 1
  bool is_complex = false;
};

// This reader's part of `count` items.
struct Share {
  std::int64_t begin;
  std::int64_t end;

  Share(std::int64_t count, const Readers& readers)
      : begin(share_begin(count, readers.rank, readers)),
        end(share_begin(count, readers.rank + 1, readers)) {}

  bool has(std::int64_t item) const { return item >= begin && item < end; }
};

// Collective. Returns this reader's rows.
HostCsr assemble_own_rows(CompressedShare stored, const Input& input);

}  // namespace headrace::io
