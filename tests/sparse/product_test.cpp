// Every layout against the reference, on matrices that reach each of its forms.
#include <cmath>
#include <limits>

#include <gmock/gmock.h>

#include "distributed/matrix_parts.hpp"
#include "headrace/device_vector.hpp"
#include "headrace/gallery.hpp"
#include "support/devices.hpp"
#include "support/errors.hpp"
#include "support/matrices.hpp"

namespace headrace::testing {
namespace {

using ::testing::HasSubstr;
using ::testing::Not;

constexpr double not_a_number = std::numeric_limits<double>::quiet_NaN();

class Products : public OnEachDevice {
 protected:
  void check(const HostCsr& a, Layout layout) const {
    const Matrix matrix(context(), a.view(), {.layout = layout});
    SCOPED_TRACE(std::string(to_string(layout)) + ": " + matrix.layout_detail());
    Vector x = random_vector(a.columns);
    Vector y(a.rows, not_a_number);
    matrix.multiply(x, y);
    expect_product(a, x, y);
    if (a.rows == a.columns && a.rows > 0) check_fused_dot(parts_of(matrix).first(), x);

    // Padding must not carry these to rows that do not refer to them.
    for (std::size_t i = 0; i < x.size(); i += 1 + x.size() / 5)
      x[i] = std::numeric_limits<double>::infinity();
    if (std::ranges::count(a.values, 0.0) > 0) return;
    matrix.multiply(x, y);
    expect_product(a, x, y);
  }

  // Returns the packed layout's detail.
  std::string check_layouts(const HostCsr& a, bool suits_ellrt = true) const {
    for (const Layout layout : {Layout::automatic, Layout::csr, Layout::packed}) check(a, layout);
    if (suits_ellrt) check(a, Layout::ellr_t);
    return Matrix(context(), a.view(), {.layout = Layout::packed}).layout_detail();
  }

 private:
  static void check_fused_dot(const MatrixData& matrix, const Vector& x) {
    Device& device = matrix.device();
    const auto input = Buffer<double>::copy_of(device, x.data(), matrix.rows);
    const Buffer<double> output(device, matrix.rows);
    const Buffer<double> dot(device, 1);
    matrix.stored->apply({input.data(), output.data(), dot.data()});
    double expected = 0;
    double magnitude = 0;
    const Vector y = output.to_host();
    for (int i = 0; i < matrix.rows; ++i) {
      expected += x[i] * y[i];
      magnitude += std::fabs(x[i] * y[i]);
    }
    EXPECT_NEAR(dot.to_host()[0], expected, 1e-12 * magnitude);
  }
};
RUN_ON_EACH_DEVICE(Products);

TEST_P(Products, EmptyAndTinyShapes) {
  for (const int rows : {0, 1, 2, 3, 6, 31, 33, 257}) {
    for (const int columns : {0, 1, 6, 33}) {
      SCOPED_TRACE(std::to_string(rows) + " x " + std::to_string(columns));
      check_layouts(random_matrix(rows, columns, 5));
      check_layouts(from_triplets(rows, columns, {}));
    }
  }
}

TEST_P(Products, AConstantStencilBecomesATableOfRows) {
  const HostCsr a = gallery_matrix("poisson3d", 23);
  EXPECT_EQ(check_layouts(a), "7 diagonals, a table of distinct rows");
  EXPECT_LT(Matrix(context(), a.view(), {.layout = Layout::packed}).stored_bytes(), a.nonzeros() / 2);
  EXPECT_EQ(check_layouts(with_node_blocks(gallery_matrix("poisson2d", 40), 2)),
            "5 diagonals of 2x2 blocks, a table of distinct rows");
}

TEST_P(Products, ASymmetricStencilKeepsOneTriangle) {
  EXPECT_EQ(check_layouts(gallery_matrix("diffusion3d", 21)), "7 diagonals, 4 of them stored");
  EXPECT_EQ(check_layouts(gallery_matrix("elasticity3d", 12)),
            "27 diagonals of 3x3 blocks, 14 of them stored");
  EXPECT_EQ(check_layouts(with_node_blocks(gallery_matrix("diffusion3d", 11), 2)),
            "7 diagonals of 2x2 blocks, 4 of them stored");
}

TEST_P(Products, OneChangedBitKeepsBothTriangles) {
  HostCsr a = gallery_matrix("diffusion3d", 21);
  double& value = a.values[a.row_offsets[5000]];
  value = std::nextafter(value, 0);
  EXPECT_EQ(check_layouts(a), "7 diagonals");
}

TEST_P(Products, RectangularDiagonals) {
  std::vector<Triplet> triplets;
  for (int row = 0; row < 3000; ++row) {
    for (const int offset : {-7, 0, 1, 500}) {
      if (row + offset >= 0 && row + offset < 3400)
        triplets.push_back({row, row + offset, row * 0.5 + offset + 0.25});
    }
  }
  EXPECT_EQ(check_layouts(from_triplets(3000, 3400, triplets)), "4 diagonals");
}

TEST_P(Products, AMeshBecomesSlices) {
  EXPECT_EQ(check_layouts(irregular_mesh(75)), "slices, 100% with 16-bit columns");
  for (const int block : {2, 3}) {
    EXPECT_THAT(check_layouts(with_node_blocks(irregular_mesh(30), block)),
                HasSubstr("slices of " + std::to_string(block) + "x"));
  }
}

TEST_P(Products, OneMissingEntrySpoilsTheNodeBlocks) {
  const HostCsr blocks = with_node_blocks(irregular_mesh(20), 3);
  std::vector<Triplet> triplets = triplets_of(blocks);
  // Moved, so that the rows' lengths still agree.
  triplets.back().column = 0;
  EXPECT_THAT(check_layouts(from_triplets(blocks.rows, blocks.columns, triplets)), Not(HasSubstr("blocks")));
}

TEST_P(Products, ScatteredColumnsTake32Bits) {
  EXPECT_EQ(check_layouts(random_matrix(3001, 500'000, 9)), "slices, 0% with 16-bit columns");
  EXPECT_EQ(check_layouts(with_node_blocks(random_matrix(1024, 200'000, 5), 3)),
            "slices of 3x3 blocks, 0% with 16-bit columns");
}

TEST_P(Products, AShuffledMeshIsReordered) {
  EXPECT_EQ(check_layouts(shuffled(irregular_mesh(300))), "slices, 100% with 16-bit columns, reordered");
  const HostCsr blocks = shuffled(with_node_blocks(irregular_mesh(280), 2), 2);
  check(blocks, Layout::packed);
  EXPECT_THAT(Matrix(context(), blocks.view(), {.layout = Layout::packed}).layout_detail(),
              ::testing::ContainsRegex("2x2 blocks.*reordered"));
}

TEST_P(Products, HubsAreSplitOff) {
  const HostCsr a = graph_with_hubs(100'000);
  EXPECT_THAT(check_layouts(a, false), HasSubstr("long rows split off, reordered"));
  EXPECT_THAT([&] { Matrix(context(), a.view(), {.layout = Layout::ellr_t}); }, fails_with("padding"));
  EXPECT_THAT(check_layouts(with_node_blocks(graph_with_hubs(2000), 3), false), HasSubstr("long rows"));
}

TEST_P(Products, RowsOfEveryLength) {
  for (const int longest : {40, 300, 5000}) check_layouts(random_matrix(200, 9000, longest));
}

TEST_P(Products, OneDenseRowAmongShortOnes) {
  constexpr int size = 100'001;
  const Vector values = random_vector(size);
  std::vector<Triplet> triplets;
  for (int i = 0; i < size; ++i) triplets.insert(triplets.end(), {{i, i, 2}, {777, i, values[i]}});
  EXPECT_THAT(check_layouts(from_triplets(size, size, triplets), false), HasSubstr("1 long row split off"));
}

TEST_P(Products, VectorsMayBeOnTheDeviceAndMayCoincide) {
  const HostCsr a = irregular_mesh(20);
  const Matrix matrix(context(), a.view());
  const Vector x = random_vector(a.rows);
  Vector y(a.rows);
  DeviceVector on_device(context(), x);
  matrix.multiply(on_device, on_device);
  on_device.copy_to(y);
  expect_product(a, x, y);
  y = x;
  matrix.multiply(y, y);
  expect_product(a, x, y);
}

TEST_P(Products, RefusesVectorsOfTheWrongLength) {
  const Matrix matrix(context(), random_matrix(3, 5, 2).view());
  Vector y(3);
  EXPECT_THAT([&] { matrix.multiply(y, y); },
              fails_with("x has the wrong length: 3 values, but the matrix has 5"));
  y.resize(5);
  EXPECT_THAT([&] { matrix.multiply(y, y); }, fails_with("y has the wrong length"));
}

}  // namespace
}  // namespace headrace::testing
