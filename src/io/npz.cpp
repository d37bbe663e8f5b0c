// The arrays are read straight into the types that HostCsr has, so a CSR matrix that is already normalised
// is only checked. Everything else goes through the assembler. So does a file with several readers, each of
// which has an even share of the values and their indices.
#include "io/npz.hpp"

#include <algorithm>
#include <atomic>
#include <utility>

#include "io/archive_source.hpp"
#include "io/format_error.hpp"
#include "io/limits.hpp"
#include "io/npy.hpp"
#include "io/row_exchange.hpp"
#include "io/stored_zip.hpp"

namespace headrace::io {
namespace {

// The arrays that save_npz writes for any format.
struct Members {
  std::string format;
  std::optional<NpyArray<double>> data;
  std::optional<NpyArray<std::int32_t>> indices, row, col, coords;
  std::optional<NpyArray<std::int64_t>> shape, indptr, offsets;
};

void read_member(std::string_view name, Source& source, const Input& input, Members& members) try {
  Stream stream(source);
  if (name == "format.npy") members.format = read_npy_string(stream);
  if (name == "data.npy") members.data = read_npy_array<double>(stream, input, Keep::share);
  if (name == "indices.npy") members.indices = read_npy_array<std::int32_t>(stream, input, Keep::share);
  if (name == "row.npy") members.row = read_npy_array<std::int32_t>(stream, input, Keep::share);
  if (name == "col.npy") members.col = read_npy_array<std::int32_t>(stream, input, Keep::share);
  if (name == "coords.npy") members.coords = read_npy_array<std::int32_t>(stream, input, Keep::share);
  if (name == "shape.npy") members.shape = read_npy_array<std::int64_t>(stream, input, Keep::all);
  if (name == "indptr.npy") members.indptr = read_npy_array<std::int64_t>(stream, input, Keep::all);
  if (name == "offsets.npy") members.offsets = read_npy_array<std::int64_t>(stream, input, Keep::all);
} catch (const FormatError& error) {
  refuse("{}: {}", name, error.what());
}

Members read_members(Input& input) {
  Members members;
  if (InputFile* file = input.seekable_file()) {
    const std::vector<StoredMember> stored = list_stored_members(*file);
    for (const StoredMember& member : stored) {
      read_member(member.name, *open_stored_member(*file, member, input.threads()), input, members);
    }
    if (!stored.empty()) return members;
  }
  ArchiveSource archive(input.content(), ArchiveKind::zip);
  while (const auto name = archive.next_member()) read_member(*name, archive, input, members);
  return members;
}

template <class Item>
NpyArray<Item>& require(std::optional<NpyArray<Item>>& member, const char* name, std::size_t dimensions) {
  if (!member) refuse("the archive has no {}.npy", name);
  if (member->shape.size() != dimensions) {
    refuse("{}.npy has {} dimensions, and must have {}", name, member->shape.size(), dimensions);
  }
  return *member;
}

void check_same_length(const char* name, std::int64_t length, const NpyArray<double>& data) {
  if (length != data.shape[0]) refuse("{}.npy has length {}, but data.npy {}", name, length, data.shape[0]);
}

void check_index(std::int64_t index, std::int64_t count, const char* name) {
  if (index < 0 || index >= count)
    refuse("{}.npy: the index {} is out of range: 0 to {}", name, index, count - 1);
}

// The arrays that csr, csc and bsr share, checked. A line is a row, a column or a row of blocks.
struct Compressed {
  HostArray<std::int64_t>& offsets;
  HostArray<std::int32_t>& indices;
  std::int64_t first;  // the entry that `indices` starts with

  Compressed(Members& members, const NpyArray<double>& data, std::int64_t lines, int threads)
      : offsets(require(members.indptr, "indptr", 1).items),
        indices(require(members.indices, "indices", 1).items),
        first(data.first) {
    check_same_length("indices", require(members.indices, "indices", 1).count, data);
    if (std::ssize(offsets) != lines + 1) {
      refuse("indptr.npy has length {}, and the shape needs {}", offsets.size(), lines + 1);
    }
    if (offsets.front() != 0 || offsets.back() > data.shape[0]) {
      refuse("indptr.npy runs from {} to {}, but the entries from 0 to {}", offsets.front(), offsets.back(),
             data.shape[0]);
    }
    run_blocks({lines}, threads, [&](std::int64_t begin, std::int64_t end) {
      for (auto line = begin; line < end; ++line) {
        if (offsets[line] > offsets[line + 1]) refuse("indptr.npy falls after position {}", line);
      }
    });
  }

  // The arrays may go on past the last line.
  std::int64_t used_entries() const {
    return std::clamp<std::int64_t>(offsets.back() - first, 0, std::ssize(indices));
  }

  // Moves `line` on to the one that holds indices[place]. A search, since most lines may be empty.
  void advance(std::int64_t& line, std::int64_t place) const {
    const std::int64_t entry = first + place;
    if (entry < offsets[line + 1]) return;
    ++line;
    if (entry >= offsets[line + 1]) line = std::ranges::upper_bound(offsets, entry) - offsets.begin() - 1;
  }
};

struct Shape {
  std::int64_t rows;
  std::int64_t columns;
};

bool is_normalised(const Compressed& csr, Scalars values, Shape shape, int threads) {
  std::atomic<bool> is_normal = csr.offsets.back() == std::ssize(csr.indices);
  run_blocks({.size = shape.rows, .length = 4096}, threads, [&](std::int64_t begin, std::int64_t end) {
    bool is_flawed = false;
    for (auto row = begin; row < end; ++row) {
      std::int32_t previous = -1;
      for (auto i = csr.offsets[row]; i < csr.offsets[row + 1]; previous = csr.indices[i++]) {
        is_flawed |= csr.indices[i] <= previous || values[i] == 0.0;
      }
      is_flawed |= previous >= shape.columns;
    }
    if (is_flawed) is_normal = false;
  });
  return is_normal;
}

HostCsr from_csr_or_csc(Members& members, Shape shape, const Input& input) {
  const bool by_rows = members.format == "csr";
  NpyArray<double>& data = require(members.data, "data", 1);
  const Compressed arrays(members, data, by_rows ? shape.rows : shape.columns, input.threads());
  if (by_rows && !input.is_shared() && is_normalised(arrays, scalars_of(data), shape, input.threads())) {
    return {shape.rows,
            shape.columns,
            std::move(arrays.offsets),
            std::move(arrays.indices),
            std::move(data.items),
            data.is_complex};
  }
  const auto produce = [&](std::int64_t begin, std::int64_t end, const auto& emit) {
    for (std::int64_t i = begin, line = 0; i < end; ++i) {
      arrays.advance(line, i);
      const std::int64_t index = arrays.indices[i];
      check_index(index, by_rows ? shape.columns : shape.rows, "indices");
      emit(by_rows ? line : index, by_rows ? index : line, i);
    }
  };
  return assemble_own_rows(shape.rows, shape.columns, arrays.used_entries(), scalars_of(data), input,
                           produce);
}

HostCsr from_bsr(Members& members, Shape shape, const Input& input) {
  const NpyArray<double>& data = require(members.data, "data", 3);
  const std::int64_t height = data.shape[1], width = data.shape[2];
  if (height == 0 || width == 0 || shape.rows % height != 0 || shape.columns % width != 0) {
    refuse("blocks of {} x {} do not tile {} x {}", height, width, shape.rows, shape.columns);
  }
  const Compressed arrays(members, data, shape.rows / height, input.threads());
  const std::int64_t blocks = std::ssize(arrays.indices);
  const auto produce = [&](std::int64_t begin, std::int64_t end, const auto& emit) {
    for (std::int64_t item = begin, line = 0; item < end; ++item) {
      const std::int64_t block = item / width / height, i = item / width % height, j = item % width;
      arrays.advance(line, block);
      check_index(arrays.indices[block], shape.columns / width, "indices");
      emit(line * height + i, arrays.indices[block] * width + j,
           data.is_fortran_order ? block + blocks * (i + height * j) : item);
    }
  };
  return assemble_own_rows(shape.rows, shape.columns, arrays.used_entries() * height * width,
                           scalars_of(data), input, produce);
}

HostCsr from_coo(Members& members, Shape shape, const Input& input) {
  const NpyArray<double>& data = require(members.data, "data", 1);
  const auto& rows = require(members.row, "row", 1);
  const auto& columns = require(members.col, "col", 1);
  check_same_length("row", rows.count, data);
  check_same_length("col", columns.count, data);
  const auto produce = [&](std::int64_t begin, std::int64_t end, const auto& emit) {
    for (auto i = begin; i < end; ++i) {
      check_index(rows.items[i], shape.rows, "row");
      check_index(columns.items[i], shape.columns, "col");
      emit(rows.items[i], columns.items[i], i);
    }
  };
  return assemble_own_rows(shape.rows, shape.columns, kept_count(data), scalars_of(data), input, produce);
}

// A sparse array of one dimension becomes a column. SciPy stores it as it would a single row.
HostCsr from_one_dimension(Members& members, std::int64_t length, const Input& input) {
  if (members.format == "csr") {
    members.format = "csc";
    return from_csr_or_csc(members, {length, 1}, input);
  }
  if (members.format != "coo")
    refuse("a sparse array of one dimension is csr or coo, and this is {}", excerpt(members.format));
  const NpyArray<double>& data = require(members.data, "data", 1);
  // Older versions of SciPy write `col`.
  const char* name = members.coords ? "coords" : "col";
  const auto& places = members.coords ? require(members.coords, name, 2) : require(members.col, name, 1);
  check_same_length(name, places.count, data);
  const auto produce = [&](std::int64_t begin, std::int64_t end, const auto& emit) {
    for (auto i = begin; i < end; ++i) {
      check_index(places.items[i], length, name);
      emit(places.items[i], 0, i);
    }
  };
  return assemble_own_rows(length, 1, kept_count(data), scalars_of(data), input, produce);
}

// data[d][j] belongs to column j of diagonal d. What falls outside the matrix is padding.
HostCsr from_dia(Members& members, Shape shape, const Input& input) {
  const NpyArray<double>& data = require(members.data, "data", 2);
  const auto& offsets = require(members.offsets, "offsets", 1).items;
  check_same_length("offsets", std::ssize(offsets), data);
  const std::int64_t diagonals = data.shape[0], length = data.shape[1];
  const auto produce = [&](std::int64_t begin, std::int64_t end, const auto& emit) {
    for (auto i = begin; i < end; ++i) {
      const std::int64_t item = data.first + i;
      const std::int64_t diagonal = data.is_fortran_order ? item % diagonals : item / length;
      const std::int64_t column = data.is_fortran_order ? item / diagonals : item % length;
      const std::int64_t offset = offsets[diagonal];
      if (column < shape.columns && offset <= column && offset > column - shape.rows) {
        emit(column - offset, column, i);
      }
    }
  };
  return assemble_own_rows(shape.rows, shape.columns, kept_count(data), scalars_of(data), input, produce);
}

}  // namespace

HostCsr read_npz(Input& input) {
  Members members = read_members(input);
  if (members.format.empty()) {
    refuse(
        "this zip archive is not a sparse matrix from scipy.sparse.save_npz: it has no format.npy; for a "
        "dense array, use numpy.save, and save a spreadsheet as CSV");
  }
  const auto& lengths = require(members.shape, "shape", 1).items;
  if (lengths.empty() || lengths.size() > 2)
    refuse("the sparse array has {} dimensions, and must have 1 or 2", lengths.size());
  const Shape shape{lengths[0], lengths.size() == 2 ? lengths[1] : 1};
  check_shape(shape.rows, shape.columns, members.data ? members.data->count : 0);

  if (lengths.size() == 1) return from_one_dimension(members, shape.rows, input);
  if (members.format == "csr" || members.format == "csc") return from_csr_or_csc(members, shape, input);
  if (members.format == "bsr") return from_bsr(members, shape, input);
  if (members.format == "coo") return from_coo(members, shape, input);
  if (members.format == "dia") return from_dia(members, shape, input);
  refuse("the sparse format is {}; Headrace reads csr, csc, coo, bsr and dia", excerpt(members.format));
}

}  // namespace headrace::io
