// What a Matrix and a summary make of a caller's arrays.
#include <algorithm>
#include <cmath>
#include <limits>

#include <gmock/gmock.h>

#include "headrace/matrix.hpp"
#include "headrace/summary.hpp"
#include "runtime/buffer.hpp"
#include "support/devices.hpp"
#include "support/errors.hpp"
#include "support/matrices.hpp"

namespace headrace::testing {
namespace {

using Narrow = std::vector<std::int32_t>;
using Wide = std::vector<std::int64_t>;

class Import : public OnEachDevice {
 protected:
  Vector product_of(const CsrView& view, const Vector& x, Layout layout = Layout::automatic) const {
    Vector y(view.rows);
    Matrix(context(), view, {.layout = layout}).multiply(x, y);
    return y;
  }

  void expect_refusal(const CsrView& view, const std::string& cause) const {
    EXPECT_THAT([&] { Matrix(context(), view); }, fails_with(cause));
  }
};
RUN_ON_EACH_DEVICE(Import);

TEST_P(Import, TakesIndicesOfEitherWidth) {
  const Vector values = {1, 2, 3};
  const Vector expected = {201, 30};
  const Vector x = {1, 10, 100};
  EXPECT_EQ(product_of({2, 3, Narrow{0, 2, 3}, Narrow{0, 2, 1}, values}, x), expected);
  EXPECT_EQ(product_of({2, 3, Wide{0, 2, 3}, Wide{0, 2, 1}, values}, x), expected);
  EXPECT_EQ(product_of({2, 3, Narrow{0, 2, 3}, Wide{0, 2, 1}, values}, x), expected);
}

TEST_P(Import, SortsRowsAndSumsDuplicates) {
  const Vector values = {1, 2, 4, 8, 16};
  const Narrow offsets = {0, 0, 4, 5, 5};
  const Narrow indices = {2, 0, 2, 2, 1};
  const CsrView view = {4, 3, offsets, indices, values};
  EXPECT_EQ(Matrix(context(), view).nonzeros(), 3);
  EXPECT_THAT(product_of(view, {1, 10, 100}), ::testing::ElementsAre(0, 1302, 160, 0));
}

TEST_P(Import, ReversedRowsGiveTheSameBits) {
  const HostCsr a = irregular_mesh(60);
  HostCsr reversed = a;
  for (int row = 0; row < a.rows; ++row) {
    const auto first = a.row_offsets[row];
    const auto last = a.row_offsets[row + 1];
    std::reverse(reversed.column_indices.begin() + first, reversed.column_indices.begin() + last);
    std::reverse(reversed.values.begin() + first, reversed.values.begin() + last);
  }
  const Vector x = random_vector(a.rows);
  EXPECT_TRUE(product_of(reversed.view(), x) == product_of(a.view(), x));
}

TEST_P(Import, DoesNotKeepArraysOnTheDevice) {
  Device& device = *device_of(context());
  const HostCsr a = irregular_mesh(30);
  const Vector x = random_vector(a.rows);
  for (const Layout layout : {Layout::csr, Layout::ellr_t, Layout::packed}) {
    const auto offsets = Buffer<Count>::copy_of(device, a.row_offsets.data(), a.rows + 1);
    const auto indices = Buffer<Index>::copy_of(device, a.column_indices.data(), a.nonzeros());
    const auto values = Buffer<double>::copy_of(device, a.values.data(), a.nonzeros());
    const Matrix matrix(context(),
                        {a.rows, a.columns, std::span(offsets.data(), offsets.size()),
                         std::span(indices.data(), indices.size()), std::span(values.data(), values.size())},
                        {.layout = layout});
    device.fill_bytes(offsets.data(), 0xff, offsets.bytes());
    device.fill_bytes(indices.data(), 0xff, indices.bytes());
    device.fill_bytes(values.data(), 0xff, values.bytes());
    Vector y(a.rows);
    matrix.multiply(x, y);
    expect_product(a, x, y);
  }
}

TEST_P(Import, NamesWhatIsMalformed) {
  const Vector values = {1, 2};
  expect_refusal({-1, 2, Narrow{}, Narrow{}, {}}, "-1 x 2");
  expect_refusal({1, std::int64_t{1} << 31, Narrow{0, 0}, Narrow{}, {}}, "rows and columns");
  expect_refusal({2, 2, Narrow{0, 2}, Narrow{0, 1}, values}, "needs 3 row offsets");
  expect_refusal({2, 2, Narrow{0, 1, 2}, Narrow{0}, values}, "1 column indices but 2 values");
  expect_refusal({2, 2, Narrow{1, 2, 3}, Narrow{1, 2}, values}, "indices count from 0");
  expect_refusal({2, 2, Narrow{0, 1, 1}, Narrow{0, 1}, values}, "from 0 to 1");
  expect_refusal({3, 2, Narrow{0, 9, 1, 2}, Narrow{0, 1}, values}, "row_offsets[2] is below");
  expect_refusal({2, 2, Wide{0, std::numeric_limits<Count>::min(), 2}, Narrow{0, 1}, values}, "offsets fall");
  expect_refusal({2, 2, Narrow{0, 1, 2}, Narrow{0, 2}, values}, "column_indices[1] is out of range");
  expect_refusal({2, 2, Narrow{0, 1, 2}, Narrow{-1, 1}, values}, "column_indices[0]");
  expect_refusal({2, 2, Narrow{0, 1, 2}, Wide{0, std::int64_t{1} << 32}, values}, "column_indices[1]");
  EXPECT_EQ(context().memory_usage().bytes, 0);
}

TEST_P(Import, NamesAValueThatIsNotFinite) {
  expect_refusal(from_rows({{1, 0}, {std::nan(""), 1}}).view(), "nan in row 2, column 1");
  expect_refusal(from_rows({{1, -HUGE_VAL}, {0, 1}}).view(), "-inf in row 1, column 2");
  expect_refusal({1, 1, Narrow{0, 2}, Narrow{0, 0}, Vector{1e308, 1e308}}, "inf in row 1, column 1");
}

TEST_P(Import, Summarizes) {
  const HostCsr a = from_triplets(3, 3, {{0, 0, 1}, {0, 2, -2}, {2, 0, -2}, {2, 1, 0}, {2, 2, 4}});
  const MatrixSummary summary = summarize(context(), a.view());
  EXPECT_EQ(summary.nonzeros, 4);
  EXPECT_EQ(summary.sum, 1);
  EXPECT_EQ(summary.frobenius_norm, 5);
  EXPECT_TRUE(summary.symmetric && summary.finite);
  EXPECT_EQ(summary.shortest_row, 0);
  EXPECT_EQ(summary.longest_row, 3);
  EXPECT_EQ(summary.bandwidth, 2);
  EXPECT_EQ(summary.packed_bytes, Matrix(context(), a.view(), {.layout = Layout::packed}).stored_bytes());
  EXPECT_EQ(summary.ellr_t_bytes, Matrix(context(), a.view(), {.layout = Layout::ellr_t}).stored_bytes());
}

TEST_P(Import, SummarizesExtremes) {
  EXPECT_DOUBLE_EQ(summarize(context(), from_rows({{3e200, 4e200}}).view()).frobenius_norm, 5e200);
  EXPECT_DOUBLE_EQ(summarize(context(), from_rows({{3e-200, 4e-200}}).view()).frobenius_norm, 5e-200);
  EXPECT_EQ(summarize(context(), from_rows({{1e30, 1, -1e30}}).view()).sum, 1);
  EXPECT_FALSE(summarize(context(), from_rows({{HUGE_VAL}}).view()).finite);
  EXPECT_FALSE(summarize(context(), from_rows({{0, 1}, {-1, 0}}).view()).symmetric);
  EXPECT_EQ(summarize(context(), HostCsr().view()).frobenius_norm, 0);
}

}  // namespace
}  // namespace headrace::testing
