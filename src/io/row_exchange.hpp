// From the entries that each reader of a file happened to parse, to a run of rows for each.
//
// A batch keeps its sequence number on the way to its rows' owners, so duplicates are still summed in the
// order of the file. For a single reader nothing moves.
#pragma once

#include <functional>

#include "io/assembler.hpp"
#include "io/input.hpp"

namespace headrace::io {

// Sees all the entries of this reader's rows, which count from `first_row`, before duplicates are summed.
using InspectRows = std::function<void(const Assembler& own, std::int64_t first_row)>;

// Collective. Empties `parsed`, and returns this reader's rows.
HostCsr finish_own_rows(Assembler& parsed, const Input& input, const InspectRows& inspect = {});

// The same for a file that may store one triangle; the flags say on which sides this reader met entries to
// mirror. Refuses a place that is stored on both. `declarer` and `remedy` are the format's words for that.
HostCsr finish_mirrored_rows(Assembler& parsed, const Input& input, bool has_lower, bool has_upper,
                             const char* declarer, const char* remedy);

// Collective. Each reader has `count` items for Assembler::add_items, which follow those of lower ranks.
template <class Produce>
HostCsr assemble_own_rows(std::int64_t rows, std::int64_t columns, std::int64_t count, Scalars values,
                          const Input& input, const Produce& produce) {
  Assembler assembler(rows, columns, input.threads(), values.is_complex);
  assembler.add_items(std::int64_t{input.readers().rank} << 32, count, values, produce);
  return finish_own_rows(assembler, input);
}

}  // namespace headrace::io
