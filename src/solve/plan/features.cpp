#include "solve/plan/features.hpp"

namespace headrace {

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
