#include "problem.hpp"

#include <cmath>
#include <filesystem>
#include <limits>
#include <random>
#include <stdexcept>

#include <fmt/format.h>

#include "headrace/gallery.hpp"
#include "headrace/io.hpp"

namespace headrace::bench {
namespace {

struct RowSum {
  double value = 0;
  double magnitude = 0;
};

// A complex matrix's row has two of these: its real part, and then its imaginary part.
RowSum multiply_row(const HostCsr& a, std::int64_t row, std::span<const double> x) {
  RowSum sum;
  const auto add = [&](double term) {
    sum.value += term;
    sum.magnitude += std::fabs(term);
  };
  const std::int64_t own = a.is_complex ? row / 2 : row;
  const std::int64_t part = row % 2;
  for (auto k = a.row_offsets[own]; k < a.row_offsets[own + 1]; ++k) {
    const std::int64_t column = a.column_indices[k];
    if (a.is_complex) {
      add(a.values[2 * k] * x[2 * column + part]);
      add((part == 0 ? -1 : 1) * a.values[2 * k + 1] * x[2 * column + 1 - part]);
    } else {
      add(a.values[k] * x[column]);
    }
  }
  return sum;
}

}  // namespace

std::vector<double> random_vector(std::int64_t size, int seed) {
  std::mt19937_64 random(seed);
  std::vector<double> vector(size);
  for (double& value : vector) value = static_cast<double>(random() >> 11) * 0x1p-53;
  return vector;
}

std::vector<double> product_with(const HostCsr& a, std::span<const double> x) {
  std::vector<double> y(a.rows * (a.is_complex ? 2 : 1));
#pragma omp parallel for
  for (std::int64_t row = 0; row < std::ssize(y); ++row) y[row] = multiply_row(a, row, x).value;
  return y;
}

Problem load_problem(const std::string& path, bool allow_complex) {
  const std::string file = std::filesystem::path(path).filename();
  const auto spec = parse_gallery_spec(path);
  Problem problem = {.name = file.substr(0, file.find('.')),
                     .matrix = spec ? gallery_matrix(spec->name, spec->side)
                                    : read_matrix(path, {.allow_complex = allow_complex})};
  const HostCsr& a = problem.matrix;
  if (a.nonzeros() > std::numeric_limits<int>::max())
    throw std::runtime_error(path + " is too large for the peers");
  problem.narrow_offsets.assign(a.row_offsets.begin(), a.row_offsets.end());

  const auto b_path = std::filesystem::path(path).replace_filename(problem.name + ".b.npy");
  if (a.is_complex) {
    problem.b = random_vector(2 * a.rows, 0);
  } else if (std::filesystem::exists(b_path)) {
    const HostDense b = read_vectors(b_path);
    problem.b.assign(b.values.begin(), b.values.end());
  } else {
    problem.b = spec ? random_vector(a.rows, 0) : product_with(a, std::vector(a.columns, 1.0));
  }
  return problem;
}

void check_product(const Problem& problem, std::span<const double> y, const std::string& who) {
  std::int64_t wrong = 0;
#pragma omp parallel for reduction(+ : wrong)
  for (std::int64_t row = 0; row < std::ssize(y); ++row) {
    const RowSum expected = multiply_row(problem.matrix, row, problem.b);
    wrong += std::fabs(y[row] - expected.value) <= 1e-13 * expected.magnitude ? 0 : 1;
  }
  if (wrong > 0)
    throw std::runtime_error(fmt::format("{} on {}: {} rows are wrong", who, problem.name, wrong));
}

void check_solution(const Problem& problem, std::span<const double> x, double limit, const std::string& who,
                    std::span<const double> b) {
  if (b.empty()) b = problem.b;
  double r_squared = 0;
  double b_squared = 0;
#pragma omp parallel for reduction(+ : r_squared, b_squared)
  for (std::int64_t row = 0; row < problem.matrix.rows; ++row) {
    r_squared += std::pow(b[row] - multiply_row(problem.matrix, row, x).value, 2);
    b_squared += std::pow(b[row], 2);
  }
  const double residual = std::sqrt(r_squared / b_squared);
  if (!(residual <= limit)) {
    throw std::runtime_error(fmt::format("{} on {}: the residual is {:.2e}", who, problem.name, residual));
  }
}

void check_agreement(std::span<const double> a, std::span<const double> b, const std::string& who) {
  double difference = 0;
  double size = 0;
  for (std::size_t i = 0; i < a.size(); ++i) {
    difference += std::pow(a[i] - b[i], 2);
    size += std::pow(a[i], 2);
  }
  if (!(difference <= 1e-8 * size)) throw std::runtime_error(who + ": the results differ");
}

}  // namespace headrace::bench
