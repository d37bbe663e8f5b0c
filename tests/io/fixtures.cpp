#include "io/fixtures.hpp"

#include <array>
#include <bit>
#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <sstream>
#include <thread>

#include <archive.h>
#include <archive_entry.h>
#include <fcntl.h>
#include <unistd.h>

namespace headrace::testing {
namespace {

// Closes and frees `writer`.
std::string write_archive(archive* writer, const NamedFiles& members) {
  std::string bytes;
  const auto append = [](archive* /*writer*/, void* sink, const void* block, std::size_t size) -> la_ssize_t {
    static_cast<std::string*>(sink)->append(static_cast<const char*>(block), size);
    return static_cast<la_ssize_t>(size);
  };
  archive_write_set_bytes_per_block(writer, 0);
  EXPECT_EQ(archive_write_open(writer, &bytes, nullptr, append, nullptr), ARCHIVE_OK);
  for (const auto& [name, content] : members) {
    archive_entry* entry = archive_entry_new();
    archive_entry_set_pathname(entry, name.c_str());
    archive_entry_set_filetype(entry, AE_IFREG);
    archive_entry_set_size(entry, std::ssize(content));
    EXPECT_EQ(archive_write_header(writer, entry), ARCHIVE_OK);
    archive_write_data(writer, content.data(), content.size());
    archive_entry_free(entry);
  }
  archive_write_free(writer);
  return bytes;
}

}  // namespace

Rows rows_of(const HostCsr& matrix) {
  const int width = matrix.is_complex ? 2 : 1;
  Rows rows(matrix.rows, std::vector<double>(width * matrix.columns));
  EXPECT_EQ(std::ssize(matrix.row_offsets), matrix.rows + 1);
  EXPECT_EQ(matrix.row_offsets.back(), matrix.nonzeros());
  EXPECT_EQ(std::ssize(matrix.column_indices), matrix.nonzeros());
  for (std::int64_t row = 0; row < matrix.rows; ++row) {
    for (auto i = matrix.row_offsets[row]; i < matrix.row_offsets[row + 1]; ++i) {
      EXPECT_TRUE(matrix.values[width * i] != 0 || matrix.values[width * i + width - 1] != 0);
      EXPECT_TRUE(i == matrix.row_offsets[row] || matrix.column_indices[i - 1] < matrix.column_indices[i]);
      for (int part = 0; part < width; ++part)
        rows[row].at(width * matrix.column_indices[i] + part) = matrix.values[width * i + part];
    }
  }
  return rows;
}

Rows rows_of(const HostDense& vectors) {
  Rows rows(vectors.rows);
  EXPECT_EQ(std::ssize(vectors.values), vectors.length() * vectors.columns);
  for (std::int64_t i = 0; i < std::ssize(vectors.values); ++i)
    rows[i / (vectors.is_complex ? 2 : 1) % vectors.rows].push_back(vectors.values[i]);
  return rows;
}

bool same_bits(const HostCsr& a, const HostCsr& b) {
  return a.rows == b.rows && a.columns == b.columns && a.row_offsets == b.row_offsets &&
         a.column_indices == b.column_indices && a.values == b.values && a.is_complex == b.is_complex;
}

std::string contents_of(const std::string& path) {
  std::ostringstream bytes;
  bytes << std::ifstream(path).rdbuf();
  return bytes.str();
}

std::string compress(std::string_view bytes, const char* method) {
  archive* writer = archive_write_new();
  EXPECT_EQ(archive_write_add_filter_by_name(writer, method), ARCHIVE_OK);
  archive_write_set_filter_option(writer, nullptr, "compression-level", "1");
  archive_write_set_format_raw(writer);
  return write_archive(writer, {{"data", std::string(bytes)}});
}

std::string zip(const std::map<std::string, std::string>& members, const char* options) {
  archive* writer = archive_write_new();
  archive_write_set_format_zip(writer);
  EXPECT_EQ(archive_write_set_options(writer, options), ARCHIVE_OK);
  return write_archive(writer, {members.begin(), members.end()});
}

std::string tar(const NamedFiles& members) {
  archive* writer = archive_write_new();
  archive_write_set_format_gnutar(writer);
  return write_archive(writer, members);
}

std::string petsc(int width, const std::vector<std::int64_t>& integers, const std::vector<double>& values) {
  std::string bytes;
  const auto append = [&](std::int64_t bits, int length) {
    for (int byte = length - 1; byte >= 0; --byte) bytes += static_cast<char>(bits >> 8 * byte);
  };
  for (const std::int64_t integer : integers) append(integer, width);
  for (const double value : values) append(std::bit_cast<std::int64_t>(value), 8);
  return bytes;
}

std::string FileTest::file(std::string_view bytes) const {
  std::filesystem::remove(path("input"));  // ext4 would flush a file that is truncated and written again
  std::ofstream(path("input")) << bytes;
  return path("input");
}

void FileTest::through_pipe(std::string_view bytes, const std::function<void(const std::string&)>& read) {
  std::array<int, 2> ends{};
  ASSERT_EQ(pipe(ends.data()), 0);
  const std::jthread writer([&] {
    EXPECT_EQ(write(ends[1], bytes.data(), bytes.size()), std::ssize(bytes));
    close(ends[1]);
  });
  const std::string name = "/dev/fd/" + std::to_string(ends[0]);
  EXPECT_NO_THROW(read(name));
  // The writer cannot end before all is read.
  for (std::array<char, 4096> rest{}; ::read(ends[0], rest.data(), rest.size()) > 0;) continue;
  close(ends[0]);
}

std::string FileTest::matrix_error(std::string_view bytes, int threads) const {
  return error_of([&] { read_matrix(file(bytes), {.threads = threads}); });
}

std::string FileTest::vectors_error(std::string_view bytes, VectorRole role) const {
  return error_of([&] { read_vectors(file(bytes), {.role = role}); });
}

std::string FileTest::error_of(const std::function<void()>& read) const {
  try {
    read();
  } catch (const InputError& error) {
    return std::string(error.what()).substr(path("").size());
  }
  return "no error";
}

Redirect::Redirect(int descriptor, const std::string& path, int flags)
    : descriptor_(descriptor), saved_(dup(descriptor)) {
  std::fflush(stdout);
  const int opened = open(path.c_str(), flags, 0600);
  dup2(opened, descriptor);
  close(opened);
}

Redirect::~Redirect() {
  dup2(saved_, descriptor_);
  close(saved_);
}

}  // namespace headrace::testing
