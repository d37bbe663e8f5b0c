// Which methods and preconditioners to try on a matrix, in order.
#pragma once

#include <deque>

#include "headrace/solver.hpp"
#include "sparse/matrix_data.hpp"

namespace headrace {

struct Attempt {
  Method method;
  Preconditioner precond;

  bool operator==(const Attempt& other) const = default;
  bool is_direct() const { return precond == Preconditioner::cholesky || precond == Preconditioner::lu; }
};

enum class MatrixKind {
  definite,  // as far as its diagonal shows
  indefinite,
  unsymmetric
};

// `matrix` is null for a user's operator, which is taken to be definite.
MatrixKind kind_of(const MatrixData* matrix);

// Never empty. What `asked` fixes stays fixed. Jacobi stands first, for the caller to pass over.
std::deque<Attempt> list_attempts(const MatrixData* matrix, MatrixKind kind, Attempt asked);

}  // namespace headrace
