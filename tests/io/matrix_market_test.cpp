// Small Matrix Market files: each kind, each spelling and each mistake.
#include <cmath>

#include "io/fixtures.hpp"

namespace headrace::testing {
namespace {

using ::testing::HasSubstr;
using MatrixMarket = FileTest;

std::string mtx(const std::string& kind, const std::string& body) {
  return "%%MatrixMarket matrix " + kind + "\n" + body;
}
std::string general(const std::string& body) { return mtx("coordinate real general", body); }
std::string symmetric(const std::string& body) { return mtx("coordinate real symmetric", body); }

TEST_F(MatrixMarket, SortsSumsAndDropsZeros) {
  EXPECT_EQ(matrix(general("3 3 7\n3 3 1\n1 3 2\n1 1 4\n1 3 0.5\n2 2 0\n3 1 7\n3 1 -7\n")),
            (Rows{{4, 0, 2.5}, {0, 0, 0}, {0, 0, 1}}));
}

TEST_F(MatrixMarket, SumsDuplicatesInTheOrderOfTheFile) {
  EXPECT_EQ(matrix(general("1 2 4\n1 2 1e16\n1 1 5\n1 2 -1e16\n1 2 1\n")), (Rows{{5, 1}}));
  EXPECT_EQ(matrix(general("1 2 4\n1 2 1\n1 1 5\n1 2 1e16\n1 2 -1e16\n")), (Rows{{5, 0}}));
}

TEST_F(MatrixMarket, MirrorsEitherTriangleOrAMixOfThem) {
  const Rows expected = {{1, 2, 3}, {2, 0, 0}, {3, 0, 0}};
  EXPECT_EQ(matrix(symmetric("3 3 3\n1 1 1\n2 1 2\n3 1 3\n")), expected);
  EXPECT_EQ(matrix(symmetric("3 3 3\n1 1 1\n1 2 2\n1 3 3\n")), expected);
  EXPECT_EQ(matrix(symmetric("3 3 4\n1 1 1\n1 2 2\n3 1 1\n3 1 2\n")), expected);
  EXPECT_EQ(matrix(mtx("coordinate real hermitian", "3 3 3\n1 1 1\n2 1 2\n3 1 3\n")), expected);
  EXPECT_EQ(matrix(mtx("coordinate integer skew-symmetric", "2 2 1\n2 1 5\n")), (Rows{{0, -5}, {5, 0}}));
  EXPECT_EQ(matrix(mtx("coordinate pattern symmetric", "2 2 2\n2 1\n2 2")), (Rows{{0, 1}, {1, 1}}));
}

TEST_F(MatrixMarket, RefusesASymmetricFileWithBothTriangles) {
  EXPECT_THAT(matrix_error(symmetric("3 3 3\n1 1 1\n3 2 5\n2 3 5\n")), HasSubstr("both (2, 3) and (3, 2)"));
}

TEST_F(MatrixMarket, ReadsArraysByColumn) {
  EXPECT_EQ(matrix(mtx("array real general", "2 3\n1\n2\n3\n0\n5\n6\n")), (Rows{{1, 3, 5}, {2, 0, 6}}));
  EXPECT_EQ(matrix(mtx("array real symmetric", "3 3\n1\n2\n3\n4\n5\n6\n")),
            (Rows{{1, 2, 3}, {2, 4, 5}, {3, 5, 6}}));
  EXPECT_EQ(matrix(mtx("array real skew-symmetric", "3 3\n1\n2\n3\n")),
            (Rows{{0, -1, -2}, {1, 0, -3}, {2, 3, 0}}));
}

TEST_F(MatrixMarket, ReadsVectorsInEveryForm) {
  const Rows expected = {{1.5}, {0}, {-3}};
  EXPECT_EQ(vectors(mtx("array real general", "3 1\n1.5\n0\n-3\n")), expected);
  EXPECT_EQ(vectors(general("3 1 3\n3 1 -1\n1 1 1.5\n3 1 -2\n")), expected);
  EXPECT_EQ(vectors("%%MatrixMarket vector array real general\n3\n1.5\n0\n-3\n"), expected);
  EXPECT_EQ(vectors("%%MatrixMarket vector coordinate real general\n3 2\n1 1.5\n3 -3\n"), expected);
  EXPECT_EQ(vectors("% saved today\n" + general("2 2 1\n2 1 4\n")), (Rows{{0, 0}, {4, 0}}));
}

TEST_F(MatrixMarket, ReadsEmptyShapes) {
  EXPECT_EQ(matrix(general("0 0 0\n")), Rows{});
  EXPECT_EQ(matrix(general("2 1 0")), (Rows{{0}, {0}}));
  EXPECT_EQ(matrix(mtx("array real general", "2 0\n")), Rows(2));
  EXPECT_EQ(vectors(mtx("array real general", "0 1\n")), Rows{});
}

TEST_F(MatrixMarket, ReadsUntidyFilesAsTheCleanOne) {
  for (const std::string& text : {
           general("2 2 2\n1 1 1.5\n2 1 -200"),
           "\xef\xbb\xbf" + general("2 2 2\n1 1 1.5\n2 1 -200\n"),
           mtx("coordinate real general\r", "% note\r\n\r\n2 2 2\r\n1 1 1.5\r\n2 1 -200\r\n\r\n"),
           general("\n  2\t2\t2 % size\n\n\t1\t1\t1.5\t\n% note\n  2  1  -200 % last\n\n\n"),
           std::string("%%MatrixMarket matrix coordinate real general\r% note\r2 2 2\r1 1 1.5\r2 1 -200\r"),
           general("2 2 2\n+1 01 +1.5\n2.0 1e0 -2.0D+02\n"),
           general("2 2 2\n1 1 .15d1\n2 1 -2.E2\n"),
           std::string("\n %MATRIXMARKET Matrix COORDINATE Double General\n2 2 2\n1 1 1.5\n2 1 -200\n"),
       }) {
    EXPECT_EQ(matrix(text), (Rows{{1.5, 0}, {-200, 0}})) << text;
  }
}

TEST_F(MatrixMarket, ReadsTheEndsOfTheRange) {
  EXPECT_EQ(matrix(general("1 4 4\n1 1 1.7976931348623157e308\n1 2 5e-324\n1 3 1e-400\n1 4 0.25-101\n")),
            (Rows{{1.7976931348623157e308, 5e-324, 0, 0.25e-101}}));
  EXPECT_THAT(matrix_error(general("1 1 1\n1 1 1e400\n")), HasSubstr("outside the range of double"));
}

TEST_F(MatrixMarket, PassesNanInAMatrixButNotInAVector) {
  const std::string text = general("2 1 2\n1 1 -Inf\n2 1 NaN\n");
  const Rows rows = matrix(text);
  EXPECT_EQ(rows[0][0], -INFINITY);
  EXPECT_TRUE(std::isnan(rows[1][0]));
  EXPECT_EQ(vectors_error(text), "input, line 3: the value is -inf, and a vector must be finite");
}

TEST_F(MatrixMarket, NamesTheLineAndTheCause) {
  const std::map<std::string, std::string> causes = {
      {mtx("coordinate complex general", "1 1 1\n1 1 1 0\n"), "line 1: the values are complex"},
      {mtx("coordinate real", "1 1 0\n"),
       "line 1: the banner '%%MatrixMarket matrix coordinate real' does not"},
      {mtx("sparse real general", "1 1 0\n"), "line 1: the banner's format is 'sparse'"},
      {mtx("array pattern general", "1 1\n"), "line 1: an array cannot be a pattern"},
      {mtx("array real general", "2 2\n1 2\n3 4\n"), "line 3: the entry has too many fields"},
      {mtx("coordinate real skew-symmetric", "2 2 1\n1 1 3\n"), "line 3: a skew-symmetric matrix has a zero"},
      {symmetric("2 3 0\n"), "line 2: the banner declares a symmetry, but 2 x 3 is not square"},
      {general("% only this\n"), "the file ends before its size line"},
      {general("2 2\n"),
       "line 2: the size line is '2 2'; it must be whole numbers for: rows, columns, entries"},
      {general("2 -2 0\n"), "line 2: the size line '2 -2 0' has a negative number"},
      {general("2 2 2\n1 1 1\n0 1 1\n"),
       "line 4: the row index is 0, out of range: Matrix Market counts from 1"},
      {general("2 2 1\n\n1 3 1\n"), "line 4: the column index 3 is out of range: 1 to 2"},
      {general("2 2 1\n18446744073709551617 1 1\n"), "line 3: the row index '18446744073709551617'"},
      {general("2 2 1\n1 1.5 1\n"), "line 3: the column index '1.5' is not a whole number"},
      {general("2 2 1\n1 1\n"), "line 3: the entry has too few fields"},
      {general("2 2 1\n1 1 1 1\n"), "line 3: the entry has too many fields"},
      {general("2 2 1\n1 1 1,5\n"), "line 3: '1,5' is not a number; write a decimal point"},
      {general("2 2 1\n1 1 1-2\n"), "line 3: '1-2' is not a number"},
      {general("2 2 1\n1 1 \x1b[2J\n"), "line 3: '\\x1b[2J' is not a number"},
      {general("2 2 3\n1 1 1\n"),
       "line 2: the file has fewer entries than the 3 declared here: it ends after 1"},
      {general("2 2 1\n1 1 1\n2 2 1\n"), "line 2: the file has more entries than the 1 declared here"},
      {"%%MatrixMarket matrix array real general\r1 1\r\rx\r", "line 4: 'x' is not a number"},
  };
  for (const auto& [text, cause] : causes) EXPECT_THAT(matrix_error(text), HasSubstr(cause)) << text;
}

TEST_F(MatrixMarket, RefusesHugeClaimsOfATinyFile) {
  EXPECT_THAT(matrix_error(general("9 9 1000000000000\n1 1 1\n")),
              HasSubstr("than the 1000000000000 declared"));
  EXPECT_THAT(matrix_error(general("2000000000 2000000000 1\n1 1 1\n")), HasSubstr("only 1 entries"));
  EXPECT_THAT(matrix_error(general("2000000000 2000000000 1000000000000\n1 1 1\n")),
              HasSubstr("ends after 1"));
  EXPECT_THAT(matrix_error(general("3000000000 1 1\n1 1 1\n")), HasSubstr("past the limit of 2146435071"));
  EXPECT_THAT(matrix_error(mtx("array real general", "2000000000 2000000000\n1\n")),
              HasSubstr("ends after 1"));
  EXPECT_THAT(matrix_error(mtx("array real general", "2000000000 0\n")), HasSubstr("only 0 entries"));
  EXPECT_THAT(vectors_error(general("100000 100000 1\n1 1 1\n")), HasSubstr("only 1 entries"));
}

}  // namespace
}  // namespace headrace::testing
