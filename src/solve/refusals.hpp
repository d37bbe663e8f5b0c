// The errors of this engine, worded in one place.
#pragma once

#include <cstddef>
#include <string_view>

#include "headrace/error.hpp"
#include "solve/plan/candidates.hpp"

namespace headrace {

void check_square(const MatrixData& matrix);
// Throws InputError where it is plain that what was asked for cannot work on the matrix.
void check_suits(const MatrixData& matrix, const Features& features, const Request& request);
void check_options(const SolverOptions& options, Count rows, bool has_matrix);
// Of its arrays and its preconditioner, against the matrix's.
void check_types(const SolverOptions& options, Count rows, bool is_complex);
void check_options(const SolveOptions& options);
void check_lengths(Count columns, Count rows, std::size_t b, std::size_t x, std::size_t guess);

std::string why_unsymmetric(const MatrixData& matrix, Mirror mirror);
std::string zero_diagonal(const DiagonalSurvey& diagonal);

// The advice for a matrix that has one triangle alone; empty for any other.
std::string one_triangle_advice(const MatrixData& matrix);

[[noreturn]] void refuse_not_finite(std::string_view vector, Count row);
[[noreturn]] void refuse_for_memory(const Plan& plan, const OutOfMemory& cause);

}  // namespace headrace
