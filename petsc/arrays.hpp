// PETSc's matrices and vectors as the library's arrays, in host memory.
#pragma once

#include <exception>
#include <span>
#include <type_traits>
#include <vector>

#include <petscmat.h>

#include "headrace/csr.hpp"

namespace headrace::petsc {

// An error that PETSc has reported already.
struct PetscFailure : std::exception {
  explicit PetscFailure(PetscErrorCode given) : code(given) {}
  PetscErrorCode code;
};

inline void check(PetscErrorCode code) {
  if (code != 0) throw PetscFailure(code);
}

template <class Handle>
PetscObject as_object(Handle handle) {
  return reinterpret_cast<PetscObject>(handle);
}

// This rank's rows of a matrix of any type that has entries, with the whole matrix's column indices.
class OwnRows {
 public:
  // Collective.
  explicit OwnRows(Mat given);
  OwnRows(const OwnRows&) = delete;
  OwnRows& operator=(const OwnRows&) = delete;
  ~OwnRows();

  std::span<const PetscInt> offsets() const { return {offsets_, static_cast<std::size_t>(rows_) + 1}; }
  std::span<const PetscInt> indices() const { return {indices_, static_cast<std::size_t>(offsets_[rows_])}; }
  std::span<const PetscScalar> values() const { return {values_, indices().size()}; }
  CsrView view() const { return {rows_, columns_, offsets(), indices(), values()}; }

 private:
  Mat local_ = nullptr;
  PetscInt rows_ = 0;
  PetscInt columns_ = 0;
  const PetscInt* offsets_ = nullptr;
  const PetscInt* indices_ = nullptr;
  const PetscScalar* values_ = nullptr;
};

// This rank's rows of a vector. It is written unless `Scalar` is const.
template <class Scalar>
class OwnValues {
 public:
  explicit OwnValues(Vec vector) : vector_(vector) {
    check(VecGetLocalSize(vector, &size_));
    if constexpr (std::is_const_v<Scalar>) {
      check(VecGetArrayRead(vector, &values_));
    } else {
      check(VecGetArrayWrite(vector, &values_));
    }
  }
  OwnValues(const OwnValues&) = delete;
  OwnValues& operator=(const OwnValues&) = delete;
  ~OwnValues() {
    if constexpr (std::is_const_v<Scalar>) {
      static_cast<void>(VecRestoreArrayRead(vector_, &values_));
    } else {
      static_cast<void>(VecRestoreArrayWrite(vector_, &values_));
    }
  }

  std::span<Scalar> span() const { return {values_, static_cast<std::size_t>(size_)}; }

 private:
  Vec vector_;
  PetscInt size_ = 0;
  Scalar* values_ = nullptr;
};

// This rank's rows of the vectors from MatSetNearNullSpace, one after another, as far as multigrid takes
// them.
std::vector<PetscScalar> near_null_of(Mat matrix);

}  // namespace headrace::petsc
