// The products of tall matrices, in both forms, against plain loops.
#include "dense/panels.hpp"

#include <gmock/gmock.h>

#include "support/devices.hpp"
#include "support/matrices.hpp"

namespace headrace::testing {
namespace {

using dense::Into;
using dense::panel_width;
using dense::PanelSpan;

class Panels : public OnEachDevice {
 protected:
  Device& device() const { return *device_of(context()); }

  static double at(const Vector& all, Count rows, Count row, Count column) {
    return all[(column / panel_width * rows + row) * panel_width + column % panel_width];
  }

  static auto is_near(const Vector& expected) {
    return ::testing::Pointwise(::testing::DoubleNear(1e-10), expected);
  }
};
RUN_ON_EACH_DEVICE(Panels);

TEST_P(Panels, InnerProductsAreThoseOfPlainLoops) {
  for (const auto [rows, left, right] : {std::array{1, 1, 1}, {37, 5, 2}, {1300, 3, 1}, {256, 4, 3}}) {
    const Vector a = random_vector(rows * left * panel_width, 1);
    const Vector b = random_vector(rows * right * panel_width, 2);
    Vector expected;
    for (int j = 0; j < right * panel_width; ++j) {
      for (int i = 0; i < left * panel_width; ++i) {
        double& sum = expected.emplace_back();
        for (int row = 0; row < rows; ++row) sum += at(a, rows, row, i) * at(b, rows, row, j);
      }
    }
    const Buffer<double> own_a = buffer_of(device(), a);
    const Buffer<double> own_b = buffer_of(device(), b);
    for (const auto product : {dense::inner_products, dense::inner_products_by_warps})
      EXPECT_THAT(product(device(), {own_a.data(), rows, left}, {own_b.data(), rows, right}),
                  is_near(expected));
  }
}

TEST_P(Panels, CombinationsOverwriteOrAddAndMayReplaceOneOfTheirOwn) {
  constexpr int rows = 301;
  constexpr int panels = 3;
  constexpr int depth = panels * panel_width;
  const Vector x = random_vector(rows * depth, 1);
  const Vector c = random_vector(depth * depth, 2);
  Vector product(x.size());
  for (Count place = 0; place < std::ssize(x); ++place) {
    const Count column = place / (rows * panel_width) * panel_width + place % panel_width;
    for (int k = 0; k < depth; ++k)
      product[place] += at(x, rows, place / panel_width % rows, k) * c[column * depth + k];
  }
  Vector sum = product;
  std::ranges::transform(sum, x, sum.begin(), std::plus());

  for (const auto combine : {dense::combine, dense::combine_by_warps}) {
    const Buffer<double> own_x = buffer_of(device(), x);
    const Buffer<double> own_y = buffer_of(device(), x);
    const PanelSpan from = {own_x.data(), rows, panels};
    combine(device(), from, c.data(), {own_y.data(), rows, panels}, Into::add);
    EXPECT_THAT(own_y.to_host(), is_near(sum));
    combine(device(), from, c.data(), {own_y.data(), rows, panels}, Into::overwrite);
    EXPECT_THAT(own_y.to_host(), is_near(product));
    combine(device(), from, c.data(), from.part(2), Into::overwrite);
    EXPECT_THAT(to_host(device(), from[2], rows * panel_width),
                is_near({product.begin(), product.begin() + rows * panel_width}));
  }
}

}  // namespace
}  // namespace headrace::testing
