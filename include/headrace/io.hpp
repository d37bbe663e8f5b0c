// Matrices and vectors from and to files. docs/formats.md describes the formats and their limits.
//
// Every function throws InputError for a file that is missing or malformed (with its name, the line and the
// cause), IoError where the machine fails to read or write, and OutOfMemory.
#pragma once

#include <functional>
#include <string>

#include "headrace/csr.hpp"
#include "headrace/dense.hpp"

namespace headrace {

// Which vectors to take from a file that holds a whole system. Any other file gives what it has.
enum class VectorRole { right_hand_sides, guess, coordinates };

struct ReadOptions {
  int threads = 0;  // 0 for all; the result has the same bits at any count
  // Called on the calling thread with a fraction that never falls and ends at 1. A pipe has no known length,
  // and reports 0 until it ends. An exception from it stops the read and passes to the caller.
  std::function<void(double fraction)> progress;
  VectorRole role = VectorRole::right_hand_sides;  // for read_vectors
};

struct WriteOptions {
  int threads = 0;  // 0 for all
};

// Reads Matrix Market, Harwell-Boeing, Rutherford-Boeing, PETSc's binary format, SciPy's .npz, NumPy's .npy
// or an archive of the SuiteSparse collection, compressed or not; the content tells which. "-" is standard
// input. NaN and infinity pass through.
HostCsr read_matrix(const std::string& path, const ReadOptions& options = {});

// Reads those formats or plain numbers, a vector a column. NaN and infinity are refused.
HostDense read_vectors(const std::string& path, const ReadOptions& options = {});

// Writes .mtx, .npy, .csv, or plain text for other names and for "-", which is standard output. A further
// .gz, .xz, .bz2 or .zst compresses. No digit is lost, and the file appears whole or not at all.
void write_vectors(const std::string& path, const HostDense& vectors, const WriteOptions& options = {});

// Writes SciPy's .npz, or Matrix Market for .mtx, .mm, a name with no extension and "-". The rest is as for
// write_vectors.
void write_matrix(const std::string& path, const HostCsr& matrix, const WriteOptions& options = {});

// Throws what write_vectors would for this path, as far as that is known without writing. Changes nothing.
void check_output_path(const std::string& path);

}  // namespace headrace
