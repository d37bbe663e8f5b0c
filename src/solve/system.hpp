// A system as the methods see it: this part's rows, in the layout's order.
#pragma once

#include "distributed/communicator.hpp"
#include "sparse/matrix_data.hpp"
#include "sparse/operator.hpp"

namespace headrace {

struct System {
  Device& device;
  Communicator& communicator;
  const DeviceOperator& matrix;
  Count rows;
  // For each row, the user's number; null where they are the same.
  const Index* user_rows;
  // And for those, their numbers in the whole matrix.
  const RowNames& names;

  // D, the stop rule's positive scale of each row, and a power of two typical of it.
  const double* row_scales;
  double typical_scale;
  // Otherwise D is the identity, and says nothing of the matrix.
  bool has_diagonal;

  // Under the rule `accurate`, the methods other than CG have the rows' norms for D where those are larger.
  // Jacobi's preconditioner stays the diagonal, which no scaling of the columns upsets.
  bool has_row_norms = false;
  const double* jacobi_scales = nullptr;

  // The preconditioner is Jacobi's, or this operator, or if neither then none.
  bool is_jacobi = false;
  const DeviceOperator* preconditioner = nullptr;
  // The most iterations to queue between two looks at them.
  int batch = 1;
};

}  // namespace headrace
