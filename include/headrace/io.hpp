// Matrices and vectors from and to files. docs/formats.md describes the formats and their limits.
//
// Every function throws InputError for a file that is missing or malformed (with its name, the line and the
// cause), IoError where the machine fails to read or write, and OutOfMemory.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "headrace/csr.hpp"
#include "headrace/dense.hpp"

namespace headrace {

// Which vectors to take from a file that holds a whole system. Any other file gives what it has.
enum class VectorRole { right_hand_sides, guess, coordinates };

// What a square matrix means whose entries off the diagonal all lie on one side.
enum class Triangle {
  as_declared,  // a triangular matrix, unless its format stores half of a symmetric one, as Abaqus's does
  mirror,       // half of a symmetric matrix; complex values are not conjugated
  keep,         // a triangular matrix
  refuse,       // where the format does not say, an InputError: the safe choice before a solve
  hermitian     // half of a Hermitian matrix, which for real values is `mirror`
};

// The words that ReadOptions::format takes.
std::vector<std::string_view> format_names();

struct ReadOptions {
  int threads = 0;  // 0 for all; the result has the same bits at any count
  // Called on the calling thread with a fraction that never falls and ends at 1. A pipe has no known length,
  // and reports 0 until it ends. An exception from it stops the read and passes to the caller.
  std::function<void(double fraction)> progress;
  VectorRole role = VectorRole::right_hand_sides;  // for read_vectors
  Triangle triangle = Triangle::as_declared;       // for read_matrix
  // How to read a file that fits two readings: words of format_names, with commas between them. Without the
  // word that it needs, such a file is an InputError that names the choices.
  std::string format;
  // For read_vectors: the length that the caller expects. It only helps to tell a heading from a row.
  std::optional<std::int64_t> rows;
  // Whether the caller heeds the result's `is_complex`. If not, a complex file is an InputError.
  bool allow_complex = false;
};

struct WriteOptions {
  int threads = 0;  // 0 for all
};

// Reads Matrix Market, Harwell-Boeing, Rutherford-Boeing, PETSc's binary format, SciPy's .npz, NumPy's .npy,
// an archive of the SuiteSparse collection, or text with triplets, a dense table or Abaqus's entries,
// compressed or not; the content tells which. "-" is standard input. NaN and infinity pass through.
HostCsr read_matrix(const std::string& path, const ReadOptions& options = {});

// Reads those formats or plain numbers, a vector a column. NaN and infinity are refused.
HostDense read_vectors(const std::string& path, const ReadOptions& options = {});

// Writes .mtx, .npy, .csv, or plain text for "-", which is standard output, and for a name that promises no
// other format. A further .gz, .xz, .bz2 or .zst compresses. No digit is lost, and the file appears whole or
// not at all. Complex vectors go to .npy, or as Matrix Market to .mtx, .mm, a name with no extension and "-".
void write_vectors(const std::string& path, const HostDense& vectors, const WriteOptions& options = {});

// Writes SciPy's .npz, or Matrix Market for .mtx, .mm, a name with no extension and "-". The rest is as for
// write_vectors.
void write_matrix(const std::string& path, const HostCsr& matrix, const WriteOptions& options = {});

// Throws what write_vectors would for this path, as far as that is known without writing. Changes nothing.
void check_output_path(const std::string& path, bool is_complex = false);

}  // namespace headrace
