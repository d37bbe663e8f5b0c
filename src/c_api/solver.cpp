#include <fmt/format.h>
#include <fmt/ranges.h>

#include "c_api/handles.hpp"
#include "c_api/ranks.hpp"

namespace headrace::c_api {
namespace {

std::string as_lines(const std::vector<std::string>& items) {
  return fmt::format("{}", fmt::join(items, "\n"));
}

// Of the first right-hand side that did not converge; empty where all did.
std::string first_failure(const std::vector<Result>& results) {
  for (std::size_t column = 0; column < results.size(); ++column) {
    const Result& result = results[column];
    if (result.converged()) continue;
    const std::string cause = fmt::format("{}: {}", to_string(result.status), result.message);
    return results.size() == 1 ? cause
                               : fmt::format("right-hand side {} (counted from 1): {}", column + 1, cause);
  }
  return "";
}

}  // namespace
}  // namespace headrace::c_api

using namespace headrace::c_api;

int headrace_solver_create(const headrace_matrix* matrix, const headrace_options* options,
                           headrace_solver** solver) {
  return create(solver, [&] {
    const headrace::Matrix& a = open(matrix).matrix;
    const headrace_options& given = or_defaults(options);
    headrace::SolverOptions own = given.solver;
    own.coordinates = given.coordinates.view();
    own.near_null = given.near_null.view();
    return headrace_solver{.context = a.context(),
                           .solver = headrace::Solver(a, own),
                           .solve = given.solve,
                           .reuse = given.reuse};
  });
}

void headrace_solver_destroy(headrace_solver* solver) { destroy(solver); }

int headrace_solver_update_values_typed(headrace_solver* solver, int type, const void* values, int64_t length,
                                        const headrace_options* options) {
  return guarded([&] {
    headrace_solver& own = open(solver);
    own.solver.update_values(new_values(own.context, type, values, length),
                             options == nullptr ? own.reuse : open(options).reuse);
  });
}

int headrace_solver_log_determinant(headrace_solver* solver, double sign[2], double* log_magnitude) {
  return guarded([&] {
    headrace_solver& own = open(solver);
    check_on_all_ranks(own.context, [&] {
      required(sign, "the place for the sign");
      required(log_magnitude, "the place for the logarithm");
    });
    const headrace::LogDeterminant determinant = own.solver.log_determinant();
    sign[0] = determinant.sign.real();
    sign[1] = determinant.sign.imag();
    *log_magnitude = determinant.log_magnitude;
  });
}

int headrace_solver_solve_typed(headrace_solver* solver, int b_type, const void* b, int64_t b_length,
                                int x_type, void* x, int64_t x_length, int guess_type, const void* guess,
                                int64_t guess_length, const headrace_options* options) {
  return headrace_solver_solve_many_typed(solver, 1, b_type, b, b_length, x_type, x, x_length, guess_type,
                                          guess, guess_length, options);
}

int headrace_solver_solve_many_typed(headrace_solver* solver, int64_t columns, int b_type, const void* b,
                                     int64_t b_length, int x_type, void* x, int64_t x_length, int guess_type,
                                     const void* guess, int64_t guess_length,
                                     const headrace_options* options) {
  std::string failure;
  const int code = guarded([&] {
    headrace_solver& own = open(solver);
    own.results.clear();
    const Memory memory = memory_of(own.context);
    headrace::SolveOptions solve = options == nullptr ? own.solve : open(options).solve;
    headrace::ValueView loads;
    headrace::MutableValueView solutions;
    check_on_all_ranks(own.context, [&] {
      if (guess_length != 0) solve.guess = input_array(guess_type, guess, guess_length, memory, "the guess");
      loads = input_array(b_type, b, b_length, memory, "b");
      solutions = output_array(x_type, x, x_length, memory, "x");
    });
    std::vector<headrace::Result> results = own.solver.solve_many(columns, loads, solutions, solve);
    failure = first_failure(results);
    for (headrace::Result& result : results) {
      result.notes.insert(result.notes.begin(), own.context.notes().begin(), own.context.notes().end());
      KeptResult kept = {.warnings = as_lines(result.warnings), .notes = as_lines(result.notes)};
      kept.result = std::move(result);
      own.results.push_back(std::move(kept));
    }
  });
  return code != HEADRACE_SUCCESS || failure.empty() ? code : fail(HEADRACE_NOT_CONVERGED, failure);
}
