// A system as the methods see it: this part's rows, in the layout's order. A complex one is in its real form.
#pragma once

#include "distributed/matrix_part.hpp"

namespace headrace {

class ApproximateInverse;
namespace direct {
class FactorStore;
}  // namespace direct

struct System {
  Device& device;
  Communicator& communicator;
  const LinearOperator& matrix;
  // Null where that is a user's operator. D is then the identity, and says nothing of it.
  const MatrixPart* entries;
  Count rows;
  // For each row, the user's number; null where they are the same.
  const Index* user_rows;
  // And for those, their numbers in the whole matrix.
  const RowNames& names;
  // D, the stop rule's positive scale of each row, and a power of two typical of it.
  const double* row_scales = nullptr;
  double typical_scale = 1;
  // Under the rule `accurate`, the methods other than CG have the rows' norms for D where those are larger.
  // Jacobi's preconditioner stays the diagonal, which no scaling of the columns upsets.
  bool has_row_norms = false;
  const double* jacobi_scales = nullptr;
  const ApproximateInverse* preconditioner = nullptr;
  // The most iterations to queue between two looks at them.
  int batch = 1;
  // Where exact factors are shared, if they are. They may be those of this system's transpose.
  std::shared_ptr<direct::FactorStore> factor_store;
  bool is_transposed = false;

  bool is_complex() const { return names.is_complex; }
  bool has_diagonal() const { return entries != nullptr; }
};

// For its present values, with no preconditioner yet.
inline System system_of(const MatrixPart& matrix) {
  return {.device = matrix.device(),
          .communicator = matrix.communicator,
          .matrix = matrix.product(),
          .entries = &matrix,
          .rows = matrix.rows,
          .user_rows = matrix.order.user_rows(),
          .names = matrix.names,
          .row_scales = matrix.row_scales.data(),
          .typical_scale = matrix.diagonal.typical_scale(),
          .jacobi_scales = matrix.row_scales.data()};
}

}  // namespace headrace
