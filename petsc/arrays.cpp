#include "arrays.hpp"

#include <algorithm>
#include <memory>
#include <utility>

#include <petscdevice.h>

namespace headrace::petsc {
namespace {

bool has_base(Mat matrix, MatType type) {
  PetscBool has = PETSC_FALSE;
  check(PetscObjectBaseTypeCompare(as_object(matrix), type, &has));
  return has == PETSC_TRUE;
}

// The caller destroys both. Where the columns are numbered anew, `numbers` gets the old number of each.
Mat sequential_rows(Mat given, IS& numbers) {
  Mat whole = nullptr;
  if (has_base(given, MATSEQAIJ) || has_base(given, MATMPIAIJ)) {
    check(PetscObjectReference(as_object(given)));
    whole = given;
  } else {
    check(MatConvert(given, MATAIJ, MAT_INITIAL_MATRIX, &whole));
  }
  const std::unique_ptr<Mat, decltype(&MatDestroy)> owner(&whole, MatDestroy);
  if (has_base(whole, MATSEQAIJ)) return std::exchange(whole, nullptr);
  // Unlike MatMPIAIJGetLocalMat, this leaves the values on a GPU.
  Mat local = nullptr;
  check(MatMPIAIJGetLocalMatMerge(whole, MAT_INITIAL_MATRIX, &numbers, &local));
  return local;
}

}  // namespace

OwnRows::OwnRows(Mat given, Memory memory) : memory_(memory) {
  IS numbers = nullptr;
  const std::unique_ptr<IS, decltype(&ISDestroy)> owner(&numbers, ISDestroy);
  local_ = sequential_rows(given, numbers);
  PetscBool is_done = PETSC_FALSE;
  check(MatGetSize(given, nullptr, &columns_));
  check(MatGetRowIJ(local_, 0, PETSC_FALSE, PETSC_FALSE, &rows_, &offsets_, &indices_, &is_done));
  if (numbers != nullptr) {
    const PetscInt* old = nullptr;
    check(ISGetIndices(numbers, &old));
    renumbered_.assign(indices_, indices_ + offsets_[rows_]);
    for (PetscInt& column : renumbered_) column = old[column];
    check(ISRestoreIndices(numbers, &old));
  }
  if (memory == Memory::host) {
    check(MatSeqAIJGetArrayRead(local_, &values_));
  } else {
    PetscScalar* values = nullptr;
    check(MatSeqAIJGetCSRAndMemType(local_, nullptr, nullptr, &values, nullptr));
    values_ = values;
  }
}

OwnRows::~OwnRows() {
  PetscBool is_done = PETSC_FALSE;
  if (memory_ == Memory::host) static_cast<void>(MatSeqAIJRestoreArrayRead(local_, &values_));
  static_cast<void>(
      MatRestoreRowIJ(local_, 0, PETSC_FALSE, PETSC_FALSE, &rows_, &offsets_, &indices_, &is_done));
  static_cast<void>(MatDestroy(&local_));
}

void finish_queued_work([[maybe_unused]] Memory memory) {
#if PetscDefined(HAVE_CUDA)
  if (memory == Memory::host || PetscDeviceInitialized(PETSC_DEVICE_CUDA) == PETSC_FALSE) return;
  PetscDeviceContext queue = nullptr;
  check(PetscDeviceContextGetCurrentContext(&queue));
  check(PetscDeviceContextSynchronize(queue));
#endif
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
    const OwnValues<const PetscScalar> vector(vectors[i], Memory::host);
    all.insert(all.end(), vector.span().begin(), vector.span().end());
  }
  return all;
}

}  // namespace headrace::petsc
