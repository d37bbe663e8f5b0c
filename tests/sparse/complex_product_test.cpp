// Products with complex and single-precision values.
#include <cmath>

#include "headrace/device_vector.hpp"
#include "headrace/gallery.hpp"
#include "headrace/matrix.hpp"
#include "headrace/summary.hpp"
#include "support/complex_matrices.hpp"
#include "support/devices.hpp"
#include "support/errors.hpp"

namespace headrace::testing {
namespace {

class ComplexProducts : public OnEachDevice {
 protected:
  static void expect_multiplies(const Matrix& matrix, const HostCsr& a) {
    const Vector x = random_vector(2 * a.columns);
    Vector y(2 * a.rows, std::nan(""));
    matrix.multiply(as_complex(x), as_complex(y));
    expect_product(real_form_of(a), x, y);
  }

  // Also after new values. Returns the packed layout's detail.
  std::string check_layouts(const HostCsr& a, std::initializer_list<Layout> layouts = {
                                                  Layout::csr, Layout::ellr_t, Layout::packed}) const {
    HostCsr other = a;
    for (std::size_t k = 0; k < other.values.size(); ++k) other.values[k] += std::cos(k);
    std::string detail;
    for (const Layout layout : layouts) {
      Matrix matrix(context(), a.view(), {.layout = layout});
      EXPECT_EQ(std::tuple(matrix.rows(), matrix.columns(), matrix.nonzeros()),
                std::tuple(a.rows, a.columns, a.nonzeros()));
      detail = matrix.layout_detail();
      expect_multiplies(matrix, a);
      matrix.update_values(other.view().values);
      expect_multiplies(matrix, other);
    }
    return detail;
  }
};
RUN_ON_EACH_DEVICE(ComplexProducts);

TEST_P(ComplexProducts, AGridKeepsOneTriangleOfEitherSymmetry) {
  const HostCsr grid = gallery_matrix("diffusion3d", 12);
  EXPECT_EQ(check_layouts(hermitian_of(grid)), "7 diagonals of complex values, 4 of them stored");
  const auto symmetric = [](int row, int column, double value) {
    return value * std::polar(1.0, 0.1 * (row + column));
  };
  EXPECT_EQ(check_layouts(complex_of(grid, symmetric)), "7 diagonals of complex values, 4 of them stored");
  EXPECT_EQ(check_layouts(with_turned_rows(grid, 3)), "7 diagonals of complex values");
  EXPECT_EQ(check_layouts(damped(gallery_matrix("poisson3d", 14), 0.5)),
            "7 diagonals of complex values, a table of distinct rows");
}

TEST_P(ComplexProducts, AMeshStoresTwoDoublesAnEntry) {
  const HostCsr a = with_turned_rows(irregular_mesh(60), 3);
  EXPECT_EQ(check_layouts(a), "slices of complex values, 100% with 16-bit columns");
  EXPECT_LT(Matrix(context(), a.view(), {.layout = Layout::packed}).stored_bytes(), 20 * a.nonzeros());
}

TEST_P(ComplexProducts, ReorderedLongAndRectangularRows) {
  EXPECT_THAT(check_layouts(hermitian_of(shuffled(irregular_mesh(270))), {Layout::packed}),
              ::testing::HasSubstr("reordered"));
  EXPECT_THAT(check_layouts(hermitian_of(graph_with_hubs(2000)), {Layout::csr, Layout::packed}),
              ::testing::HasSubstr("long rows"));
  check_layouts(with_turned_rows(random_matrix(301, 200'000, 9), 3));
}

TEST_P(ComplexProducts, UnsortedRowsWithDuplicates) {
  const std::vector<int> offsets = {0, 3, 4};
  const std::vector<int> columns = {1, 0, 1, 1};
  const std::vector<ComplexNumber> values = {{1, 2}, {0, 1}, {3, 0}, {0, -1}};
  Matrix matrix(context(), {2, 2, offsets, columns, values});
  std::vector<ComplexNumber> y = {{1, 1}, {2, 0}};
  matrix.multiply(y, y);
  EXPECT_EQ(y, (std::vector<ComplexNumber>{{7, 5}, {0, -2}}));
  EXPECT_EQ(matrix.nonzeros(), 3);
  matrix.update_values(std::vector<float>{1, 2, 3, 4});
  matrix.multiply(Vector{1, 1}, y);
  EXPECT_EQ(y, (std::vector<ComplexNumber>{6, 4}));
}

TEST_P(ComplexProducts, EveryMixOfTypes) {
  const std::vector<int> offsets = {0, 2, 3};
  const std::vector<int> columns = {0, 2, 1};
  const Matrix real(context(), {2, 3, offsets, columns, std::vector<float>{1, 2, 0.5}});
  std::vector<float> narrow(2);
  real.multiply(Vector{1, 2, 3}, narrow);
  EXPECT_EQ(narrow, (std::vector<float>{7, 1}));
  std::vector<std::complex<float>> y(2);
  real.multiply(std::vector<std::complex<float>>{{1, 1}, {0, 2}, {3, 0}}, y);
  EXPECT_EQ(y, (std::vector<std::complex<float>>{{7, 1}, {0, 1}}));

  const Matrix complex(context(),
                       {2, 3, offsets, columns, std::vector<std::complex<float>>{{0, 1}, 2, {1, 1}}});
  DeviceVector on_device(context(), 4);
  complex.multiply(std::vector<float>{1, 2, 3}, on_device.as_complex());
  std::vector<ComplexNumber> wide(2);
  on_device.copy_to(wide);
  EXPECT_EQ(wide, (std::vector<ComplexNumber>{{6, 1}, {2, 2}}));
}

TEST_P(ComplexProducts, NoImaginaryPartIsDropped) {
  const HostCsr a = irregular_mesh(3);
  Matrix real(context(), a.view());
  const HostCsr turned = with_turned_rows(a, 1);
  const Vector pairs = random_vector(2 * a.rows);
  Vector y(a.rows);
  EXPECT_THAT([&] { real.multiply(as_complex(pairs), y); }, fails_with("y must be complex, since x is"));
  EXPECT_THAT([&] { Matrix(context(), turned.view()).multiply(y, y); },
              fails_with("y must be complex, since the matrix is"));
  EXPECT_THAT([&] { real.update_values(turned.view().values); }, fails_with("the new values are complex"));
}

TEST_P(ComplexProducts, ErrorsCountComplexRows) {
  HostCsr a = damped(from_rows({{1, 0, 0}, {0, 1, 0}, {0, 2, 1}}), 1);
  a.values[5] = HUGE_VAL;
  EXPECT_THAT([&] { Matrix(context(), a.view()); }, fails_with("in row 3, column 2"));
  a.column_indices[1] = 3;
  EXPECT_THAT([&] { Matrix(context(), a.view()); },
              fails_with("column_indices[1] is out of range: the matrix has 3"));
}

TEST_P(ComplexProducts, SymmetriesAndSummary) {
  const HostCsr mesh = irregular_mesh(9);
  for (const auto& [a, is_symmetric, is_hermitian] :
       {std::tuple(hermitian_of(mesh), false, true), std::tuple(damped(mesh, 1), true, false),
        std::tuple(damped(mesh, 0), true, true), std::tuple(with_turned_rows(mesh, 1), false, false)}) {
    const Matrix matrix(context(), a.view());
    const MatrixSummary summary = summarize(context(), a.view());
    EXPECT_EQ(std::pair(matrix.is_symmetric(), matrix.is_hermitian()), std::pair(is_symmetric, is_hermitian));
    EXPECT_EQ(std::pair(summary.symmetric, summary.hermitian), std::pair(is_symmetric, is_hermitian));
  }
  const MatrixSummary summary = summarize(context(), damped(from_rows({{3, 0}, {-12, 0}}), 4.0 / 3).view());
  EXPECT_EQ(std::tuple(summary.rows, summary.nonzeros, summary.bandwidth, summary.longest_row),
            std::tuple(2, 2, 1, 1));
  EXPECT_EQ(std::tuple(summary.sum, summary.imaginary_sum), std::tuple(-9, 4));
  EXPECT_DOUBLE_EQ(summary.frobenius_norm, 13);
}

}  // namespace
}  // namespace headrace::testing
