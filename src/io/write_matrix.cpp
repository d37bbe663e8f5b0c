// A matrix as Matrix Market coordinates, or as the archive of scipy.sparse.save_npz.
#include <algorithm>
#include <atomic>
#include <charconv>
#include <span>

#include "base/tasks.hpp"
#include "base/threads.hpp"
#include "headrace/io.hpp"
#include "io/npy.hpp"
#include "io/output.hpp"
#include "io/output_file.hpp"
#include "io/stored_zip.hpp"
#include "io/symmetry.hpp"

namespace headrace {
namespace io {
namespace {

void check_arrays(const std::string& path, const HostCsr& matrix) {
  const auto require = [&](bool holds, const char* fault) {
    if (!holds) throw InputError(fmt::format("{}: the matrix to write is malformed: {}", path, fault));
  };
  const auto& offsets = matrix.row_offsets;
  require(
      std::min(matrix.rows, matrix.columns) >= 0 && std::max(matrix.rows, matrix.columns) <= max_dimension,
      "its size is negative or past the limit");
  require(std::ssize(offsets) == matrix.rows + 1, "it needs one row offset more than it has rows");
  require(offsets.front() == 0 && offsets.back() == matrix.nonzeros() && std::ranges::is_sorted(offsets),
          "its row offsets must rise from 0 to the count of values");
  require(doubles_per_number(matrix.is_complex) * matrix.column_indices.size() == matrix.values.size(),
          "it needs a column index for each value");
  require(std::ranges::all_of(matrix.column_indices,
                              [&](std::int32_t column) { return column >= 0 && column < matrix.columns; }),
          "a column index is out of range");
}

std::span<const std::int32_t> columns_of(const HostCsr& matrix, std::int64_t row) {
  const std::int32_t* columns = matrix.column_indices.data();
  return {columns + matrix.row_offsets[row], columns + matrix.row_offsets[row + 1]};
}

// The count of entries on and below the diagonal, if mirroring those gives exactly the others.
std::optional<std::int64_t> count_symmetric_half(const HostCsr& matrix, Symmetry symmetry, int threads) {
  if (matrix.rows != matrix.columns) return std::nullopt;
  std::atomic<bool> is_symmetric = true;
  const Blocks blocks{.size = matrix.rows, .length = 4096};
  run_blocks(blocks, threads, [&](std::int64_t begin, std::int64_t end) {
    for (auto row = begin; row < end; ++row) {
      const auto columns = columns_of(matrix, row);
      if (std::ranges::adjacent_find(columns, std::greater_equal()) != columns.end()) is_symmetric = false;
    }
  });
  std::atomic<std::int64_t> half = 0;
  const Scalars values = scalars_of(matrix);
  run_blocks(blocks, threads, [&](std::int64_t begin, std::int64_t end) {
    std::int64_t count = 0;
    for (auto row = begin; row < end && is_symmetric; ++row) {
      for (auto i = matrix.row_offsets[row]; i < matrix.row_offsets[row + 1]; ++i) {
        const auto across = columns_of(matrix, matrix.column_indices[i]);
        const auto mirror = std::ranges::lower_bound(across, row);
        if (mirror == across.end() || *mirror != row ||
            values[&*mirror - matrix.column_indices.data()] != mirror_value(values[i], symmetry)) {
          is_symmetric = false;
        }
        if (matrix.column_indices[i] <= row) ++count;
      }
    }
    half += count;
  });
  return is_symmetric ? std::optional(half.load()) : std::nullopt;
}

void write_matrix_market(const HostCsr& matrix, int threads, const Write& write) {
  auto half = count_symmetric_half(matrix, Symmetry::symmetric, threads);
  const char* symmetry = "symmetric";
  if (!half && matrix.is_complex) {
    half = count_symmetric_half(matrix, Symmetry::hermitian, threads);
    symmetry = "hermitian";
  }
  write(fmt::format("%%MatrixMarket matrix coordinate {} {}\n{} {} {}\n",
                    matrix.is_complex ? "complex" : "real", half ? symmetry : "general", matrix.rows,
                    matrix.columns, half.value_or(matrix.nonzeros())));
  write_text(matrix.nonzeros(), threads, write,
             [&](std::int64_t begin, std::int64_t end, HostArray<char>& text) {
               text.resize((end - begin) * (2 + doubles_per_number(matrix.is_complex)) * longest_number);
               char* next = text.data();
               const auto append = [&](auto number, char mark) {
                 next = std::to_chars(next, next + longest_number, number).ptr;
                 *next++ = mark;
               };
               std::int64_t row =
                   std::ranges::upper_bound(matrix.row_offsets, begin) - matrix.row_offsets.begin() - 1;
               for (auto i = begin; i < end; ++i) {
                 while (i >= matrix.row_offsets[row + 1]) ++row;
                 if (half && matrix.column_indices[i] > row) continue;
                 append(row + 1, ' ');
                 append(matrix.column_indices[i] + 1, ' ');
                 const Scalar value = scalars_of(matrix)[i];
                 append(value.real(), matrix.is_complex ? ' ' : '\n');
                 if (matrix.is_complex) append(value.imag(), '\n');
               }
               text.resize(next - text.data());
             });
}

template <class Items>
ZipMember array_member(const char* name, std::string_view type, const Items& items, int width = 1) {
  return {name,
          npy_header(type, fmt::format("{},", items.size() / width)),
          {reinterpret_cast<const char*>(items.data()), items.size() * sizeof(items[0])}};
}

void write_npz(const HostCsr& matrix, const Write& write) {
  const std::vector<std::int64_t> shape = {matrix.rows, matrix.columns};
  // SciPy gives both kinds of index one type, and wide offsets would have it copy the columns.
  HostArray<std::int32_t> narrow_offsets;
  if (matrix.nonzeros() <= INT32_MAX)
    narrow_offsets.assign(matrix.row_offsets.begin(), matrix.row_offsets.end());
  write_stored_zip({{"format.npy", npy_header("|S3", ""), "csr"},
                    array_member("shape.npy", "<i8", shape),
                    narrow_offsets.empty() ? array_member("indptr.npy", "<i8", matrix.row_offsets)
                                           : array_member("indptr.npy", "<i4", narrow_offsets),
                    array_member("indices.npy", "<i4", matrix.column_indices),
                    array_member("data.npy", matrix.is_complex ? "<c16" : "<f8", matrix.values,
                                 doubles_per_number(matrix.is_complex))},
                   write);
}

}  // namespace

void check_matrix_path(const std::string& path) {
  const std::string extension = format_extension(path);
  if (!extension.empty() && extension != ".mtx" && extension != ".mm" && extension != ".npz") {
    throw InputError(
        fmt::format("{}: Headrace does not write a matrix as {}; it writes .mtx and .npz", path, extension));
  }
  OutputFile::check(path);
}

}  // namespace io

void write_matrix(const std::string& path, const HostCsr& matrix, const WriteOptions& options) {
  io::check_matrix_path(path);
  io::check_arrays(path, matrix);
  const int threads = resolve_threads(options.threads);
  io::write_file(path, [&](const io::Write& write) {
    if (io::format_extension(path) == ".npz") return io::write_npz(matrix, write);
    io::write_matrix_market(matrix, threads, write);
  });
}

}  // namespace headrace
