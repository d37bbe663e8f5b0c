// Public collections of files against their manifests.
#include <cmath>
#include <numeric>

#include "io/fixtures.hpp"
#include "support/test_data.hpp"

namespace headrace::testing {
namespace {

void expect_figures(const HostCsr& matrix, const ManifestRow& row) {
  EXPECT_EQ(matrix.rows, std::stoll(row.at("rows")));
  EXPECT_EQ(matrix.columns, std::stoll(row.at("cols")));
  EXPECT_EQ(matrix.nonzeros(), std::stoll(row.at("nonzeros_full")));
  double sum = 0;
  for (std::size_t i = 0; i < matrix.values.size(); i += matrix.is_complex ? 2 : 1) sum += matrix.values[i];
  const double squares =
      std::inner_product(matrix.values.begin(), matrix.values.end(), matrix.values.begin(), 0.0);
  const double norm = std::stod(row.at("frobenius"));
  if (std::isinf(norm)) {
    EXPECT_EQ(squares, norm);
    return;
  }
  EXPECT_NEAR(sum, std::stod(row.at("sum")), 1e-13 * norm);
  EXPECT_NEAR(std::sqrt(squares), norm, 1e-13 * norm);
}

TEST(Collections, FormatTestsBehaveAsTheirManifestSays) {
  SKIP_WITHOUT_TEST_DATA();
  const auto folder = test_data() / "matrix-market";
  for (const ManifestRow& row : read_manifest(folder)) {
    SCOPED_TRACE(row.at("file"));
    const auto read = [&] { return read_matrix(folder / row.at("file"), {.allow_complex = true}); };
    if (row.at("verdict") == "invalid") {
      EXPECT_THAT(read, fails_with(row.at("file")));
    } else if (row.at("note").find("non-real diagonal") != std::string::npos) {
      EXPECT_THAT(read, fails_with("a Hermitian matrix has a real diagonal"));
    } else {
      expect_figures(read(), row);
    }
  }
}

TEST(Collections, RealMatricesHaveTheirRowsAndNonzeros) {
  SKIP_WITHOUT_TEST_DATA();
  const auto folder = test_data() / "matrices";
  for (const ManifestRow& row : read_manifest(folder)) {
    SCOPED_TRACE(row.at("file"));
    const HostCsr matrix = read_matrix(folder / row.at("file"));
    EXPECT_EQ(matrix.rows, std::stoll(row.at("rows")));
    EXPECT_EQ(matrix.nonzeros(), std::stoll(row.at("nonzeros")));
  }
}

TEST(Collections, OneMatrixReadsAlikeFromTwoFormats) {
  SKIP_WITHOUT_TEST_DATA();
  const auto read = [](const char* name) { return read_matrix(test_data() / "matrices" / name); };
  EXPECT_TRUE(same_bits(read("bcsstk01.rsa.gz"), read("bcsstk01.rb.gz")));
  EXPECT_TRUE(same_bits(read("west0479.rua.gz"), read("west0479.rb.gz")));
  EXPECT_TRUE(same_bits(read("spd-real-int32-float64.petsc.gz"), read("spd-real-int64-float64.petsc.gz")));
}

}  // namespace
}  // namespace headrace::testing
