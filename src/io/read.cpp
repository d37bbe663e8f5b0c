// The way in: tell a file's format from its first bytes, hand it to that reader, and turn what comes back,
// or what goes wrong, into what the caller asked for.
#include <cmath>
#include <filesystem>
#include <new>
#include <utility>

#include "base/tasks.hpp"
#include "headrace/error.hpp"
#include "headrace/io.hpp"
#include "io/collection_archive.hpp"
#include "io/harwell_boeing.hpp"
#include "io/harwell_boeing_header.hpp"
#include "io/matrix_market.hpp"
#include "io/matrix_market_header.hpp"
#include "io/npy.hpp"
#include "io/npz.hpp"
#include "io/petsc.hpp"
#include "io/scalar.hpp"
#include "io/shared_read.hpp"
#include "io/stored_zip.hpp"
#include "io/table.hpp"
#include "io/triangle.hpp"

namespace headrace {
namespace io {
namespace {

[[noreturn]] void refuse_unknown(std::string_view start, bool is_text) {
  if (start.starts_with("MATLAB ")) {
    refuse("this is a MATLAB file; save it as Matrix Market, or download the collection's .tar.gz instead");
  }
  refuse(
      "not a format that Headrace reads; it reads Matrix Market ({}), plain numbers, Harwell-Boeing, "
      "Rutherford-Boeing, "
      "PETSc's binary format, SciPy's .npz, NumPy's .npy and the SuiteSparse collection's .tar.gz",
      is_text ? "which starts with a %%MatrixMarket banner"
              : "as text, but this file is binary or unmarked UTF-16: it has NUL bytes");
}

Content read_content(Input& input, Wanted wanted) {
  const std::string_view start = input.content().peek(4096);
  if (start.empty()) refuse("the file is empty");
  if (start.starts_with(npy_magic)) return read_npy(input);
  if (start.starts_with(zip_magic)) return read_npz(input);
  if (is_petsc(start)) return read_petsc(input, wanted);
  if (is_tar(start) && !input.is_in_member()) {
    return read_collection_archive(input, wanted, [&] { return read_content(input, wanted); });
  }

  const bool is_text = start.find('\0') == std::string_view::npos;
  const bool wants_vectors = wanted != Wanted::matrix;
  if (is_text && has_matrix_market_banner(start)) {
    return read_matrix_market(input, wants_vectors ? NonFinite::refuse : NonFinite::pass);
  }
  if (is_text && has_boeing_header(start)) return read_harwell_boeing(input, wanted);
  if (is_text && wants_vectors) return read_table_vectors(input);
  // Without its banner, Matrix Market would lose its symmetry.
  if (!is_text || start.starts_with("%%") || start.starts_with("MATLAB ")) refuse_unknown(start, is_text);
  try {
    return read_table_matrix(input);
  } catch (const NoNumbers&) {
    refuse_unknown("", true);
  }
}

HostCsr as_matrix(Content content, const Input& input) {
  if (const auto* dense = std::get_if<HostDense>(&content)) content = to_csr(*dense, input.threads());
  return settle_triangle(std::get<HostCsr>(std::move(content)), input);
}

HostDense as_vectors(Content content, const Input& input) {
  const int threads = input.threads();
  if (const auto* sparse = std::get_if<HostCsr>(&content)) content = to_dense(*sparse, threads);
  HostDense vectors = std::get<HostDense>(std::move(content));
  run_blocks({std::ssize(vectors.values)}, threads, [&](std::int64_t begin, std::int64_t end) {
    for (auto i = begin; i < end; ++i) {
      if (std::isfinite(vectors.values[i])) continue;
      const std::int64_t place = i / doubles_per_number(vectors.is_complex);
      refuse("row {}, column {} (counting from 1) {} {}, and a vector must be finite",
             place % vectors.rows + 1, place / vectors.rows + 1,
             vectors.is_complex ? "has a part that is" : "is", vectors.values[i]);
    }
  });
  return vectors;
}

template <class Convert>
auto read_file(const std::string& path, const ReadOptions& options, Wanted wanted, const Convert& convert,
               const Readers& readers = {}, int block = 0) {
  try {
    Input input(path, options, readers, block);
    Content content;
    try {
      content = read_content(input, wanted);
    } catch (const FormatError&) {
      input.check_rest();
      throw;
    }
    auto result = convert(std::move(content), input);
    if (options.progress) options.progress(1);
    return result;
  } catch (const FormatError& error) {
    throw InputError(error.in_file(input_name(path)));
  } catch (const OutOfMemory& error) {
    throw OutOfMemory(fmt::format("{}: {}", input_name(path), error.what()));
  } catch (const std::bad_alloc&) {
    throw OutOfMemory(fmt::format("{}: out of host memory", input_name(path)));
  }
}

}  // namespace
}  // namespace io

HostCsr read_matrix(const std::string& path, const ReadOptions& options) {
  return io::read_file(path, options, io::Wanted::matrix, io::as_matrix);
}

HostCsr read_matrix_part(const std::string& path, const Readers& readers, int block,
                         const ReadOptions& options) {
  // Asked before opening, which would wait for a FIFO's writer. A missing file gets its usual error there.
  if (std::error_code ignored; path == "-" || std::filesystem::is_other(path, ignored)) {
    throw InputError(
        fmt::format("{}: each rank opens the matrix itself, so it cannot come from a pipe or a device; give "
                    "a regular file",
                    io::input_name(path)));
  }
  return io::read_file(path, options, io::Wanted::matrix, io::as_matrix, readers, block);
}

HostDense read_vectors(const std::string& path, const ReadOptions& options) {
  return io::read_file(path, options, io::wanted_for(options.role), io::as_vectors);
}

}  // namespace headrace
