// What the tests of files share: a scratch folder, and ways to fill it and to look at what was read.
#pragma once

#include <filesystem>
#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include <gmock/gmock.h>

#include "headrace/io.hpp"
#include "support/errors.hpp"
#include "support/scratch_folder.hpp"

namespace headrace::testing {

using Rows = std::vector<std::vector<double>>;

// A complex value takes two places in its row. Also checks that the matrix is normalised.
Rows rows_of(const HostCsr& matrix);
Rows rows_of(const HostDense& vectors);

bool same_bits(const HostCsr& a, const HostCsr& b);

std::string contents_of(const std::string& path);

// `method` is libarchive's name for it, such as "gzip".
std::string compress(std::string_view bytes, const char* method);

// `options` are those of libarchive's zip writer, which puts each member's size after its data.
std::string zip(const std::map<std::string, std::string>& members, const char* options);

// Names and contents, in this order.
using NamedFiles = std::vector<std::pair<std::string, std::string>>;
std::string tar(const NamedFiles& members);

// PETSc's big-endian numbers: integers of `width` bytes, and then doubles.
std::string petsc(int width, const std::vector<std::int64_t>& integers, const std::vector<double>& values);
inline constexpr std::int64_t petsc_vector = 1211214, petsc_matrix = 1211216;

class FileTest : public ::testing::Test {
 protected:
  std::string path(std::string_view name) const { return folder_.path() / name; }

  // Makes the file "input", and returns its path.
  std::string file(std::string_view bytes) const;

  // Calls `read` with the path of a pipe that another thread fills with `bytes`.
  static void through_pipe(std::string_view bytes, const std::function<void(const std::string&)>& read);

  Rows matrix(std::string_view bytes) const { return rows_of(read_matrix(file(bytes))); }
  Rows vectors(std::string_view bytes, VectorRole role = {}) const {
    return rows_of(read_vectors(file(bytes), {.role = role}));
  }

  Rows matrix(std::string_view bytes, const ReadOptions& options) const {
    return rows_of(read_matrix(file(bytes), options));
  }
  Rows vectors_with(std::string_view bytes, const ReadOptions& options) const {
    return rows_of(read_vectors(file(bytes), options));
  }

  // The message of the InputError that reading gives, from the file's name on.
  std::string matrix_error(std::string_view bytes, int threads = 0) const;
  std::string vectors_error(std::string_view bytes, VectorRole role = {}) const;

 private:
  std::string error_of(const std::function<void()>& read) const;

  ScratchFolder folder_;
};

// Points one of the process's own descriptors at a file for a while.
class Redirect {
 public:
  Redirect(int descriptor, const std::string& path, int flags);
  Redirect(const Redirect&) = delete;
  Redirect& operator=(const Redirect&) = delete;
  ~Redirect();

 private:
  int descriptor_;
  int saved_;
};

}  // namespace headrace::testing
