// All that the planner knows of a matrix and a machine.
#pragma once

#include <functional>
#include <optional>

#include "solve/coupled/fields.hpp"
#include "solve/plan/forecast.hpp"
#include "solve/plan/plan.hpp"
#include "solve/plan/profile.hpp"

namespace headrace {

// Assembly in single precision, or a file with seven digits, leaves this much. Convergence is judged on the
// matrix as given, so accepting it risks time and not the answer.
inline constexpr double harmless_asymmetry = 1e-6;

// A Hermitian matrix is definite or indefinite.
enum class MatrixKind {
  definite,  // as far as its diagonal shows
  indefinite,
  complex_symmetric,
  unsymmetric
};

constexpr bool is_self_adjoint(MatrixKind kind) {
  return kind == MatrixKind::definite || kind == MatrixKind::indefinite;
}

// `matrix` is null for a user's operator, which is taken to be definite.
MatrixKind kind_of(const MatrixData* matrix);
// Up to rounding.
bool equals_transpose(const MatrixData& matrix);

// A forecast in seconds.
struct Cost {
  double setup = 0;
  // With the matrix's product, and the steps of conjugate gradients.
  double iteration = 0;
  double iterations = 0;

  double solve() const { return setup + iterations * iteration; }
};

struct Features {
  // Otherwise it is a user's operator.
  bool has_entries = true;
  MatrixKind kind = MatrixKind::definite;
  DiagonalSurvey diagonal;
  int node_unknowns = 1;
  int hosts = 1;
  // Of this call after the present one, and as many again as earlier calls have had for these values.
  Count later_solves = 0;
  Forecast forecast;

  // These take passes over the matrix, and so are asked for only where they matter. The same question
  // gets the same answer.
  std::function<Profile()> profile;
  std::function<coupled::Coupling()> coupling = [] { return coupled::Coupling::none; };
  // Of exact factors with their analysis, from a glance at the graph; nothing where they are far too large.
  std::function<std::optional<Cost>()> guess_factors = [] { return std::nullopt; };
  // Of exact factors; nothing where they would not fit, or take longer than this.
  std::function<std::optional<Cost>(const Plan& plan, double most_seconds)> analyse;
};

}  // namespace headrace
