#include "arrays.hpp"

#include <algorithm>
#include <memory>
#include <utility>

namespace headrace::petsc {
namespace {

bool has_base(Mat matrix, MatType type) {
  PetscBool has = PETSC_FALSE;
  check(PetscObjectBaseTypeCompare(as_object(matrix), type, &has));
  return has == PETSC_TRUE;
}

// The caller destroys it.
Mat sequential_rows(Mat given) {
  Mat local = nullptr;
  if (has_base(given, MATSEQAIJ)) {
    check(PetscObjectReference(as_object(given)));
    local = given;
  } else if (has_base(given, MATMPIAIJ)) {
    check(MatMPIAIJGetLocalMat(given, MAT_INITIAL_MATRIX, &local));
  } else {
    Mat converted = nullptr;
    check(MatConvert(given, MATAIJ, MAT_INITIAL_MATRIX, &converted));
    const std::unique_ptr<Mat, decltype(&MatDestroy)> owner(&converted, MatDestroy);
    if (has_base(converted, MATSEQAIJ)) return std::exchange(converted, nullptr);
    check(MatMPIAIJGetLocalMat(converted, MAT_INITIAL_MATRIX, &local));
  }
  return local;
}

}  // namespace

OwnRows::OwnRows(Mat given) : local_(sequential_rows(given)) {
  PetscBool is_done = PETSC_FALSE;
  check(MatGetSize(given, nullptr, &columns_));
  check(MatGetRowIJ(local_, 0, PETSC_FALSE, PETSC_FALSE, &rows_, &offsets_, &indices_, &is_done));
  check(MatSeqAIJGetArrayRead(local_, &values_));
}

OwnRows::~OwnRows() {
  PetscBool is_done = PETSC_FALSE;
  static_cast<void>(MatSeqAIJRestoreArrayRead(local_, &values_));
  static_cast<void>(
      MatRestoreRowIJ(local_, 0, PETSC_FALSE, PETSC_FALSE, &rows_, &offsets_, &indices_, &is_done));
  static_cast<void>(MatDestroy(&local_));
}

std::vector<PetscScalar> near_null_of(Mat matrix) {
  constexpr PetscInt most = std::is_same_v<PetscScalar, PetscReal> ? 8 : 4;
  MatNullSpace space = nullptr;
  check(MatGetNearNullSpace(matrix, &space));
  if (space == nullptr) return {};
  PetscBool has_constant = PETSC_FALSE;
  PetscInt count = 0;
  PetscInt rows = 0;
  const Vec* vectors = nullptr;
  check(MatNullSpaceGetVecs(space, &has_constant, &count, &vectors));
  check(MatGetLocalSize(matrix, &rows, nullptr));
  const PetscInt constants = has_constant == PETSC_TRUE ? 1 : 0;
  std::vector<PetscScalar> all(static_cast<std::size_t>(constants * rows), 1);
  for (PetscInt i = 0; i < std::min(count, most - constants); ++i) {
    const OwnValues<const PetscScalar> vector(vectors[i]);
    all.insert(all.end(), vector.span().begin(), vector.span().end());
  }
  return all;
}

}  // namespace headrace::petsc
