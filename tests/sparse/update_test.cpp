// New values in every layout, which also shows that each reads its pattern back exactly.
#include <cmath>

#include <gmock/gmock.h>

#include "headrace/gallery.hpp"
#include "headrace/matrix.hpp"
#include "support/devices.hpp"
#include "support/errors.hpp"
#include "support/matrices.hpp"

namespace headrace::testing {
namespace {

class Update : public OnEachDevice {
 protected:
  static void expect_values(const Matrix& matrix, const HostCsr& a) {
    const Vector x = random_vector(a.columns);
    Vector y(a.rows);
    matrix.multiply(x, y);
    expect_product(a, x, y);
  }

  // From the values given with some set to zero, to ones with no structure, and back.
  void expect_updates(const HostCsr& a, Layout layout) const {
    HostCsr with_zeros = a;
    for (auto k = a.row_offsets[a.rows / 2]; k < a.row_offsets[a.rows / 2 + 3]; ++k) with_zeros.values[k] = 0;
    HostCsr rough = a;
    std::ranges::copy(random_vector(a.nonzeros(), 9), rough.values.begin());

    Matrix matrix(context(), with_zeros.view(), {.layout = layout});
    SCOPED_TRACE(matrix.layout_detail());
    for (const HostCsr* next : {&std::as_const(rough), &a}) {
      matrix.update_values(next->values);
      expect_values(matrix, *next);
    }
  }
};
RUN_ON_EACH_DEVICE(Update);

TEST_P(Update, WorksInEveryLayout) {
  for (const HostCsr& a :
       {gallery_matrix("poisson3d", 12), gallery_matrix("diffusion3d", 7), gallery_matrix("elasticity3d", 12),
        irregular_mesh(33), with_node_blocks(irregular_mesh(19), 2), random_matrix(700, 90'000, 9),
        random_matrix(900, 40, 9)}) {
    for (const Layout layout : {Layout::csr, Layout::ellr_t, Layout::packed}) expect_updates(a, layout);
  }
}

TEST_P(Update, WorksWithLongRowsAndAnotherOrder) {
  for (const HostCsr& a :
       {graph_with_hubs(90'000), with_node_blocks(graph_with_hubs(900), 3), shuffled(irregular_mesh(290)),
        shuffled(with_node_blocks(irregular_mesh(270), 2), 2)}) {
    expect_updates(a, Layout::packed);
  }
}

TEST_P(Update, TakesValuesInTheOrderGiven) {
  HostCsr a = irregular_mesh(12);
  shuffle_within_rows(a);
  // Each row names its first column twice.
  for (int row = 0; row < a.rows; ++row)
    a.column_indices[a.row_offsets[row + 1] - 1] = a.column_indices[a.row_offsets[row]];
  for (const Layout layout : {Layout::csr, Layout::packed}) expect_updates(a, layout);
}

TEST_P(Update, BadValuesLeaveTheOldOnes) {
  const HostCsr a = from_rows({{2, 1}, {1, 3}});
  Matrix matrix(context(), a.view(), {.layout = Layout::packed});
  EXPECT_THAT([&] { matrix.update_values(Vector{1, 2, 3}); },
              fails_with("3 values, but the matrix has 4 entries"));
  EXPECT_THAT([&] { matrix.update_values(Vector{1, 2, std::nan(""), 4}); }, fails_with("in row 2, column 1"));
  expect_values(matrix, a);
}

}  // namespace
}  // namespace headrace::testing
