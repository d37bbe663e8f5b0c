#include "solve/refusals.hpp"

#include <cmath>

#include <fmt/format.h>

#include "solve/amg/prolongator.hpp"
#include "solve/krylov/methods.hpp"
#include "solve/precond/catalog.hpp"
#include "sparse/refusals.hpp"

namespace headrace {
namespace {

std::string why_indefinite(const DiagonalSurvey& diagonal) {
  if (diagonal.zero) return "the matrix is indefinite: " + zero_diagonal(diagonal);
  return fmt::format(
      "the matrix is indefinite: its diagonal is negative in row {} and positive in row {} (counted from 1)",
      diagonal.negative.position + 1, diagonal.positive.position + 1);
}

void check_preconditioner(const SolverOptions& options, Count rows, bool has_matrix) {
  const Preconditioner asked = options.precond;
  const bool is_open = asked == Preconditioner::automatic;
  if (options.custom_precond) {
    if (!is_open && asked != Preconditioner::custom)
      throw InputError(
          fmt::format("both custom_precond and the preconditioner {} were given", to_string(asked)));
    if (options.custom_precond->rows() != rows)
      throw InputError(fmt::format("the preconditioner has {} rows, but the matrix has {}",
                                   options.custom_precond->rows(), rows));
  } else if (asked == Preconditioner::custom) {
    throw InputError("the preconditioner custom needs custom_precond");
  }
  const std::optional<Plan> plan = request_of(options).precond;
  if (!plan) return;
  const Traits traits = traits_of(*plan);
  if (options.method == Method::direct && !traits.is_exact)
    throw InputError(fmt::format(
        "the method direct needs exact factors, which {} is not; use the preconditioner auto", plan->name));
  if (!has_matrix && options.method == Method::direct)
    throw InputError("the method direct needs a Matrix, since an Operator's entries are unknown");
  if (!has_matrix && traits.needs_entries) {
    throw InputError(fmt::format(
        "the preconditioner {} needs a Matrix, since an Operator's entries are unknown", plan->name));
  }
  if (options.method == Method::minres && traits.definiteness == Definiteness::never) {
    throw InputError(
        fmt::format("the method minres needs a definite preconditioner, which {} is not; use the method auto",
                    plan->name));
  }
}

void check_coordinates(const SolverOptions& options, Count rows) {
  const int block = options.block_size;
  if (options.dimensions < 1 || options.dimensions > 3)
    throw InputError(fmt::format("coordinates have 1 to 3 dimensions; got {}", options.dimensions));
  if (options.coordinates.empty()) return;
  if (!options.near_null.empty()) throw InputError("give coordinates or near-null vectors, not both");
  if (std::ssize(options.coordinates) % options.dimensions != 0) {
    throw InputError(fmt::format("{} coordinates are no whole number of points in {} dimensions",
                                 options.coordinates.size(), options.dimensions));
  }
  const Count points = std::ssize(options.coordinates) / options.dimensions;
  if (points == rows || (block != 0 ? points * block == rows
                                    : rows % points == 0 && rows / points <= amg::max_block && rows > 0))
    return;
  throw InputError(
      fmt::format("the coordinates have {} points, but the matrix has {} rows{}; give a point for each node",
                  points, rows, block != 0 ? fmt::format(" in nodes of {}", block) : ""));
}

void check_nodes(const SolverOptions& options, Count rows) {
  const int block = options.block_size;
  check_block_size(block);
  if (block != 0 && rows % block != 0)
    throw InputError(fmt::format("the block size {} does not divide the matrix's {} rows", block, rows));
  const Count values = std::ssize(options.near_null);
  if (values > 0 && (values > amg::max_block * rows || values % rows != 0)) {
    throw InputError(fmt::format("the near-null vectors must be 1 to {} vectors of {} rows; got {} values",
                                 amg::max_block, rows, values));
  }
  check_coordinates(options, rows);
}

}  // namespace

std::string why_unsymmetric(const MatrixData& matrix, Mirror mirror) {
  if (std::string advice = one_triangle_advice(matrix); !advice.empty()) return advice;
  const auto& [relative, entry, mirrored] =
      mirror == Mirror::transpose ? matrix.plain_asymmetry : matrix.asymmetry;
  if (!matrix.is_complex()) {
    return fmt::format(
        "the matrix is not symmetric: row {0}, column {1} holds {2}, but row {1}, column {0} holds {3} "
        "(counted from 1)",
        entry.row + 1, entry.column + 1, entry.value, mirrored);
  }
  if (entry.row == entry.column)
    return fmt::format("the matrix is not Hermitian: its diagonal is not real in row {} (counted from 1)",
                       entry.row + 1);
  return fmt::format(
      "the matrix is not {2}: row {0}, column {1} is not {3} row {1}, column {0} (counted from 1)",
      entry.row + 1, entry.column + 1, mirror == Mirror::transpose ? "symmetric" : "Hermitian",
      mirror == Mirror::transpose ? "the same as" : "the conjugate of");
}

std::string zero_diagonal(const DiagonalSurvey& diagonal) {
  return fmt::format("the diagonal entry of row {} (counted from 1) is zero or missing",
                     diagonal.zero.position + 1);
}

std::string one_triangle_advice(const MatrixData& matrix) {
  if ((matrix.entries.above_diagonal == 0) == (matrix.entries.below_diagonal == 0)) return "";
  return fmt::format(
      "the matrix is not symmetric: it has only its {} triangle. If that stands for a symmetric matrix, give "
      "both triangles, or have the command mirror it with --triangle mirror",
      matrix.entries.above_diagonal == 0 ? "lower" : "upper");
}

void check_square(const MatrixData& matrix) {
  if (matrix.rows == matrix.columns) return;
  throw InputError(
      fmt::format("the matrix is not square: it has {} rows and {} columns; a fit by least squares is lstsq",
                  matrix.names.shown(matrix.rows), matrix.names.shown(matrix.columns)));
}

void check_suits(const MatrixData& matrix, const Features& features, const Request& request) {
  const MatrixKind kind = features.kind;
  const auto refuse = [&](std::string_view what, std::string_view name,
                          Mirror mirror = Mirror::conjugate_transpose) {
    const bool is_unsymmetric = !is_self_adjoint(kind) || mirror == Mirror::transpose;
    const bool needs_hermitian = matrix.is_complex() && mirror != Mirror::transpose;
    throw InputError(fmt::format(
        "{}; the {} {} needs a {} matrix, so use the {} auto",
        is_unsymmetric ? why_unsymmetric(matrix, mirror) : why_indefinite(matrix.diagonal), what, name,
        !is_unsymmetric   ? "definite"
        : needs_hermitian ? "Hermitian"
                          : "symmetric",
        what));
  };
  if (kind != MatrixKind::definite && is_cg(request.method)) refuse("method", to_string(request.method));
  if (!is_self_adjoint(kind) && request.method == Method::minres) refuse("method", "minres");
  if (request.method == Method::cocg && !equals_transpose(matrix))
    refuse("method", "cocg", Mirror::transpose);
  if (!request.precond) return;
  const Factory& factory = factory_of(*request.precond);
  if (kind != MatrixKind::definite && factory.traits().needs_definite_matrix)
    refuse("preconditioner", request.precond->name);
  if (kind == MatrixKind::unsymmetric && factory.traits().needs_symmetric_matrix)
    refuse("preconditioner", request.precond->name, Mirror::transpose);
  if (const std::string objection = factory.objection(features); !objection.empty())
    throw InputError(objection + ", so use the preconditioner auto");
}

void check_options(const SolverOptions& options, Count rows, bool has_matrix) {
  check_preconditioner(options, rows, has_matrix);
  check_nodes(options, rows);
  if (!options.fields.empty()) check_length("the array of fields", options.fields.size(), rows, "rows");
}

void check_types(const SolverOptions& options, Count rows, bool is_complex) {
  if (options.custom_precond && options.custom_precond->is_complex() != is_complex) {
    throw InputError(is_complex ? "the matrix is complex, so the preconditioner must be too"
                                : "the matrix is real, so the preconditioner must be too");
  }
  if (options.coordinates.is_complex() && !options.coordinates.empty())
    throw InputError("the coordinates must be real");
  if (options.near_null.is_complex() && !options.near_null.empty() && !is_complex)
    throw InputError("the matrix is real, so the near-null vectors must be too");
  if (is_complex && 2 * std::ssize(options.near_null) > amg::max_block * rows) {
    throw InputError(fmt::format("a complex matrix takes up to {} near-null vectors; got {}",
                                 amg::max_block / 2, std::ssize(options.near_null) / rows));
  }
}

void check_options(const SolveOptions& options) {
  for (const auto& [name, value] : {std::pair("rtol", options.rtol), std::pair("atol", options.atol)}) {
    if (!std::isfinite(value) || value < 0) {
      throw InputError(fmt::format("{} must be a finite number, zero or more; got {}", name, value));
    }
  }
  if (const Count limit = options.max_iterations.value_or(0); limit < 0) {
    throw InputError(fmt::format("the iteration limit must be zero or more; got {}", limit));
  }
}

void check_lengths(Count columns, Count rows, std::size_t b, std::size_t x, std::size_t guess) {
  if (columns < 0 || columns > max_dimension)
    throw InputError(
        fmt::format("the count of right-hand sides must be 0 to {}; got {}", max_dimension, columns));
  const auto check = [&](std::string_view name, std::size_t length) {
    if (columns == 1) return check_length(name, length, rows, "rows");
    if (static_cast<Count>(length) == columns * rows) return;
    throw InputError(fmt::format("{} has the wrong length: {} values for {} columns of {} rows", name, length,
                                 columns, rows));
  };
  check("b", b);
  check("x", x);
  if (guess != 0 && static_cast<Count>(guess) != rows) check("the guess", guess);
}

void refuse_not_finite(std::string_view vector, Count row) {
  throw InputError(fmt::format(
      "{} has a value that is not finite, NaN or infinity, in row {} (counted from 1)", vector, row + 1));
}

void refuse_for_memory(const Plan& plan, const OutOfMemory& cause) {
  if (traits_of(plan).is_exact)
    throw OutOfMemory(fmt::format("{}; the method and the preconditioner auto need less", cause.what()));
  throw OutOfMemory(fmt::format("{}; the preconditioner {} does not fit, and jacobi needs no memory",
                                cause.what(), plan.name));
}

}  // namespace headrace
