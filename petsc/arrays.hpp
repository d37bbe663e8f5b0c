// PETSc's matrices and vectors as the library's arrays.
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

// With `anywhere`, values that PETSc holds on a GPU stay there. Its work on them may still be queued.
enum class Memory { host, anywhere };

// This rank's rows of a matrix of any type that has entries, with the whole matrix's column indices. The
// pattern is in host memory, where PETSc always has it.
class OwnRows {
 public:
  // Collective.
  OwnRows(Mat given, Memory memory);
  OwnRows(const OwnRows&) = delete;
  OwnRows& operator=(const OwnRows&) = delete;
  ~OwnRows();

  std::span<const PetscInt> offsets() const { return {offsets_, static_cast<std::size_t>(rows_) + 1}; }
  std::span<const PetscInt> indices() const {
    if (!renumbered_.empty()) return renumbered_;
    return {indices_, static_cast<std::size_t>(offsets_[rows_])};
  }
  std::span<const PetscScalar> values() const { return {values_, indices().size()}; }
  CsrView view() const { return {rows_, columns_, offsets(), indices(), values()}; }

 private:
  Memory memory_;
  Mat local_ = nullptr;
  PetscInt rows_ = 0;
  PetscInt columns_ = 0;
  const PetscInt* offsets_ = nullptr;
  const PetscInt* indices_ = nullptr;
  std::vector<PetscInt> renumbered_;
  const PetscScalar* values_ = nullptr;
};

// This rank's rows of a vector. It is written unless `Scalar` is const.
template <class Scalar>
class OwnValues {
 public:
  OwnValues(Vec vector, Memory memory) : vector_(vector), is_on_host_(memory == Memory::host) {
    check(VecGetLocalSize(vector, &size_));
    if constexpr (std::is_const_v<Scalar>) {
      check(is_on_host_ ? VecGetArrayRead(vector, &values_)
                        : VecGetArrayReadAndMemType(vector, &values_, nullptr));
    } else {
      check(is_on_host_ ? VecGetArrayWrite(vector, &values_)
                        : VecGetArrayWriteAndMemType(vector, &values_, nullptr));
    }
  }
  OwnValues(const OwnValues&) = delete;
  OwnValues& operator=(const OwnValues&) = delete;
  ~OwnValues() {
    if constexpr (std::is_const_v<Scalar>) {
      static_cast<void>(
          (is_on_host_ ? VecRestoreArrayRead : VecRestoreArrayReadAndMemType)(vector_, &values_));
    } else {
      static_cast<void>(
          (is_on_host_ ? VecRestoreArrayWrite : VecRestoreArrayWriteAndMemType)(vector_, &values_));
    }
  }

  std::span<Scalar> span() const { return {values_, static_cast<std::size_t>(size_)}; }

 private:
  Vec vector_;
  bool is_on_host_;
  PetscInt size_ = 0;
  Scalar* values_ = nullptr;
};

// Waits for what PETSc has queued on its GPU.
void finish_queued_work(Memory memory);

// This rank's rows of the vectors from MatSetNearNullSpace, one after another, as far as multigrid takes
// them.
std::vector<PetscScalar> near_null_of(Mat matrix);

}  // namespace headrace::petsc
