// Fits whose answers are known by construction.
#include "headrace/lstsq.hpp"

#include <cmath>
#include <numbers>

#include "support/complex_matrices.hpp"
#include "support/devices.hpp"
#include "support/errors.hpp"

namespace headrace::testing {
namespace {

using ::testing::HasSubstr;

constexpr LstsqMethod each_method[] = {LstsqMethod::automatic, LstsqMethod::lsmr, LstsqMethod::direct};

struct Fit {
  HostCsr a;
  Vector b;
  Vector x;
  double damp = 0;
};

// Of an orthonormal basis.
double wave(int size, int number, int place) {
  return std::sqrt(2.0 / (size + 1)) * std::sin(std::numbers::pi * (number + 1) * (place + 1) / (size + 1));
}

// With singular values from 1 down to the inverse of the condition, and a residual of that norm.
Fit with_spectrum(int rows, int columns, int rank, double condition, double residual, double damp = 0) {
  std::vector<Vector> a(rows, Vector(columns));
  Fit fit = {{}, Vector(rows), Vector(columns), damp};
  const Vector shares = random_vector(rank);
  for (int k = 0; k < rank; ++k) {
    const double value = std::pow(condition, -k / (rank - 1.0));
    const int own = 7 * k % columns;
    for (int i = 0; i < rows; ++i) {
      fit.b[i] += value * shares[k] * wave(rows, k, i);
      for (int j = 0; j < columns; ++j) a[i][j] += value * wave(rows, k, i) * wave(columns, own, j);
    }
    for (int j = 0; j < columns; ++j)
      fit.x[j] += value * value / (value * value + damp * damp) * shares[k] * wave(columns, own, j);
  }
  for (int i = 0; i < rows && rank < rows; ++i) fit.b[i] += residual * wave(rows, rank, i);
  fit.a = from_rows(a);
  return fit;
}

// The differences between neighbours on a grid, with a circulation that no x can give. x has no mean.
Fit gradients_on_grid(int side) {
  Fit fit = {{}, {}, random_vector(side * side)};
  double mean = 0;
  for (const double value : fit.x) mean += value / (side * side);
  for (double& value : fit.x) value -= mean;
  std::vector<Triplet> entries;
  for (int node = 0; node < side * side; ++node) {
    for (const int step : {1, side}) {
      if (node / step % side == side - 1) continue;
      const auto row = static_cast<int>(fit.b.size());
      entries.insert(entries.end(), {{row, node, -1}, {row, node + step, 1}});
      const double around = step == 1 ? (node == 0) - (node == side) : (node == 1) - (node == 0);
      fit.b.push_back(fit.x[node + step] - fit.x[node] + around);
    }
  }
  fit.a = from_triplets(static_cast<int>(fit.b.size()), side * side, entries);
  return fit;
}

class Lstsq : public OnEachDevice {
 protected:
  Matrix matrix(const HostCsr& a) const { return {context(), a.view()}; }

  LstsqResult expect_fit(const Fit& fit, LstsqMethod method, double tolerance = 1e-6) const {
    SCOPED_TRACE(to_string(method));
    Vector x(fit.x.size(), std::nan(""));
    LstsqResult result = lstsq(matrix(fit.a), fit.b, x, {.damp = fit.damp, .method = method});
    EXPECT_EQ(result.status, Status::converged) << result.message;
    const double error = relative_error(x, fit.x);
    EXPECT_LE(error, tolerance);
    EXPECT_LE(error, 30 * result.error_estimate + 1e-2 * tolerance);
    return result;
  }
};
RUN_ON_EACH_DEVICE(Lstsq);

TEST_P(Lstsq, FitsTallSquareAndWideMatrices) {
  for (const LstsqMethod method : each_method) {
    const LstsqResult tall = expect_fit(with_spectrum(90, 30, 30, 100, 0.5), method);
    EXPECT_NEAR(tall.residual_norms.at(0), 0.5, 1e-9);
    EXPECT_LT(tall.gradient_norms.at(0), 1e-7);
    EXPECT_FALSE(tall.is_rank_deficient);
    expect_fit(with_spectrum(30, 30, 30, 100, 0), method);
    EXPECT_TRUE(expect_fit(with_spectrum(30, 90, 30, 100, 0), method).is_rank_deficient);
    expect_fit(with_spectrum(90, 30, 20, 1e6, 0.5, 0.01), method);
  }
}

TEST_P(Lstsq, AConditionOfAHundredMillionLosesOnlyItsOwnDigits) {
  for (const LstsqMethod method : each_method) {
    const LstsqResult result = expect_fit(with_spectrum(80, 12, 12, 1e8, 1e-9), method);
    EXPECT_THAT(result.condition_estimate, ::testing::AllOf(::testing::Gt(1e7), ::testing::Lt(1e9)));
  }
  expect_fit(with_spectrum(120, 50, 50, 1e8, 1e-9), LstsqMethod::automatic);
  EXPECT_THAT(expect_fit(with_spectrum(20, 50, 20, 1e8, 0), LstsqMethod::direct).method_detail,
              HasSubstr("augmented"));
}

TEST_P(Lstsq, ADeficientFitGivesTheShortestX) {
  for (const LstsqMethod method : each_method) {
    EXPECT_TRUE(expect_fit(gradients_on_grid(20), method).is_rank_deficient);
    expect_fit(with_spectrum(70, 40, 15, 1e6, 1e-5), method);
  }
}

TEST_P(Lstsq, TheShortestIsInTheUsersNormWhateverTheColumnsScales) {
  // Each column comes twice, the second time f times as large. The two share their x as 1 to f.
  const Fit plain = with_spectrum(60, 20, 20, 10, 0.1);
  const Vector exponents = random_vector(20, 5);
  Fit fit = {{}, plain.b, Vector(41)};
  std::vector<Triplet> entries = triplets_of(plain.a);
  for (const auto [row, column, value] : triplets_of(plain.a))
    entries.push_back({row, 20 + column, value * std::pow(1e3, exponents[column])});
  for (int j = 0; j < 20; ++j) {
    const double f = std::pow(1e3, exponents[j]);
    fit.x[j] = plain.x[j] / (1 + f * f);
    fit.x[20 + j] = f * fit.x[j];
  }
  fit.a = from_triplets(60, 41, entries);
  for (const LstsqMethod method : each_method) EXPECT_TRUE(expect_fit(fit, method).is_rank_deficient);
}

TEST_P(Lstsq, UnitsChangeNothing) {
  for (const double size : {1e-200, 1e200}) {
    Fit fit = with_spectrum(50, 20, 20, 10, 0.1);
    for (std::int64_t k = 0; k < fit.a.nonzeros(); ++k)
      fit.a.values[k] *= size * (fit.a.column_indices[k] == 3 ? 1e-12 : 1);
    for (double& value : fit.b) value *= size;
    fit.x[3] *= 1e12;
    for (const LstsqMethod method : each_method) expect_fit(fit, method);
  }
}

TEST_P(Lstsq, TheErrorIsThatOfXWhateverTheColumnsScales) {
  Fit fit = {random_matrix(3000, 400, 12), {}, random_vector(400)};
  const Vector exponents = random_vector(400, 2);
  for (std::int64_t k = 0; k < fit.a.nonzeros(); ++k)
    fit.a.values[k] *= std::pow(1e3, exponents[fit.a.column_indices[k]]);
  fit.b = reference_product(fit.a, fit.x);
  for (const LstsqMethod method : each_method) expect_fit(fit, method);
}

TEST_P(Lstsq, AColumnInTinyUnitsIsNotLostBesideDependentOnes) {
  const HostCsr a = from_rows({{1, 1, 1e-15}, {1, 1, -2e-15}, {2, 2, 3e-15}, {0, 0, 1e-15}});
  Vector x(3);
  for (const LstsqMethod method : each_method) {
    const LstsqResult result = lstsq(matrix(a), Vector{2, -1, 5, 1}, x, {.method = method});
    EXPECT_LT(result.residual_norms.at(0), 1e-9);
    EXPECT_THAT(result.message, HasSubstr("may not be the shortest"));
  }
}

TEST_P(Lstsq, ADenseRowTakesTheAugmentedSystem) {
  Fit fit = gradients_on_grid(20);
  std::vector<Triplet> entries = triplets_of(fit.a);
  for (int j = 0; j < 400; ++j) entries.push_back({static_cast<int>(fit.a.rows), j, 1});
  fit.a = from_triplets(static_cast<int>(fit.a.rows) + 1, 400, entries);
  fit.b.push_back(400);
  for (double& value : fit.x) value += 1;
  EXPECT_THAT(expect_fit(fit, LstsqMethod::direct).method_detail, HasSubstr("augmented"));
}

TEST_P(Lstsq, TakesManyAndComplexRightHandSides) {
  const Fit fit = with_spectrum(40, 20, 15, 10, 0.1);
  const ComplexNumber turn = std::polar(2.0, 1.0);
  const HostCsr turned =
      complex_of(fit.a, [&](int /*row*/, int /*column*/, double value) { return turn * value; });
  const auto times_each = [](const Vector& v, ComplexNumber factor) {
    Vector all;
    for (int column = 0; column < 9; ++column) {
      for (const double value : v) {
        const ComplexNumber number = value * factor * ComplexNumber(column, 1);
        all.insert(all.end(), {number.real(), number.imag()});
      }
    }
    return all;
  };
  for (const LstsqMethod method : each_method) {
    for (const bool is_complex : {false, true}) {
      Vector x(18 * fit.x.size());
      const LstsqResult result = lstsq(matrix(is_complex ? turned : fit.a), as_complex(times_each(fit.b, 1)),
                                       as_complex(x), {.method = method});
      EXPECT_LT(relative_error(x, times_each(fit.x, is_complex ? 1.0 / turn : 1)), 1e-6);
      EXPECT_NEAR(result.residual_norms.at(8), 0.1 * std::hypot(8, 1), 1e-8);
    }
  }
}

TEST_P(Lstsq, NothingToFitGivesZero) {
  for (const LstsqMethod method : each_method) {
    for (const Fit& fit : {Fit{from_rows({{1}, {1}}), {1, -1}}, Fit{from_rows({{1}, {2}}), {0, 0}},
                           Fit{from_triplets(2, 1, {}), {1, 2}}}) {
      Vector x = {7};
      EXPECT_TRUE(lstsq(matrix(fit.a), fit.b, x, {.method = method}).converged());
      EXPECT_NEAR(x[0], 0, 1e-15);
    }
  }
}

TEST_P(Lstsq, AFitWithNoClearRankIsNotCalledConverged) {
  const Fit fit = with_spectrum(40, 20, 20, 1e19, 1);
  Vector x(20);
  for (const LstsqMethod method : each_method) {
    const LstsqResult result = lstsq(matrix(fit.a), fit.b, x, {.method = method, .max_iterations = 5000});
    EXPECT_FALSE(result.converged());
    EXPECT_THAT(result.message, HasSubstr("damp"));
  }
}

TEST_P(Lstsq, ALimitOrAMonitorEndsIt) {
  const Fit fit = gradients_on_grid(30);
  Vector x(fit.x.size());
  const LstsqResult limited =
      lstsq(matrix(fit.a), fit.b, x, {.method = LstsqMethod::lsmr, .max_iterations = 5});
  EXPECT_EQ(limited.status, Status::max_iterations);
  EXPECT_EQ(limited.iterations, 5);
  EXPECT_LT(relative_error(x, fit.x), 0.9);
  for (const LstsqMethod method : each_method) {
    const auto refuse = [](const LstsqProgress& /*progress*/) { return false; };
    EXPECT_EQ(lstsq(matrix(fit.a), fit.b, x, {.method = method, .monitor = refuse}).status, Status::stopped);
  }
}

TEST_P(Lstsq, NamesWhatIsWrongWithItsInput) {
  const Matrix a = matrix(from_rows({{1, 0}, {1, 1}, {0, 1}}));
  Vector x(2);
  EXPECT_THAT([&] { lstsq(a, Vector{1.0, 2.0}, x); }, fails_with("b has the wrong length"));
  EXPECT_THAT([&] { lstsq(a, Vector(6), x); }, fails_with("x has the wrong length"));
  EXPECT_THAT([&] { lstsq(a, Vector{1.0, std::nan(""), 2.0}, x); }, fails_with("not finite"));
  EXPECT_THAT([&] { lstsq(a, Vector(3), x, {.damp = -1}); }, fails_with("damp"));
  EXPECT_THAT([&] { lstsq(a, as_complex(Vector(6)), x); }, fails_with("complex"));
}

}  // namespace
}  // namespace headrace::testing
