// More than 2^31 non-zeros. It takes some 60 GB of the device's memory, and runs with HEADRACE_TEST_HUGE=1.
#include "headrace/matrix.hpp"
#include "sparse/huge_matrix.hpp"
#include "support/devices.hpp"

namespace headrace::testing {
namespace {

class Huge : public OnEachDevice {};
RUN_ON_EACH_DEVICE(Huge);

TEST_P(Huge, EveryLayoutMultiplies) {
  if (!is_set("HEADRACE_TEST_HUGE")) GTEST_SKIP() << "HEADRACE_TEST_HUGE is not 1";
  HugeMatrix a(*device_of(context()));
  const auto check = [&](Layout layout, const std::string& detail) {
    const Matrix matrix(context(), a.view(), {.layout = layout});
    matrix.multiply(a.x(), a.y());
    EXPECT_GT(matrix.nonzeros(), Count{1} << 31);
    EXPECT_TRUE(matrix.layout_detail().starts_with(detail)) << matrix.layout_detail();
    EXPECT_EQ(a.count_wrong_rows(), 0) << detail;
  };
  a.fill(0);
  check(Layout::packed, "31 diagonals");
  a.fill(7);
  check(Layout::packed, "slices");
  check(Layout::csr, "balanced tiles");
  check(Layout::ellr_t, "T = 1");
}

}  // namespace
}  // namespace headrace::testing
