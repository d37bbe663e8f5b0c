// PETSc's binary files, with integers of either width.
#include <bit>
#include <cmath>
#include <complex>
#include <random>

#include "io/fixtures.hpp"

namespace headrace::testing {
namespace {

using ::testing::HasSubstr;

class Petsc : public FileTest, public ::testing::WithParamInterface<int> {
 protected:
  static std::string object(const std::vector<std::int64_t>& integers,
                            const std::vector<double>& values = {}) {
    return petsc(GetParam(), integers, values);
  }
  static std::string vector(const std::vector<double>& values) {
    return object({petsc_vector, std::ssize(values)}, values);
  }
  static std::string complex_vector(const std::vector<std::complex<float>>& values) {
    std::string bytes = object({petsc_vector, std::ssize(values)});
    for (const std::complex<float> value : values)
      bytes += petsc(
          4, {std::bit_cast<std::int32_t>(value.real()), std::bit_cast<std::int32_t>(value.imag())}, {});
    return bytes;
  }
  static std::string pattern() { return object({petsc_matrix, 2, 3, 3, 2, 1, 2, 0, 1}); }
  static std::string sample() { return pattern() + object({}, {0.1, 4, -7}); }
};

const Rows petsc_rows = {{4, 0, 0.1}, {0, -7, 0}};

TEST_P(Petsc, ReadsTheFirstMatrix) {
  EXPECT_EQ(matrix(sample()), petsc_rows);
  EXPECT_EQ(matrix(vector({1, 2}) + sample() + object({petsc_matrix, 1, 1, -1}, {5})), petsc_rows);
  EXPECT_EQ(matrix(object({petsc_matrix, 2, 3, -1}, {4, 0, 0.1, 0, -7, 0})), petsc_rows);
  EXPECT_EQ(matrix(object({petsc_matrix, 1, 1, 0, 0})), (Rows{{0}}));
  through_pipe(compress(sample(), "gzip"),
               [&](const std::string& pipe) { EXPECT_EQ(rows_of(read_matrix(pipe)), petsc_rows); });
}

TEST_P(Petsc, GivesTheVectorsBesideAMatrix) {
  const std::string system = sample() + vector({1, 2}) + vector({3, 4}) + vector({5});
  EXPECT_EQ(vectors(system), (Rows{{1}, {2}}));
  EXPECT_EQ(vectors(system, VectorRole::guess), (Rows{{3}, {4}}));
  EXPECT_THAT(vectors_error(system, VectorRole::coordinates), HasSubstr("no coordinates"));
  EXPECT_THAT(vectors_error(sample() + vector({1, 2}), VectorRole::guess), HasSubstr("no starting guess"));
  EXPECT_EQ(vectors_error(sample()), "input: the file holds a 2 x 3 matrix and no right-hand side");
}

TEST_P(Petsc, ReadsVectorsAlone) {
  constexpr std::int64_t index_set = 1211218;
  EXPECT_EQ(vectors(vector({1, 2}) + object({index_set, 1, 0}) + vector({3, 4})), (Rows{{1, 3}, {2, 4}}));
  EXPECT_EQ(vectors(object({petsc_matrix, 2, 1, -1}, {1, 2}), VectorRole::guess), (Rows{{1}, {2}}));
  EXPECT_THAT(vectors_error(vector({1, 2}) + vector({3})), HasSubstr("lengths 2 and 1"));
  EXPECT_THAT(matrix_error(vector({1, 2})), HasSubstr("holds no matrix"));
}

TEST_P(Petsc, NamesTheCause) {
  for (const auto& [cause, bytes] : NamedFiles{
           {"complex", pattern() + object({}, {1, 0, 2, 0, 3, 0}) + vector({})},
           {"single precision", pattern() + std::string(12, '?') + vector({1, 2, 3})},
           // The vector of no values fills the room that doubles would take.
           {"single precision", object({petsc_matrix, 1, 4, GetParam() / 2, GetParam() / 2}) +
                                    (GetParam() == 4 ? object({0, 1}) : object({0, 1, 2, 3})) +
                                    std::string(std::size_t{2} * GetParam(), '?') + vector({})},
           {"damaged", sample() + "junk"},
           {"size -1 x 2 is negative", object({petsc_matrix, -1, 2, 0})},
           {"entries is negative", object({petsc_matrix, 1, 2, -2})},
           {"row 1 (counting from 0) has the length -1", object({petsc_matrix, 2, 2, 1, 1, -1})},
           {"more than the 1 entries", object({petsc_matrix, 2, 2, 1, 1, 1})},
           {"hold 1 entries, but the header declares 2", object({petsc_matrix, 1, 2, 2, 1})},
           {"index 2 is out of range: 0 to 1", object({petsc_matrix, 1, 2, 1, 1, 2}, {1})},
           {"after 1 of 2000000000 row lengths", object({petsc_matrix, 2'000'000'000, 1, 2'000'000'000, 1})},
           {"after 0 of 2000000000 column", object({petsc_matrix, 1, 1, 2'000'000'000, 2'000'000'000})},
           {"after 1 of 1000000000000 values", object({petsc_matrix, 1'000'000, 1'000'000, -1}, {1})},
           {"after 1 of 2000000000 values", object({petsc_vector, 2'000'000'000}, {1})},
       }) {
    EXPECT_THAT(matrix_error(bytes), HasSubstr(cause));
  }
}

TEST_P(Petsc, RefusesValuesThatLookLikeComplexFloats) {
  using Values = std::vector<std::complex<float>>;
  for (const Values& values :
       {Values{{4, 1}, {-1, 0}}, Values{{2, 0.1}, {-1, 0.3}}, Values{{0, 2}}, Values{{2, 0}, {-1, 0}},
        Values{{0.1, 0}, {0.3, 0}, {1.7, 0}}, Values{{2e5, 0}, {-1e5, 0}}}) {
    EXPECT_THAT(vectors_error(complex_vector(values)), HasSubstr("--format petsc-complex64")) << values[0];
  }
  EXPECT_EQ(vectors_with(complex_vector({{2, 0}, {-1, 0}}), {.format = "petsc-complex64"}),
            (Rows{{2}, {-1}}));
  EXPECT_THAT([&] { vectors_with(complex_vector({{4, 1}}), {.format = "petsc-complex64"}); },
              fails_with("the values are complex"));
  const double odd = std::bit_cast<double>(0x40800000'3F800000);
  EXPECT_EQ(vectors_with(vector({odd}), {.format = "petsc-real"}), (Rows{{odd}}));
}

TEST_P(Petsc, ReadsComplexValues) {
  const ReadOptions options = {.allow_complex = true};
  const std::string a = pattern() + object({}, {0.1, 1, 0, 4, -7, 0});
  const std::string system =
      a + object({petsc_vector, 2}, {1, 0, 2, 3}) + object({petsc_vector, 2}, {5, 0, 6, 0});
  EXPECT_EQ(matrix(system, options), (Rows{{0, 4, 0, 0, 0.1, 1}, {0, 0, -7, 0, 0, 0}}));
  EXPECT_EQ(vectors_with(system, options), (Rows{{1, 0}, {2, 3}}));
  EXPECT_THAT(matrix_error(system), HasSubstr("allow_complex"));
  // With no imaginary part, they are real.
  EXPECT_EQ(vectors_with(system, {.role = VectorRole::guess, .allow_complex = true}), (Rows{{5}, {6}}));
  EXPECT_EQ(vectors_with(object({petsc_vector, 1}, {0, 1}) + object({petsc_vector, 1}, {2, 0}), options),
            (Rows{{0, 1, 2, 0}}));
  EXPECT_THAT([&] { vectors_with(a + object({petsc_vector, 2}, {1, 0}), options); },
              fails_with("ends after 1 of 2 values"));

  EXPECT_EQ(
      vectors_with(complex_vector({{4, 1}, {0, -2}}), {.format = "petsc-complex64", .allow_complex = true}),
      (Rows{{4, 1}, {0, -2}}));
  const std::string round = object({petsc_vector, 2}, {4, 2, -1, 0});
  EXPECT_THAT([&] { vectors_with(round, options); }, fails_with("--format petsc-complex128"));
  EXPECT_EQ(vectors_with(round, {.format = "petsc-complex128", .allow_complex = true}),
            (Rows{{4, 2}, {-1, 0}}));
}

TEST_P(Petsc, TakesNoQuadruplePrecisionForComplex) {
  std::mt19937_64 random(1);
  std::normal_distribution<double> normal;
  // Whole numbers, widened doubles, and numbers with all their digits.
  for (int trial = 0; trial < 60; ++trial) {
    std::vector<double> words;
    for (int i = 0; i < 30; ++i) {
      const double value = trial % 3 == 0 ? std::round(1000 * normal(random)) + 0.5 : normal(random);
      const auto bits = std::bit_cast<std::uint64_t>(value);
      const std::uint64_t exponent = std::ilogb(value) + 16383;
      words.push_back(std::bit_cast<double>(bits >> 63 << 63 | exponent << 48 | bits << 12 >> 16));
      words.push_back(std::bit_cast<double>(trial % 3 == 2 ? random() : bits << 60));
    }
    EXPECT_THAT([&] { vectors_with(object({petsc_vector, 30}, words), {.allow_complex = true}); },
                fails_with("quadruple precision"))
        << trial;
  }
}

TEST_P(Petsc, TakesDoublesOfEveryOrigin) {
  std::mt19937 random(1);
  std::normal_distribution<double> normal;
  const std::vector<std::function<double()>> origins = {
      [&] { return normal(random); },
      [&] { return static_cast<float>(normal(random)); },
      [&] { return std::round(1e6 * normal(random)); },
      [&] { return std::round(100 * normal(random)) / 100; },
      [&] { return std::round(1e4 * normal(random)) / 1024; },
      [&] { return std::ldexp(std::round(5000 * normal(random)), -60); },
      [&] { return std::exp(40 * normal(random)); }};
  for (const auto& draw : origins) {
    for (int trial = 0; trial < 20; ++trial) {
      std::vector<double> values(30);
      std::ranges::generate(values, draw);
      EXPECT_EQ(vectors_error(vector(values)), "no error") << values[0];
    }
  }
}

TEST_P(Petsc, NoticesAFileCutAnywhere) {
  for (std::size_t length = GetParam(); length < sample().size(); ++length) {
    EXPECT_THAT(matrix_error(sample().substr(0, length)), HasSubstr("cut short")) << length;
  }
}

TEST_P(Petsc, ReadsOnToTheChecksum) {
  std::string bytes = compress(sample() + vector(std::vector(100'000, 1.0)), "gzip");
  bytes[bytes.size() - 6] ^= 1;
  EXPECT_THAT(matrix_error(bytes), HasSubstr("damaged"));
}

INSTANTIATE_TEST_SUITE_P(Widths, Petsc, ::testing::Values(4, 8));

}  // namespace
}  // namespace headrace::testing
