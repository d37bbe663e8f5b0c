// A benchmark system, and the checks of every timed result. They share no code with the kernels.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "headrace/csr.hpp"

namespace headrace::bench {

struct Problem {
  std::string name;
  HostCsr matrix;
  // As the peers take them.
  std::vector<int> narrow_offsets;
  std::vector<double> b;

  // Three where the first rows are alike and long, as elasticity's are.
  int unknowns_per_node() const {
    return narrow_offsets.size() > 3 && narrow_offsets[1] >= 24 && narrow_offsets[3] == 3 * narrow_offsets[1]
               ? 3
               : 1;
  }
  // With 32-bit offsets.
  double csr_bytes() const { return 12.0 * matrix.nonzeros() + 4.0 * (matrix.rows + 1); }
};

// Uniform in [0, 1).
std::vector<double> random_vector(std::int64_t size, int seed);
std::vector<double> product_with(const HostCsr& a, std::span<const double> x);

// b is NAME.b.npy where that lies beside the matrix, random for gallery:NAME:SIDE, and otherwise A times a
// vector of ones. A complex matrix has a random one, of real and imaginary parts in turn.
Problem load_problem(const std::string& path, bool allow_complex = false);

// Throws unless y = A b to within rounding.
void check_product(const Problem& problem, std::span<const double> y, const std::string& who);

// Throws unless |b - A x| / |b| is at most `limit`. Without `b`, it is the problem's.
void check_solution(const Problem& problem, std::span<const double> x, double limit, const std::string& who,
                    std::span<const double> b = {});

// Throws unless the two vectors agree to a few digits.
void check_agreement(std::span<const double> a, std::span<const double> b, const std::string& who);

}  // namespace headrace::bench
