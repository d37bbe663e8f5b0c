// The C interface, through its shared library.
#include <array>
#include <cmath>
#include <complex>
#include <limits>
#include <numeric>
#include <ranges>
#include <thread>

#include <gmock/gmock.h>
#include <sys/mman.h>

#include "headrace/gallery.hpp"
#include "headrace/headrace.h"
#include "headrace/version.hpp"
#include "runtime/buffer.hpp"
#include "support/devices.hpp"
#include "support/matrices.hpp"

namespace headrace::testing {
namespace {

using ::testing::HasSubstr;

#define EXPECT_OK(call) EXPECT_EQ(call, HEADRACE_SUCCESS) << headrace_last_error()
#define EXPECT_REFUSED(call, cause)      \
  EXPECT_EQ(call, HEADRACE_INPUT_ERROR); \
  EXPECT_THAT(headrace_last_error(), HasSubstr(cause))

template <class To, class Range>
std::vector<To> shifted(const Range& indices, int base) {
  std::vector<To> result(indices.begin(), indices.end());
  for (To& index : result) index += base;
  return result;
}

class CApi : public OnEachDevice {
 protected:
  void SetUp() override {
    OnEachDevice::SetUp();
    if (IsSkipped() || HasFailure()) return;
    EXPECT_OK(headrace_options_create(&options));
    open(GetParam());
  }

  void TearDown() override {
    // The context goes first on purpose.
    headrace_context_destroy(handle);
    headrace_matrix_destroy(matrix);
    headrace_solver_destroy(solver);
    headrace_options_destroy(options);
  }

  void open(const std::string& device) {
    headrace_context_destroy(handle);
    EXPECT_OK(headrace_options_set_text(options, "device", device.c_str()));
    EXPECT_OK(headrace_context_create(options, &handle));
  }

  headrace_matrix** new_matrix() {
    headrace_matrix_destroy(std::exchange(matrix, nullptr));
    return &matrix;
  }

  int make_solver() {
    headrace_solver_destroy(std::exchange(solver, nullptr));
    EXPECT_OK(headrace_matrix_create_64_32(handle, a.rows, a.columns, a.nonzeros(), a.row_offsets.data(),
                                           a.column_indices.data(), a.values.data(), 0, options,
                                           new_matrix()));
    b = random_vector(a.rows);
    x.assign(a.rows, 0);
    return headrace_solver_create(matrix, options, &solver);
  }

  int solve(const headrace_options* with = nullptr) {
    return headrace_solver_solve(solver, b.data(), std::ssize(b), x.data(), std::ssize(x), nullptr, 0, with);
  }

  double number(const char* name, int column = 0) {
    double value = -1;
    EXPECT_OK(headrace_solver_get_number(solver, column, name, &value));
    return value;
  }

  std::string text(const char* name, int column = 0) {
    const char* value = "";
    EXPECT_OK(headrace_solver_get_text(solver, column, name, &value));
    return value;
  }

  void expect_matrix_is(const HostCsr& expected) {
    const Vector input = random_vector(expected.columns);
    Vector output(expected.rows);
    EXPECT_OK(headrace_matrix_multiply(matrix, input.data(), expected.columns, output.data(), expected.rows));
    expect_product(expected, input, output);
  }

  int make_small(const std::vector<std::int64_t>& offsets, const std::vector<std::int64_t>& indices,
                 int base) {
    const Vector values(indices.size(), 1);
    return headrace_matrix_create_64(handle, std::ssize(offsets) - 1, 3, std::ssize(indices), offsets.data(),
                                     indices.data(), values.data(), base, nullptr, new_matrix());
  }

  headrace_options* options = nullptr;
  headrace_context* handle = nullptr;
  headrace_matrix* matrix = nullptr;
  headrace_solver* solver = nullptr;
  HostCsr a = irregular_mesh(30);
  Vector b;
  Vector x;
};
RUN_ON_EACH_DEVICE(CApi);

TEST_P(CApi, MultipliesWithEachBaseAndWidth) {
  a = random_matrix(3000, 2000, 9);
  shuffle_within_rows(a);
  for (const int base : {0, 1}) {
    const auto check = [&]<class Offset, class Column>(auto create, Offset, Column) {
      EXPECT_OK(create(handle, a.rows, a.columns, a.nonzeros(), shifted<Offset>(a.row_offsets, base).data(),
                       shifted<Column>(a.column_indices, base).data(), a.values.data(), base, nullptr,
                       new_matrix()));
      expect_matrix_is(a);
      const HostCsr doubled = scaled(a, 2);
      EXPECT_OK(headrace_matrix_update_values(matrix, doubled.values.data(), a.nonzeros()));
      expect_matrix_is(doubled);
    };
    check(headrace_matrix_create_32, std::int32_t{}, std::int32_t{});
    check(headrace_matrix_create_64, std::int64_t{}, std::int64_t{});
    check(headrace_matrix_create_64_32, std::int64_t{}, std::int32_t{});
  }
}

TEST_P(CApi, WorksOnTheCallersStream) {
  if (!context().is_gpu()) {
    headrace_context* refused = nullptr;
    EXPECT_OK(headrace_options_set_stream(options, &a));
    EXPECT_REFUSED(headrace_context_create(options, &refused), "stream was given for the device cpu");
    return;
  }
  EXPECT_OK(headrace_options_set_stream(options, context().stream()));
  open(GetParam());
  EXPECT_OK(make_solver());
  Device& device = *device_of(context());
  const auto both = buffer_of(device, b);
  EXPECT_OK(headrace_matrix_multiply(matrix, both.data(), a.rows, both.data(), a.rows));
  // This waits for that stream alone.
  expect_product(a, b, both.to_host());
}

TEST_P(CApi, SolvesFromOneBasedArraysInDeviceMemoryAndLeavesThem) {
  Device& device = *device_of(context());
  const DeviceScope scope(device);
  b = random_vector(a.rows);
  const auto offsets = buffer_of(device, shifted<std::int32_t>(a.row_offsets, 1));
  const auto indices = buffer_of(device, shifted<std::int32_t>(a.column_indices, 1));
  const auto values = buffer_of(device, a.values);
  const auto vector = buffer_of(device, b);
  device.synchronize();
  EXPECT_OK(headrace_matrix_create_32(handle, a.rows, a.columns, a.nonzeros(), offsets.data(), indices.data(),
                                      values.data(), 1, nullptr, &matrix));
  EXPECT_OK(headrace_solver_create(matrix, nullptr, &solver));
  EXPECT_OK(headrace_solver_solve(solver, vector.data(), a.rows, vector.data(), a.rows, nullptr, 0, nullptr));
  EXPECT_LE(relative_residual(a, b, vector.to_host()), 1e-8);
  EXPECT_EQ(indices.to_host(), shifted<std::int32_t>(a.column_indices, 1));

  if (!device.is_gpu()) return;
  open("cpu");
  EXPECT_REFUSED(headrace_matrix_create_32(handle, a.rows, a.columns, a.nonzeros(), offsets.data(),
                                           indices.data(), values.data(), 1, nullptr, new_matrix()),
                 "row_offsets is not in host memory");
}

TEST_P(CApi, SplitsAOneBasedMatrixOverAListOfDevices) {
  open(GetParam() + ":0,0");
  const char* device = "";
  EXPECT_OK(headrace_context_get_device(handle, &device));
  EXPECT_EQ(device, GetParam() + ":0,0");
  EXPECT_OK(headrace_matrix_create_32(
      handle, a.rows, a.columns, a.nonzeros(), shifted<std::int32_t>(a.row_offsets, 1).data(),
      shifted<std::int32_t>(a.column_indices, 1).data(), a.values.data(), 1, nullptr, &matrix));
  EXPECT_OK(headrace_context_synchronize(handle));
  expect_matrix_is(a);
}

TEST_P(CApi, FollowsTheOptionsAndReportsTheResult) {
  EXPECT_OK(headrace_options_set_text(options, "method", "minres"));
  EXPECT_OK(headrace_options_set_text(options, "precond", "jacobi"));
  EXPECT_OK(headrace_options_set_number(options, "rtol", 1e-11));
  EXPECT_OK(headrace_options_set_number(options, "max_iterations", static_cast<double>(INT64_MAX)));
  EXPECT_OK(make_solver());
  EXPECT_OK(solve());
  EXPECT_LE(relative_residual(a, b, x), 1e-11);
  EXPECT_NEAR(number("relative_residual"), relative_residual(a, b, x), 1e-13);
  EXPECT_EQ(text("status"), "converged");
  EXPECT_EQ(text("method"), "minres");
  EXPECT_EQ(text("precond"), "jacobi");
  EXPECT_GT(number("error_estimate"), 0);
  EXPECT_TRUE(std::isnan(number("condition_estimate")));
  const double* history = nullptr;
  std::int64_t length = 0;
  EXPECT_OK(headrace_solver_get_array(solver, 0, "history", &history, &length));
  ASSERT_EQ(length, number("iterations") + 1);
  EXPECT_DOUBLE_EQ(history[0], 1);

  EXPECT_OK(headrace_solver_solve(solver, b.data(), a.rows, x.data(), a.rows, x.data(), a.rows, nullptr));
  EXPECT_EQ(number("iterations"), 0);

  EXPECT_OK(headrace_options_set_number(options, "max_iterations", 2));
  EXPECT_EQ(solve(options), HEADRACE_NOT_CONVERGED);
  EXPECT_EQ(headrace_last_error(), "max_iterations: " + text("message"));
  EXPECT_EQ(number("iterations"), 2);
}

TEST_P(CApi, CopiesTheCoordinatesAndUsesThem) {
  a = gallery_matrix("beam3d", 4);
  EXPECT_OK(headrace_options_set_text(options, "precond", "amg"));
  EXPECT_OK(make_solver());
  EXPECT_OK(solve());
  const double without = number("iterations");
  EXPECT_OK(headrace_options_set_array(options, "coordinates", solid_coordinates(a, 4).data(), a.rows));
  EXPECT_OK(make_solver());
  EXPECT_OK(solve());
  EXPECT_LT(number("iterations"), without);
}

TEST_P(CApi, SolvesSeveralColumnsAndNamesTheOneThatFails) {
  EXPECT_OK(make_solver());
  b = random_vector(3 * a.rows);
  std::fill_n(b.begin(), a.rows, 0);
  x.resize(b.size());
  const auto solve_three = [&] {
    return headrace_solver_solve_many(solver, 3, b.data(), 3 * a.rows, x.data(), 3 * a.rows, nullptr, 0,
                                      options);
  };
  EXPECT_OK(solve_three());
  EXPECT_LE(relative_residual(a, std::span(b).last(a.rows), std::span(x).last(a.rows)), 1e-8);
  EXPECT_EQ(number("iterations", 0), 0);
  EXPECT_GT(number("iterations", 2), 0);
  double value = 0;
  EXPECT_REFUSED(headrace_solver_get_number(solver, 3, "iterations", &value), "the last solve had 3");

  EXPECT_OK(headrace_options_set_number(options, "max_iterations", 0));
  EXPECT_EQ(solve_three(), HEADRACE_NOT_CONVERGED);
  EXPECT_THAT(headrace_last_error(), HasSubstr("right-hand side 2 (counted from 1)"));
}

TEST_P(CApi, TakesNewValues) {
  EXPECT_OK(make_solver());
  a = plus_diagonal(a, Vector(a.rows, 3));
  EXPECT_OK(headrace_options_set_text(options, "reuse", "rebuild"));
  EXPECT_OK(headrace_solver_update_values(solver, a.values.data(), a.nonzeros(), options));
  EXPECT_REFUSED(headrace_solver_update_values(solver, a.values.data(), 5, nullptr), "wrong length");
  EXPECT_OK(solve());
  EXPECT_LE(relative_residual(a, b, x), 1e-8);
}

TEST_P(CApi, AMonitorStopsTheSolveAndItsExceptionStaysInside) {
  a = gallery_matrix("poisson2d", 60);
  EXPECT_OK(headrace_options_set_text(options, "precond", "none"));
  EXPECT_OK(make_solver());
  std::int64_t seen = 0;
  const headrace_monitor stop = [](std::int64_t iterations, double, void* place) {
    *static_cast<std::int64_t*>(place) = iterations;
    return iterations > 0 ? 1 : 0;
  };
  EXPECT_OK(headrace_options_set_monitor(options, stop, &seen));
  EXPECT_EQ(solve(options), HEADRACE_NOT_CONVERGED);
  EXPECT_EQ(text("status"), "stopped");
  EXPECT_EQ(number("iterations"), seen);

  const headrace_monitor fail = [](std::int64_t, double, void*) -> int {
    throw std::logic_error("from the monitor");
  };
  EXPECT_OK(headrace_options_set_monitor(options, fail, nullptr));
  EXPECT_EQ(solve(options), HEADRACE_OTHER_ERROR);
  EXPECT_STREQ(headrace_last_error(), "from the monitor");
  EXPECT_OK(headrace_options_set_monitor(options, nullptr, nullptr));
  EXPECT_OK(solve(options));
}

TEST_P(CApi, RefusesMalformedArraysInTheCallersOwnCounting) {
  constexpr std::int64_t lowest = std::numeric_limits<std::int64_t>::min();
  EXPECT_REFUSED(make_small({0, 2, 1, 3}, {0, 1, 2}, 0), "row_offsets[2] is below row_offsets[1]");
  EXPECT_REFUSED(make_small({1, 3, 2, 4}, {1, 2, 3}, 1), "row_offsets(3) is below row_offsets(2)");
  EXPECT_REFUSED(make_small({1, lowest, 2, 4}, {1, 2, 3}, 1), "row_offsets(2) is below row_offsets(1)");
  EXPECT_REFUSED(make_small({0, 1, 2, 3}, {0, 3, 2}, 0), "column_indices[1] is out of range");
  EXPECT_REFUSED(make_small({1, 2, 3, 4}, {1, 4, 3}, 1), "column_indices(2) is 4");
  EXPECT_REFUSED(make_small({1, 2, 3, 4}, {0, 1, 2}, 1), "column_indices(1) is 0");
  EXPECT_REFUSED(make_small({1, 2, 3, 4}, {1, 2, (1LL << 32) + 1}, 1), "column_indices(3) is 4294967297");
  EXPECT_REFUSED(make_small({0, 1, 2, 3}, {1, 2, 3}, 1), "must run from 1 to the count of values plus 1, 4");
  EXPECT_REFUSED(make_small({1, 2, 3, 4}, {1, 2, 3}, 0), "count from 0");
  EXPECT_REFUSED(make_small({2, 3, 4, 5}, {2, 3, 4}, 2), "got the base 2");
  EXPECT_EQ(matrix, nullptr);
  EXPECT_OK(make_small({1}, {}, 1));
  EXPECT_OK(make_small({1, 1, 1}, {}, 1));
}

TEST_P(CApi, RefusesBadSizesAndNullArrays) {
  const std::int32_t* offsets = a.column_indices.data();
  const double* values = a.values.data();
  const auto create = [&](std::int64_t rows, std::int64_t entries, const std::int32_t* indices) {
    return headrace_matrix_create_32(handle, rows, 1, entries, offsets, indices, values, 1, nullptr, &matrix);
  };
  EXPECT_REFUSED(create(-1, 0, offsets), "is -1 x 1");
  EXPECT_REFUSED(create(INT64_MAX, 0, offsets), "a matrix may have");
  EXPECT_REFUSED(create(1, -4, offsets), "cannot have the length -4");
  EXPECT_REFUSED(create(1, INT64_MAX, offsets), "cannot have the length");
  EXPECT_REFUSED(create(1, 1, nullptr), "column_indices is a null pointer");

  EXPECT_OK(make_solver());
  EXPECT_OK(solve());
  EXPECT_REFUSED(headrace_matrix_multiply(matrix, b.data(), a.rows, x.data(), 7), "y has the wrong length");
  EXPECT_REFUSED(headrace_solver_solve(solver, nullptr, a.rows, x.data(), a.rows, nullptr, 0, nullptr),
                 "b is a null");
  EXPECT_REFUSED(headrace_solver_solve(solver, b.data(), a.rows, x.data(), a.rows, b.data(), 2, nullptr),
                 "the guess has the wrong length");
  EXPECT_REFUSED(
      headrace_solver_solve_many(solver, -1, b.data(), a.rows, x.data(), a.rows, nullptr, 0, nullptr),
      "count of right-hand sides");
  double value = 0;
  EXPECT_REFUSED(headrace_solver_get_number(solver, 0, "iterations", &value), "no result");
}

TEST_P(CApi, RefusesMemoryThatTheHostCannotRead) {
  open("cpu");
  EXPECT_OK(make_solver());
  // This is how device memory looks from the host.
  void* hidden = mmap(nullptr, a.rows * sizeof(double), PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  ASSERT_NE(hidden, MAP_FAILED);
  EXPECT_REFUSED(headrace_matrix_multiply(matrix, static_cast<double*>(hidden), a.rows, x.data(), a.rows),
                 "x is not in host memory");
  munmap(hidden, a.rows * sizeof(double));
}

TEST_P(CApi, RefusesNullHandlesAndThoseOfAnotherKind) {
  EXPECT_OK(make_solver());
  headrace_solver* made = solver;
  EXPECT_REFUSED(headrace_solver_create(nullptr, nullptr, &made), "the matrix handle is null");
  EXPECT_EQ(made, nullptr);
  EXPECT_REFUSED(headrace_solver_create(reinterpret_cast<headrace_matrix*>(handle), nullptr, &made),
                 "another kind");
  EXPECT_REFUSED(solve(reinterpret_cast<headrace_options*>(matrix)), "the options handle is of another kind");
  EXPECT_REFUSED(headrace_solver_create(matrix, nullptr, nullptr), "null pointer");
  EXPECT_REFUSED(headrace_options_set_number(nullptr, "rtol", 1), "the options handle is null");
  EXPECT_REFUSED(headrace_context_synchronize(nullptr), "the context handle is null");
  EXPECT_REFUSED(headrace_matrix_update_values(nullptr, nullptr, 0), "the matrix handle is null");
  EXPECT_REFUSED(headrace_solver_solve(nullptr, nullptr, 0, nullptr, 0, nullptr, 0, nullptr),
                 "the solver handle is null");
}

TEST_P(CApi, FactorsAndWhatTheyTell) {
  a = from_rows({{0, 2}, {2, 1}});
  EXPECT_OK(headrace_options_set_text(options, "method", "direct"));
  EXPECT_OK(make_solver());
  EXPECT_OK(solve());
  EXPECT_THAT((std::array{number("factor_entries"), number("inertia_positive"), number("inertia_negative"),
                          number("inertia_zero")}),
              ::testing::ElementsAre(3, 1, 1, 0));
  std::array<double, 2> sign = {};
  double logarithm = 0;
  EXPECT_OK(headrace_solver_log_determinant(solver, sign.data(), &logarithm));
  EXPECT_THAT(sign, ::testing::ElementsAre(-1, 0));
  EXPECT_NEAR(logarithm, std::log(4), 1e-15);
  EXPECT_REFUSED(headrace_solver_log_determinant(solver, nullptr, &logarithm), "the sign");

  a = from_rows({{0, 2}, {4, 0}});
  EXPECT_REFUSED(headrace_options_set_number(options, "transpose", 2), "0 or 1");
  EXPECT_OK(headrace_options_set_number(options, "transpose", 1));
  EXPECT_OK(make_solver());
  EXPECT_OK(solve());
  EXPECT_LT(relative_error(x, Vector{b[1] / 2, b[0] / 4}), 1e-15);
  EXPECT_TRUE(std::isnan(number("inertia_zero")));

  EXPECT_OK(headrace_options_set_factor_monitor(
      options, [](double /*share*/, void* /*user_data*/) { return 1; }, nullptr));
  EXPECT_EQ(make_solver(), HEADRACE_STOPPED);
}

TEST_P(CApi, RefusesUnknownNamesAndBadValues) {
  EXPECT_REFUSED(headrace_options_set_number(options, "tol", 1),
                 "rtol, atol, max_iterations, transpose, shift, damp; got 'tol'");
  EXPECT_REFUSED(headrace_options_set_text(options, "method", "sor"), "method must be one of auto, cg");
  EXPECT_THAT(headrace_last_error(), HasSubstr("cocg"));
  EXPECT_REFUSED(headrace_options_set_text(options, "precond", "custom"),
                 "precond must be one of auto, none");
  EXPECT_REFUSED(headrace_options_set_text(options, nullptr, "cg"), "the name is a null pointer");
  EXPECT_REFUSED(headrace_options_set_number(options, "threads", 1.5), "whole number");
  EXPECT_REFUSED(headrace_options_set_number(options, "max_iterations", std::nan("")), "whole number");
  EXPECT_OK(headrace_options_set_number(options, "rtol", -1));
  EXPECT_OK(make_solver());
  EXPECT_REFUSED(solve(), "rtol must be");

  headrace_context* missing = nullptr;
  EXPECT_OK(headrace_options_set_text(options, "device", "cuda:63"));
  EXPECT_EQ(headrace_context_create(options, &missing), HEADRACE_DEVICE_ERROR);
}

using Complex = std::complex<double>;
using Numbers = std::vector<Complex>;
constexpr std::array value_types = {HEADRACE_FLOAT32, HEADRACE_FLOAT64, HEADRACE_COMPLEX64,
                                    HEADRACE_COMPLEX128};

// Numbers in one of the interface's types. A real one keeps their real parts.
struct TypedArray {
  TypedArray(int code, const Numbers& given) : type(code), length(std::ssize(given)) {
    for (const Complex number : given) {
      doubles.push_back(number.real());
      if (is_complex()) doubles.push_back(number.imag());
    }
    floats.assign(doubles.begin(), doubles.end());
  }

  bool is_complex() const { return type == HEADRACE_COMPLEX64 || type == HEADRACE_COMPLEX128; }
  bool is_single() const { return type == HEADRACE_FLOAT32 || type == HEADRACE_COMPLEX64; }
  void* data() { return is_single() ? static_cast<void*>(floats.data()) : doubles.data(); }

  Numbers numbers() const {
    const auto part = [&](std::int64_t i) -> double { return is_single() ? floats[i] : doubles[i]; };
    Numbers all;
    for (std::int64_t i = 0; i < length; ++i)
      all.push_back(is_complex() ? Complex(part(2 * i), part(2 * i + 1)) : part(i));
    return all;
  }

  int type;
  std::int64_t length;
  std::vector<double> doubles;
  std::vector<float> floats;
};

#define TYPED(array) (array).type, (array).data(), (array).length

// A 3 x 3 system whose products are exact in every type.
class CApiTypes : public CApi {
 protected:
  int create(TypedArray& values, int offset_type = HEADRACE_INT32, int index_type = HEADRACE_INT32,
             int base = 0) {
    const auto pick = [](int type, const auto& narrow, const auto& wide) -> const void* {
      if (type == HEADRACE_INT32) return narrow.data();
      return wide.data();
    };
    return headrace_matrix_create_typed(
        handle, 3, 3, values.length, offset_type,
        pick(offset_type, shifted<std::int32_t>(offsets, base), shifted<std::int64_t>(offsets, base)),
        index_type,
        pick(index_type, shifted<std::int32_t>(indices, base), shifted<std::int64_t>(indices, base)),
        values.type, values.data(), base, nullptr, new_matrix());
  }

  int create_solver() {
    headrace_solver_destroy(std::exchange(solver, nullptr));
    return headrace_solver_create(matrix, options, &solver);
  }

  Numbers product(const TypedArray& values, const TypedArray& columns) const {
    const Numbers all_values = values.numbers();
    const Numbers input = columns.numbers();
    Numbers output(input.size());
    for (std::size_t i = 0; i < output.size(); ++i) {
      for (int entry = offsets[i % 3]; entry < offsets[i % 3 + 1]; ++entry)
        output[i] += all_values[entry] * input[i - i % 3 + indices[entry]];
    }
    return output;
  }

  static void expect_near(const Numbers& found, const Numbers& expected, double tolerance) {
    for (std::size_t i = 0; i < found.size(); ++i)
      EXPECT_LE(std::abs(found[i] - expected[i]), tolerance) << i;
  }

  const std::array<int, 4> offsets = {0, 2, 5, 7};
  const std::array<int, 7> indices = {0, 1, 0, 1, 2, 1, 2};
  const Numbers entries = {{4, 1}, {-1, 0.5}, {-2, 1}, {5, -1}, {1, 0.25}, {0.5, 2}, {6, 3}};
  const Numbers vector = {{1, -2}, {3, 0.5}, {-2, 1}};
};
RUN_ON_EACH_DEVICE(CApiTypes);

TEST_P(CApiTypes, MakesAMatrixOfEachTypeWithEachBaseAndWidth) {
  TypedArray input(HEADRACE_COMPLEX64, vector);
  for (const int type : value_types) {
    TypedArray values(type, entries);
    for (const int form : {0, 1, 2, 3, 4, 5, 6, 7}) {
      EXPECT_OK(create(values, HEADRACE_INT32 + form % 2, HEADRACE_INT32 + form / 2 % 2, form / 4));
      TypedArray output(HEADRACE_COMPLEX128, Numbers(3));
      EXPECT_OK(headrace_matrix_multiply_typed(matrix, TYPED(input), TYPED(output)));
      EXPECT_EQ(output.numbers(), product(values, input));
    }
  }
}

TEST_P(CApiTypes, MultipliesAndSolvesInEachMixThatLosesNothing) {
  for (const int matrix_type : value_types) {
    TypedArray values(matrix_type, entries);
    EXPECT_OK(create(values));
    EXPECT_OK(create_solver());
    for (const int mix : std::views::iota(0, 16)) {
      TypedArray input(value_types[mix % 4], vector);
      TypedArray output(value_types[mix / 4], Numbers(3));
      const auto multiply = [&] {
        return headrace_matrix_multiply_typed(matrix, TYPED(input), TYPED(output));
      };
      const auto solve = [&] {
        return headrace_solver_solve_typed(solver, TYPED(input), TYPED(output), 0, nullptr, 0, nullptr);
      };
      if (!output.is_complex() && (values.is_complex() || input.is_complex())) {
        EXPECT_REFUSED(multiply(), "complex");
        EXPECT_REFUSED(solve(), "complex");
        continue;
      }
      EXPECT_OK(multiply());
      EXPECT_EQ(output.numbers(), product(values, input));
      EXPECT_OK(solve());
      expect_near(product(values, output), input.numbers(), output.is_single() ? 1e-6 : 5e-8);
    }
  }
}

TEST_P(CApiTypes, TakesNewValuesAGuessAndSeveralColumns) {
  TypedArray first(HEADRACE_COMPLEX128, Numbers{1, 0, 0, 1, 0, 0, 1});
  EXPECT_OK(create(first));
  EXPECT_OK(create_solver());
  TypedArray known(HEADRACE_COMPLEX64, {vector[0], vector[1], vector[2], 1, 2, 3});
  for (const int type : value_types) {
    TypedArray values(type, entries);
    EXPECT_OK(type % 2 == 0 ? headrace_matrix_update_values_typed(matrix, TYPED(values))
                            : headrace_solver_update_values_typed(solver, TYPED(values), nullptr));
    TypedArray rhs(HEADRACE_COMPLEX64, product(values, known));
    TypedArray found(HEADRACE_COMPLEX128, Numbers(6));
    EXPECT_OK(headrace_solver_solve_many_typed(solver, 2, TYPED(rhs), TYPED(found), 0, nullptr, 0, nullptr));
    expect_near(found.numbers(), known.numbers(), 1e-6);
    EXPECT_OK(headrace_solver_solve_many_typed(solver, 2, TYPED(rhs), TYPED(found), TYPED(known), nullptr));
    EXPECT_EQ(number("iterations", 1), 0);
  }
}

TEST_P(CApiTypes, KeepsTheTypeOfAnArrayOption) {
  a = gallery_matrix("beam3d", 4);
  const auto points = solid_coordinates(a, 4);
  EXPECT_OK(headrace_options_set_text(options, "precond", "amg"));
  std::vector<double> iterations;
  for (const int type : {HEADRACE_FLOAT64, HEADRACE_FLOAT32}) {
    TypedArray coordinates(type, Numbers(points.begin(), points.end()));
    EXPECT_OK(headrace_options_set_array_typed(options, "coordinates", TYPED(coordinates)));
    EXPECT_OK(make_solver());
    EXPECT_OK(solve());
    iterations.push_back(number("iterations"));
  }
  EXPECT_NEAR(iterations[1], iterations[0], 1);

  TypedArray modes(HEADRACE_COMPLEX64, Numbers(a.rows, {1, 1}));
  EXPECT_OK(headrace_options_set_array(options, "coordinates", nullptr, 0));
  EXPECT_OK(headrace_options_set_array_typed(options, "near_null", TYPED(modes)));
  EXPECT_REFUSED(make_solver(), "the matrix is real");
}

TEST_P(CApiTypes, TakesFieldsAsWholeDoubles) {
  a = gallery_matrix("poisson2d", 5);
  std::vector<double> fields(a.rows);
  fields.back() = 1;
  EXPECT_OK(headrace_options_set_text(options, "precond", "block"));
  EXPECT_REFUSED(make_solver(), "block needs");
  EXPECT_OK(headrace_options_set_array(options, "fields", fields.data(), a.rows));
  fields.back() = 0.5;
  EXPECT_REFUSED(headrace_options_set_array(options, "fields", fields.data(), a.rows), "whole number");
  EXPECT_OK(make_solver());
  EXPECT_OK(solve());
  EXPECT_EQ(text("precond"), "block");
  EXPECT_NE(text("reason").find("asked for"), std::string::npos);
}

TEST_P(CApiTypes, RefusesWrongTypes) {
  TypedArray real(HEADRACE_FLOAT32, entries);
  TypedArray complex(HEADRACE_COMPLEX128, entries);
  EXPECT_REFUSED(create(real, HEADRACE_FLOAT64), "type of row_offsets must be HEADRACE_INT32");
  EXPECT_OK(create(real));
  EXPECT_REFUSED(headrace_matrix_update_values_typed(matrix, TYPED(complex)), "the matrix is real");
  EXPECT_REFUSED(headrace_matrix_update_values_typed(matrix, HEADRACE_INT32, real.data(), 7),
                 "type of values");
  EXPECT_REFUSED(headrace_matrix_update_values_typed(matrix, HEADRACE_FLOAT64, &real.floats[1], 7),
                 "not aligned");
  // A complex number may start at any of its parts' places.
  EXPECT_OK(
      headrace_options_set_array_typed(options, "near_null", HEADRACE_COMPLEX128, &complex.doubles[1], 3));
}

TEST(CApiMessages, BelongToTheirThread) {
  EXPECT_REFUSED(headrace_options_create(nullptr), "null pointer");
  std::thread([] { EXPECT_STREQ(headrace_last_error(), ""); }).join();
}

TEST(CApiVersion, IsTheLibrarys) { EXPECT_EQ(headrace_version(), version()); }

TEST_P(CApi, FindsEigenvaluesAndFitsWithReports) {
  a = from_rows({{2, 1, 0}, {1, 2, 0}, {0, 0, 7}});
  EXPECT_OK(make_solver());
  Vector values(2);
  Vector vectors(6);
  headrace_report* report = nullptr;
  EXPECT_OK(headrace_eigs(matrix, nullptr, values.data(), 2, vectors.data(), 6, nullptr, &report));
  EXPECT_LT(relative_error(values, Vector{1, 3}), 1e-12);
  EXPECT_NEAR(vectors[3] * vectors[4], 0.5, 1e-12);
  double number = 0;
  EXPECT_OK(headrace_report_get_number(report, "is_count_proven", &number));
  EXPECT_EQ(number, 1);
  EXPECT_REFUSED(headrace_report_get_number(report, "damp", &number), "iterations");
  headrace_report_destroy(report);
  EXPECT_OK(headrace_options_set_number(options, "shift", 6));
  EXPECT_OK(headrace_eigs(matrix, nullptr, values.data(), 2, nullptr, 0, options, nullptr));
  EXPECT_LT(relative_error(values, Vector{3, 7}), 1e-12);
  EXPECT_REFUSED(headrace_eigs(matrix, nullptr, vectors.data(), 4, nullptr, 0, options, &report), "k is 4");
  EXPECT_EQ(report, nullptr);

  b = {0, 0, 50};
  EXPECT_OK(headrace_options_set_number(options, "damp", 1));
  EXPECT_OK(headrace_options_set_text(options, "lstsq_method", "lsmr"));
  EXPECT_OK(headrace_lstsq(matrix, b.data(), 3, x.data(), 3, options, nullptr));
  EXPECT_LT(relative_error(x, Vector{0, 0, 7}), 1e-12);
  EXPECT_OK(headrace_options_set_number(options, "max_iterations", 0));
  EXPECT_EQ(headrace_lstsq(matrix, b.data(), 3, x.data(), 3, options, &report), HEADRACE_NOT_CONVERGED);
  const char* status = nullptr;
  EXPECT_OK(headrace_report_get_text(report, "status", &status));
  EXPECT_STREQ(status, "max_iterations");
  headrace_report_destroy(report);
}

}  // namespace
}  // namespace headrace::testing
