// Vectors, in the format that the file's name picks.
#include <algorithm>
#include <charconv>

#include "base/threads.hpp"
#include "headrace/io.hpp"
#include "io/npy.hpp"
#include "io/output.hpp"
#include "io/output_file.hpp"

namespace headrace {
namespace io {
namespace {

// The format, as the extension that stands for it.
std::string vector_extension(const std::string& path, bool is_complex) {
  std::string extension = format_extension(path);
  if (!is_complex) {
    refuse_other_format(path, {".mtx", ".mm", ".npy", ".csv", ".tsv"}, "vectors",
                        ".mtx, .npy, .csv and .txt");
    return extension;
  }
  // In a plain table, the two parts would pass for two vectors.
  if (extension.empty() || extension == ".mtx" || extension == ".mm") return ".mtx";
  if (extension == ".npy") return extension;
  throw InputError(fmt::format(
      "{}: Headrace does not write complex vectors as {}; it writes them as .npy and .mtx", path, extension));
}

// Numbers in lines: `at(i)` is the i-th of them.
struct Grid {
  std::span<const double> values;
  std::int64_t per_line = 1;
  char separator = ' ';
  // Whether `values` has them line after line, and not column after column.
  bool is_by_lines = false;

  double at(std::int64_t i) const {
    if (is_by_lines) return values[i];
    return values[i % per_line * (std::ssize(values) / per_line) + i / per_line];
  }
};

void format_block(const Grid& grid, std::int64_t begin, std::int64_t end, HostArray<char>& text) {
  text.resize((end - begin) * longest_number);
  char* next = text.data();
  for (auto i = begin; i < end; ++i) {
    const char* field = next;
    next = std::to_chars(next, next + longest_number, grid.at(i)).ptr;
    // "1,5" could be taken for one number with a decimal comma.
    if (grid.separator == ',' &&
        std::string_view(field, next).find_first_of(".en") == std::string_view::npos) {
      next = std::copy_n(".0", 2, next);
    }
    *next++ = (i + 1) % grid.per_line == 0 ? '\n' : grid.separator;
  }
  text.resize(next - text.data());
}

void write_grid(const Grid& grid, int threads, const Write& write) {
  write_text(std::ssize(grid.values), threads, write,
             [&](std::int64_t begin, std::int64_t end, HostArray<char>& text) {
               format_block(grid, begin, end, text);
             });
}

void write_format(std::string_view extension, const HostDense& vectors, int threads, const Write& write) {
  if (extension == ".npy") {
    const char* type = vectors.is_complex ? "<c16" : "<f8";
    write(vectors.columns == 1
              ? npy_header(type, fmt::format("{},", vectors.rows))
              : npy_header(type, fmt::format("{}, {}", vectors.rows, vectors.columns), true));
    write({reinterpret_cast<const char*>(vectors.values.data()), vectors.values.size() * sizeof(double)});
  } else if (extension == ".mtx" || extension == ".mm") {
    write(fmt::format("%%MatrixMarket matrix array {} general\n{} {}\n",
                      vectors.is_complex ? "complex" : "real", vectors.rows, vectors.columns));
    write_grid(
        {.values = vectors.values, .per_line = doubles_per_number(vectors.is_complex), .is_by_lines = true},
        threads, write);
  } else {
    write_grid({vectors.values, vectors.columns, separator_for(extension)}, threads, write);
  }
}

}  // namespace
}  // namespace io

void check_output_path(const std::string& path, bool is_complex) {
  io::vector_extension(path, is_complex);
  io::OutputFile::check(path);
}

void write_vectors(const std::string& path, const HostDense& vectors, const WriteOptions& options) {
  if (std::min(vectors.rows, vectors.columns) < 0 ||
      std::max(vectors.rows, vectors.columns) > max_dimension ||
      vectors.length() * vectors.columns != std::ssize(vectors.values)) {
    throw InputError(fmt::format("{}: {} values do not make {} rows and {} columns{}", path,
                                 vectors.values.size(), vectors.rows, vectors.columns,
                                 vectors.is_complex ? ", with two for each complex number" : ""));
  }
  const int threads = resolve_threads(options.threads);
  const std::string extension = io::vector_extension(path, vectors.is_complex);
  io::write_file(path, [&](const io::Write& write) { io::write_format(extension, vectors, threads, write); });
}

}  // namespace headrace
