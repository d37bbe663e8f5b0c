#include "solve/plan/features.hpp"

namespace headrace {
namespace {

// Assembly in single precision, or a file with seven digits, leaves this much. Convergence is judged on the
// matrix as given, so accepting it risks time and not the answer.
constexpr double harmless_asymmetry = 1e-6;

}  // namespace

bool equals_transpose(const MatrixData& matrix) {
  return matrix.plain_asymmetry.relative <= harmless_asymmetry;
}

MatrixKind kind_of(const MatrixData* matrix) {
  if (matrix == nullptr) return MatrixKind::definite;
  if (matrix->asymmetry.relative > harmless_asymmetry)
    return equals_transpose(*matrix) ? MatrixKind::complex_symmetric : MatrixKind::unsymmetric;
  const DiagonalSurvey& diagonal = matrix->diagonal;
  return diagonal.zero || (diagonal.positive && diagonal.negative) ? MatrixKind::indefinite
                                                                   : MatrixKind::definite;
}

}  // namespace headrace
