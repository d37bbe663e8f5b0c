// The way out: pick a format by the file's name, and write each number in the fewest digits that read back
// to the same bits.
#include <algorithm>
#include <array>
#include <charconv>
#include <filesystem>
#include <functional>
#include <new>
#include <vector>

#include "base/tasks.hpp"
#include "base/threads.hpp"
#include "headrace/io.hpp"
#include "io/compressor.hpp"
#include "io/npy.hpp"
#include "io/numbers.hpp"
#include "io/output_file.hpp"

namespace headrace {
namespace io {
namespace {

using Write = std::function<void(std::string_view)>;

struct Extensions {
  std::string format;
  std::string compression;  // empty for none
};

Extensions extensions_of(const std::string& path) {
  const std::filesystem::path name = lower_case(path);
  Extensions extensions{.format = name.extension()};
  if (Compressor::knows(extensions.format)) extensions = {name.stem().extension(), name.extension()};

  // Plain text under one of these names would only fail in the next program.
  constexpr std::array foreign = {".npz", ".mat", ".h5", ".hdf5", ".xlsx", ".json", ".zip", ".tar", ".petsc"};
  if (std::ranges::find(foreign, extensions.format) != foreign.end()) {
    throw InputError(
        fmt::format("{}: Headrace does not write vectors as {}; it writes .mtx, .npy, .csv and .txt", path,
                    extensions.format));
  }
  return extensions;
}

// Numbers in lines: `at(i)` is the i-th of them.
struct Grid {
  std::span<const double> values;
  std::int64_t per_line = 1;
  char separator = ' ';

  double at(std::int64_t i) const {
    return values[i % per_line * (std::ssize(values) / per_line) + i / per_line];
  }
};

void format_block(const Grid& grid, std::int64_t begin, std::int64_t end, HostArray<char>& text) {
  constexpr std::int64_t longest_field = sizeof("-2.2250738585072014e-308");
  text.resize((end - begin) * longest_field);
  char* next = text.data();
  for (auto i = begin; i < end; ++i) {
    const char* field = next;
    next = std::to_chars(next, next + longest_field, grid.at(i)).ptr;
    // "1,5" could be taken for one number with a decimal comma.
    if (grid.separator == ',' &&
        std::string_view(field, next).find_first_of(".en") == std::string_view::npos) {
      next = std::copy_n(".0", 2, next);
    }
    *next++ = (i + 1) % grid.per_line == 0 ? '\n' : grid.separator;
  }
  text.resize(next - text.data());
}

// In rounds, so that only a few megabytes of text exist at a time.
void write_grid(const Grid& grid, int threads, const Write& write) {
  const Blocks blocks{.size = std::ssize(grid.values), .length = 1 << 14};
  std::vector<HostArray<char>> texts(4 * threads);
  for (std::int64_t first = 0; first < blocks.count(); first += std::ssize(texts)) {
    const std::int64_t count = std::min(std::ssize(texts), blocks.count() - first);
    run_tasks(count, threads, [&](std::int64_t i, int /*worker*/) {
      format_block(grid, blocks.begin(first + i), blocks.end(first + i), texts[i]);
    });
    for (std::int64_t i = 0; i < count; ++i) write({texts[i].data(), texts[i].size()});
  }
}

void write_format(std::string_view extension, const HostDense& vectors, int threads, const Write& write) {
  if (extension == ".npy") {
    write(npy_header(vectors));
    write({reinterpret_cast<const char*>(vectors.values.data()), vectors.values.size() * sizeof(double)});
  } else if (extension == ".mtx") {
    write(fmt::format("%%MatrixMarket matrix array real general\n{} {}\n", vectors.rows, vectors.columns));
    write_grid({.values = vectors.values}, threads, write);
  } else {
    const char separator = extension == ".csv" ? ',' : extension == ".tsv" ? '\t' : ' ';
    write_grid({vectors.values, vectors.columns, separator}, threads, write);
  }
}

}  // namespace
}  // namespace io

void check_output_path(const std::string& path) {
  io::extensions_of(path);
  io::OutputFile::check(path);
}

void write_vectors(const std::string& path, const HostDense& vectors, const WriteOptions& options) try {
  if (std::min(vectors.rows, vectors.columns) < 0 ||
      std::max(vectors.rows, vectors.columns) > max_dimension ||
      vectors.rows * vectors.columns != std::ssize(vectors.values)) {
    throw InputError(fmt::format("{}: {} values do not make {} rows and {} columns", path,
                                 vectors.values.size(), vectors.rows, vectors.columns));
  }
  const int threads = resolve_threads(options.threads);
  const io::Extensions extensions = io::extensions_of(path);
  io::OutputFile file(path);
  if (extensions.compression.empty()) {
    io::write_format(extensions.format, vectors, threads, [&](std::string_view bytes) { file.write(bytes); });
  } else {
    io::Compressor compressor(file, extensions.compression);
    io::write_format(extensions.format, vectors, threads,
                     [&](std::string_view bytes) { compressor.write(bytes); });
    compressor.finish();
  }
  file.commit();
} catch (const std::bad_alloc&) {
  throw OutOfMemory(fmt::format("{}: out of host memory", path));
}

}  // namespace headrace
