// Only a count of the numbers before it tells what a number means, so the data is read in order, on one
// thread.
#include "io/harwell_boeing.hpp"

#include <cmath>
#include <string>
#include <utility>

#include "io/compressed_share.hpp"
#include "io/harwell_boeing_header.hpp"

namespace headrace::io {
namespace {

HostArray<std::int64_t> read_pointers(TextReader& text, const BoeingArray& array) {
  HostArray<std::int64_t> offsets;
  const auto take = [&](std::int64_t column, double pointer) {
    if (column == 0 && pointer != 1) refuse("the first column pointer is {}, and must be 1", pointer);
    if (column == array.columns ? pointer - 1 != array.entries : pointer - 1 > array.entries) {
      refuse("the column pointers reach {}, but with the header's {} entries they must end at {}", pointer,
             array.entries, array.entries + 1);
    }
    if (column > 0 && pointer - 1 < offsets.back()) {
      refuse("the column pointers fall from {} to {}", offsets.back() + 1, pointer);
    }
    offsets.push_back(static_cast<std::int64_t>(pointer) - 1);
  };
  read_fortran_fields(text, array.pointer_format, array.columns + 1, "column pointers", take);
  return offsets;
}

HostArray<double> read_values(TextReader& text, const BoeingArray& array, const char* what, Share kept,
                              NonFinite non_finite) {
  HostArray<double> values;
  if (!array.value_format) return values;
  const std::string fields = std::string(array.is_complex ? "real and imaginary parts of the " : "") + what;
  read_fortran_fields(text, *array.value_format, doubles_per_number(array.is_complex) * array.entries,
                      fields.c_str(), [&](std::int64_t place, double value) {
                        if (non_finite == NonFinite::refuse && !std::isfinite(value))
                          refuse_non_finite(value);
                        if (kept.has(array.is_complex ? place / 2 : place)) values.push_back(value);
                      });
  return values;
}

// An array that is not kept is still checked: a line lost or doubled above shows only at the end.
CompressedShare read_array(TextReader& text, const BoeingArray& array, const char* what, const Input& input,
                           bool is_kept, NonFinite non_finite) {
  const Share kept(is_kept ? array.entries : 0, input.readers());
  CompressedShare stored{.rows = array.rows,
                         .columns = array.columns,
                         .symmetry = array.symmetry,
                         .is_complex = array.is_complex};
  if (array.is_sparse) {
    stored.offsets = read_pointers(text, array);
    read_fortran_fields(text, array.index_format, array.entries, "row indices",
                        [&](std::int64_t place, double row) {
                          if (row < 1 || row > array.rows)
                            refuse("the row index {} is out of range: 1 to {}", row, array.rows);
                          if (kept.has(place)) stored.indices.push_back(static_cast<std::int32_t>(row) - 1);
                        });
  }
  stored.values = read_values(text, array, what, kept, is_kept ? non_finite : NonFinite::pass);
  return stored;
}

// Remarks after the data do no harm, but numbers mean that it was misread.
void expect_end(TextReader& text) {
  for (; !text.line().empty(); text.next_data_line()) {
    const std::string_view line = trim(text.line());
    if (line.empty()) continue;
    if (line.find_first_of("+-.0123456789") != 0) return;
    throw FormatError("the file has more numbers than its header declares", text.line_number());
  }
}

}  // namespace

Content read_harwell_boeing(Input& input, Wanted wanted) {
  TextReader text(input);
  const BoeingHeader header = read_boeing_header(text, input.options().allow_complex);
  const bool is_system = header.matrix && header.vectors;
  if (!header.matrix && wanted == Wanted::matrix) refuse("the file holds vectors and no matrix");
  if (is_system && (wanted == Wanted::coordinates || (wanted == Wanted::guess && !header.has_guess))) {
    refuse("the file holds a matrix and right-hand sides, and no {}", name_of(wanted));
  }
  if (header.matrix && !is_system && wanted != Wanted::matrix) {
    expect_tall(header.matrix->rows, header.matrix->columns, wanted);
  }

  CompressedShare stored;
  const auto read = [&](const BoeingArray& array, const char* what, bool is_kept) {
    CompressedShare share = read_array(text, array, what, input, is_kept,
                                       wanted == Wanted::matrix ? NonFinite::pass : NonFinite::refuse);
    if (is_kept) stored = std::move(share);
  };
  if (header.matrix) read(*header.matrix, "values", wanted == Wanted::matrix || !is_system);
  if (header.vectors) {
    BoeingArray vectors = *header.vectors;
    read(vectors, "values of the right-hand sides", wanted == Wanted::right_hand_sides || !is_system);
    if (is_system && wanted == Wanted::guess) {
      vectors.is_sparse = false;
      vectors.entries = vectors.rows * vectors.columns;
      read(vectors, "values of the starting guesses", true);
    }
  }
  if (!header.has_more) expect_end(text);
  input.finish();

  if (stored.offsets.empty())
    return HostDense{stored.rows, stored.columns, std::move(stored.values), stored.is_complex};
  return assemble_own_rows(std::move(stored), input);
}

}  // namespace headrace::io
