// More than 2^31 non-zeros. It takes some 60 GB on the host or on the GPU, and runs with
// HEADRACE_TEST_HUGE=1.
#include "headrace/matrix.hpp"
#include "runtime/portable.hpp"
#include "support/devices.hpp"

namespace headrace::testing {
namespace {

constexpr Count row_length = 31;
constexpr Count rows = (Count{1} << 31) / row_length + 1'000'001;

// Small whole numbers, so that every order of summation gives the same bits. With `jitter` the entries leave
// their diagonals.
void fill(HostCsr& a, unsigned jitter) {
#pragma omp parallel for
  for (Count row = 0; row < rows; ++row) {
    a.row_offsets[row + 1] = (row + 1) * row_length;
    for (Count k = 0; k < row_length; ++k) {
      const std::uint64_t draw = scramble(row * row_length + k);
      a.column_indices[row * row_length + k] = static_cast<Index>(row + 8 * k + (draw & jitter));
      a.values[row * row_length + k] = static_cast<double>(draw >> 60) + 1;
    }
  }
}

Count wrong_rows(const HostCsr& a, const HostArray<double>& x, const HostArray<double>& y) {
  Count wrong = 0;
#pragma omp parallel for reduction(+ : wrong)
  for (Count row = 0; row < rows; ++row) {
    double sum = 0;
    for (Count k = row * row_length; k < (row + 1) * row_length; ++k)
      sum += a.values[k] * x[a.column_indices[k]];
    wrong += sum == y[row] ? 0 : 1;
  }
  return wrong;
}

class Huge : public OnEachDevice {};
RUN_ON_EACH_DEVICE(Huge);

TEST_P(Huge, EveryLayoutMultiplies) {
  if (!is_set("HEADRACE_TEST_HUGE")) GTEST_SKIP() << "HEADRACE_TEST_HUGE is not 1";
  HostCsr a = {.rows = rows, .columns = rows + 8 * row_length};
  a.row_offsets.resize(rows + 1);
  a.column_indices.resize(rows * row_length);
  a.values.resize(rows * row_length);
  HostArray<double> x(a.columns);
  for (Count i = 0; i < a.columns; ++i) x[i] = static_cast<double>(scramble(i) >> 54);

  const auto check = [&](Layout layout, const std::string& detail) {
    HostArray<double> y(rows, -1);
    const Matrix matrix(context(), a.view(), {.layout = layout});
    matrix.multiply(x, y);
    EXPECT_TRUE(matrix.layout_detail().starts_with(detail)) << matrix.layout_detail();
    EXPECT_EQ(wrong_rows(a, x, y), 0) << detail;
  };
  fill(a, 0);
  check(Layout::packed, "31 diagonals");
  fill(a, 7);
  check(Layout::packed, "slices");
  check(Layout::csr, "balanced tiles");
  check(Layout::ellr_t, "T = 1");
}

}  // namespace
}  // namespace headrace::testing
