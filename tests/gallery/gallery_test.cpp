// The gallery's matrices against what their equations imply.
#include "headrace/gallery.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <functional>
#include <limits>
#include <numeric>

#include <gmock/gmock.h>

#include "gallery/noise.hpp"
#include "gallery/problems.hpp"
#include "support/errors.hpp"

namespace headrace {
namespace {

using ::testing::ElementsAre;
using ::testing::ElementsAreArray;
using testing::fails_with;

std::span<const std::int32_t> columns_of(const HostCsr& a, std::int64_t row) {
  return {a.column_indices.data() + a.row_offsets[row], a.column_indices.data() + a.row_offsets[row + 1]};
}

std::vector<double> values_of(const HostCsr& a, std::int64_t row) {
  return {a.values.begin() + a.row_offsets[row], a.values.begin() + a.row_offsets[row + 1]};
}

double entry(const HostCsr& a, std::int64_t row, std::int64_t column) {
  const auto columns = columns_of(a, row);
  const auto found = std::ranges::find(columns, column);
  return found == columns.end() ? 0 : a.values[a.row_offsets[row] + (found - columns.begin())];
}

bool is_symmetric(const HostCsr& a) {
  for (std::int64_t row = 0; row < a.rows; ++row) {
    for (const std::int32_t column : columns_of(a, row)) {
      if (entry(a, row, column) != entry(a, column, row)) return false;
    }
  }
  return true;
}

// Gaussian elimination meets only positive pivots.
bool is_positive_definite(const HostCsr& a) {
  std::vector dense(a.rows, std::vector<double>(a.rows));
  for (std::int64_t row = 0; row < a.rows; ++row) {
    for (const std::int32_t column : columns_of(a, row)) dense[row][column] = entry(a, row, column);
  }
  for (std::int64_t k = 0; k < a.rows; ++k) {
    if (dense[k][k] <= 1e-9) return false;
    for (std::int64_t i = k + 1; i < a.rows; ++i) {
      for (std::int64_t j = k + 1; j < a.rows; ++j) dense[i][j] -= dense[i][k] * dense[k][j] / dense[k][k];
    }
  }
  return true;
}

TEST(Gallery, PoissonHasTheTextbookStencils) {
  const HostCsr plane = gallery_matrix("poisson2d", 3);
  EXPECT_EQ(plane.rows, 9);
  EXPECT_EQ(plane.nonzeros(), 33);
  EXPECT_THAT(columns_of(plane, 4), ElementsAreArray({1, 3, 4, 5, 7}));
  EXPECT_THAT(values_of(plane, 4), ElementsAre(-1, -1, 4, -1, -1));
  EXPECT_THAT(values_of(plane, 0), ElementsAre(4, -1, -1));

  const HostCsr cube = gallery_matrix("poisson3d", 3);
  EXPECT_EQ(cube.nonzeros(), 7 * 27 - 6 * 9);
  EXPECT_THAT(columns_of(cube, 13), ElementsAreArray({4, 10, 12, 13, 14, 16, 22}));
  EXPECT_THAT(values_of(cube, 13), ElementsAre(-1, -1, -1, 6, -1, -1, -1));
  EXPECT_THAT(gallery_matrix("poisson3d", 1).values, ElementsAre(6));
}

TEST(Gallery, RowsAreSortedAndHoldNoZeros) {
  for (const std::string_view name : gallery_names()) {
    for (const int side : {1, 2, 5}) {
      const HostCsr a = gallery_matrix(name, side);
      ASSERT_EQ(a.rows, a.columns);
      ASSERT_EQ(a.row_offsets.back(), a.nonzeros());
      EXPECT_EQ(std::ranges::count(a.values, 0.0), 0) << name;
      for (std::int64_t row = 0; row < a.rows; ++row) {
        const auto columns = columns_of(a, row);
        ASSERT_EQ(std::ranges::adjacent_find(columns, std::greater_equal{}), columns.end()) << name;
        ASSERT_TRUE(columns.front() >= 0 && columns.back() < a.columns) << name;
      }
    }
  }
}

TEST(Gallery, AllButConvectionAreExactlySymmetricAndDefinite) {
  for (const auto* name : {"poisson2d", "poisson3d", "diffusion3d", "elasticity3d"}) {
    EXPECT_TRUE(is_symmetric(gallery_matrix(name, 5))) << name;
    EXPECT_TRUE(is_positive_definite(gallery_matrix(name, 3))) << name;
  }
  EXPECT_FALSE(is_symmetric(gallery_matrix("convection3d", 5)));
}

TEST(Gallery, ThreadCountChangesNoBit) {
  for (const std::string_view name : gallery_names()) {
    const int side = name == "poisson2d"      ? 200
                     : name == "elasticity3d" ? 22
                     : name == "beam3d"       ? 8
                                              : 42;  // several blocks of rows
    const HostCsr serial = gallery_matrix(name, side, 1);
    const HostCsr parallel = gallery_matrix(name, side, 3);
    EXPECT_TRUE(serial.row_offsets == parallel.row_offsets) << name;
    EXPECT_TRUE(serial.column_indices == parallel.column_indices) << name;
    EXPECT_TRUE(serial.values == parallel.values) << name;
  }
}

TEST(Gallery, ARangeOfRowsEqualsThoseRowsOfTheWhole) {
  for (const auto& [name, build] :
       {std::pair{"diffusion3d", &gallery::diffusion3d}, std::pair{"elasticity3d", &gallery::elasticity3d}}) {
    const HostCsr whole = gallery_matrix(name, 6);
    const HostCsr part = build(6, {70, 110}, 2);
    ASSERT_EQ(part.rows, 40);
    EXPECT_EQ(part.columns, whole.columns);
    for (int row = 0; row < 40; ++row) {
      EXPECT_TRUE(std::ranges::equal(columns_of(part, row), columns_of(whole, 70 + row)));
      EXPECT_EQ(values_of(part, row), values_of(whole, 70 + row));
    }
  }
}

TEST(Gallery, DiffusionIsSmoothConservativeAndSpansDecades) {
  const HostCsr a = gallery_matrix("diffusion3d", 32);
  std::vector<double> diagonal(a.rows);
  for (std::int64_t row = 0; row < a.rows; ++row) diagonal[row] = entry(a, row, row);
  EXPECT_GT(std::ranges::max(diagonal) / std::ranges::min(diagonal), 1e3);

  const std::int64_t inner = 9 + 32 * (11 + 32 * 13);
  const auto values = values_of(a, inner);
  EXPECT_NEAR(std::accumulate(values.begin(), values.end(), 0.0), 0, 1e-14 * diagonal[inner]);
  const double own = std::pow(10, gallery::smooth_noise({9, 11, 13}));
  const double next = std::pow(10, gallery::smooth_noise({10, 11, 13}));
  EXPECT_NEAR(entry(a, inner, inner + 1), -2 / (1 / own + 1 / next), 1e-13 * own);
  EXPECT_LT(std::abs(std::log10(own / next)), 1);
}

TEST(Gallery, ConvectionLeansUpstream) {
  // At (1, 0, 1) of a grid of 3 the flow runs along x, at half of the speed at a wall's middle.
  const double peclet = 10 / std::sqrt(2.0) / 2;
  const HostCsr a = gallery_matrix("convection3d", 3);
  EXPECT_DOUBLE_EQ(entry(a, 10, 9), -1 - peclet);
  EXPECT_DOUBLE_EQ(entry(a, 10, 10), 6 + peclet);
  EXPECT_DOUBLE_EQ(entry(a, 10, 11), -1);
  EXPECT_DOUBLE_EQ(entry(a, 16, 17), -1 - peclet);  // and back along the opposite wall
}

TEST(Gallery, ElasticityHasFullBlocksOfTheKnownBrick) {
  const HostCsr brick = gallery_matrix("elasticity3d", 1);
  ASSERT_EQ(brick.rows, 12);
  EXPECT_EQ(brick.nonzeros(), 144);
  const double modulus = 0.5 + 1.5 * gallery::uniform_noise({0, 0, 0});
  const double lambda = modulus * 0.3 / (1.3 * 0.4);
  const double mu = modulus / 2.6;
  EXPECT_NEAR(entry(brick, 0, 0), (lambda + 4 * mu) / 9, 1e-15);
  EXPECT_NEAR(entry(brick, 0, 1), (lambda + mu) / 12, 1e-15);
  EXPECT_EQ(gallery_matrix("elasticity3d", 4).nonzeros(), 9 * 13 * 13 * 10);
}

TEST(Gallery, ElasticityFeelsNoRigidMotionAwayFromTheClamp) {
  const HostCsr a = gallery_matrix("elasticity3d", 3);
  const auto displacement = [](int unknown) {
    const int x = unknown / 3 % 4, y = unknown / 12 % 4, z = unknown / 48 + 1;
    return std::array{1 + 2 * z - 3 * y, 4 + 3 * x - 5 * z, 7 + 5 * y - 2 * x}[unknown % 3];
  };
  for (std::int64_t row = 48; row < a.rows; ++row) {
    double force = 0;
    for (const std::int32_t column : columns_of(a, row))
      force += entry(a, row, column) * displacement(column);
    EXPECT_NEAR(force, 0, 1e-13) << row;
  }
}

TEST(Gallery, ParsesItsSpec) {
  const GallerySpec spec = parse_gallery_spec("gallery:poisson3d:200").value_or(GallerySpec{});
  EXPECT_EQ(spec.name, "poisson3d");
  EXPECT_EQ(spec.side, 200);
  EXPECT_FALSE(parse_gallery_spec("gallery.mtx"));
  EXPECT_THAT([] { parse_gallery_spec("gallery:poison:3"); }, fails_with("it has poisson2d, poisson3d"));
  for (const auto* text : {"gallery:poisson2d", "gallery:poisson2d:", "gallery:poisson2d:1e3"}) {
    EXPECT_THAT([&] { parse_gallery_spec(text); }, fails_with("as in gallery:poisson2d:100"));
  }
  EXPECT_THAT([] { parse_gallery_spec("gallery:poisson2d:99999999999999999999"); }, fails_with("too large"));
}

TEST(Gallery, RefusesSidesOutOfRange) {
  EXPECT_THAT([] { gallery_matrix("poisson2d", 0); }, fails_with("at least 1"));
  EXPECT_THAT([] { gallery_matrix("poisson3d", 1300); }, fails_with("2.2e+09 rows"));
  EXPECT_THAT([] { gallery_matrix("elasticity3d", std::numeric_limits<std::int64_t>::max()); },
              fails_with("too large"));
}

}  // namespace
}  // namespace headrace
