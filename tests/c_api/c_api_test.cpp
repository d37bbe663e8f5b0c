// The C interface, through its shared library.
#include <cmath>
#include <limits>
#include <numeric>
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

TEST_P(CApi, RefusesUnknownNamesAndBadValues) {
  EXPECT_REFUSED(headrace_options_set_number(options, "tol", 1), "rtol, atol, max_iterations; got 'tol'");
  EXPECT_REFUSED(headrace_options_set_text(options, "method", "sor"), "method must be one of auto, cg");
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

TEST(CApiMessages, BelongToTheirThread) {
  EXPECT_REFUSED(headrace_options_create(nullptr), "null pointer");
  std::thread([] { EXPECT_STREQ(headrace_last_error(), ""); }).join();
}

TEST(CApiVersion, IsTheLibrarys) { EXPECT_EQ(headrace_version(), version()); }

}  // namespace
}  // namespace headrace::testing
