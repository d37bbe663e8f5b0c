// Matrices as plain numbers: triplets, dense tables, and Abaqus's entries.
#include "io/fixtures.hpp"

namespace headrace::testing {
namespace {

using ::testing::HasSubstr;
using TableMatrix = FileTest;

const Rows table_rows = {{4, -1.5}, {2, 3}};

TEST_F(TableMatrix, ReadsTriplets) {
  for (const char* text : {
           "1 1 4\n1 2 -1.5\n2 1 2\n2 2 3\n",
           "1,1,3\n0,0,1\n0,1,-1.5\n1,0,2\n0,0,3\n",
           "Stiffness\n\nRow;Column;Value\r\n1;1;4\r\n1;2;-1,5\r\n2;1;2\r\n2;2;3\r\n;;\r\n",
           "value\tcol\trow\n4\t0\t0\n-1.5\t1\t0\n2\t0\t1\n3\t1\t1\n",
           "# j i v\n1.0e+00 1.0e+00 4\n2.0e+00 1.0e+00 -1.5\n1 2 2\n2 2 3\n",
           ",i,j,a\n0,0,0,4\n1,0,1,-1.5\n2,1,0,2\n3,1,1,3\n",
           "id,row,col,a\n7,0,0,4\n8,0,1,-1.5\n9,1,0,2\n10,1,1,3\n",
           "0,1,2\n0,0,4.0\n0,1,-1.5\n1,0,2.0\n1,1,3.0\n",
           "% rows cols entries\n2 2 4\n1 1 4\n1 2 -1.5\n2 1 2\n2 2 3\n",
           "2 2 4\n0 0 4\n0 1 -1.5\n1 0 2\n1 1 3\n",
           "2 2 3\n2 1 2\n1 2 -1.5\n1 1 3\n1 1 1\n",
       }) {
    EXPECT_EQ(matrix(text), table_rows) << text;
  }
  EXPECT_EQ(matrix("1 1 5\n2 3 6\n1 2 7\n2 4 0\n"), (Rows{{5, 7, 0, 0}, {0, 0, 6, 0}}));
}

TEST_F(TableMatrix, ReadsDenseTables) {
  for (const char* text :
       {"4 -1.5\n2 3\n", "a;b\n4;-1,5\n2;3\n", ",0,1\n0,4.0,-1.5\n1,2.0,3.0\n", "0,1\n4.0,-1.5\n2.0,3.0\n"}) {
    EXPECT_EQ(matrix(text), table_rows) << text;
  }
  EXPECT_EQ(matrix("2 -1 0\n-1 2 -1\n0 -1 2\n"), (Rows{{2, -1, 0}, {-1, 2, -1}, {0, -1, 2}}));
  EXPECT_EQ(matrix("dof,u,v\n1,0.5,1\n2,-2,3\n"), (Rows{{0.5, 1}, {-2, 3}}));
  EXPECT_EQ(matrix("6\n7\n", {.format = "dense"}), (Rows{{6}, {7}}));
}

TEST_F(TableMatrix, ReadsAbaqusEntries) {
  const Rows whole = {{4, -1, 0}, {-1, 5, -2}, {0, -2, 6}};
  const std::string diagonal =
      "** Step 1\n7,1, 7,1, 4.0e+00\n7,3, 7,3, 5.0e+00\n20,1, 20,1, 6.0e+00\n7,3, 7,1, -1.\n20,1, 7,1, 0.\n";
  for (const char* rest : {"20,1, 7,3, -2.\n", "7,3, 20,1, -2.\n"})
    EXPECT_EQ(matrix(diagonal + rest, {.triangle = Triangle::refuse}), whole) << rest;
  EXPECT_EQ(matrix(diagonal + "7,1, 7,3, 9.\n"), (Rows{{4, 9, 0}, {-1, 5, 0}, {0, 0, 6}}));
  EXPECT_EQ(matrix(diagonal + "20,1, 7,3, -2.\n", {.triangle = Triangle::keep}),
            (Rows{{4, 0, 0}, {-1, 5, 0}, {0, -2, 6}}));
}

TEST_F(TableMatrix, AsksWhereTwoReadingsFit) {
  const char* square = "1 1 5\n2 2 6\n3 3 7\n";
  EXPECT_THAT(matrix_error(square), HasSubstr("--format dense or --format triplets"));
  EXPECT_EQ(matrix(square, {.format = "dense"}), (Rows{{1, 1, 5}, {2, 2, 6}, {3, 3, 7}}));
  EXPECT_EQ(matrix(square, {.format = "Triplets"}), (Rows{{5, 0, 0}, {0, 6, 0}, {0, 0, 7}}));
  EXPECT_EQ(matrix(std::string("i j v\n") + square).size(), 3);
  EXPECT_EQ(matrix(square, {.format = "triplets-0"}).size(), 4);
  EXPECT_THAT(matrix_error("1 2 3\n4 5 6\n"), HasSubstr("--format dense"));
  EXPECT_THAT(matrix_error("1 1 1 1 9\n1 2 1 2 9\n2 1 2 1 9\n2 2 2 2 9\n2 2 1 1 1\n"),
              HasSubstr("--format abaqus"));
  EXPECT_THAT(matrix_error("2 2 1\n3 3 1\n"), HasSubstr("--format triplets-0 or --format triplets-1"));
  EXPECT_THAT(matrix_error("0,1,2\n0,0,4\n0,1,1\n1,0,1\n1,1,3\n"), HasSubstr("--format heading"));
  EXPECT_THAT(matrix_error("2 2 4\n1 1 4\n2 1 1\n2 2 3\n"), HasSubstr("cut short after 3 entries"));
}

TEST_F(TableMatrix, NamesTheCause) {
  for (const auto& [cause, text] :
       NamedFiles{{"entry 3 (counting from 1) does not have whole numbers", "1 1 4\n1 2 1\n2 1.5 1\n2 2 3\n"},
                  {"line 2: the count of columns is 2", "1 1 4\n2 2\n"},
                  {"one row or column of numbers is a vector", "6\n7\n"},
                  {"one in 100 must be stored", "i j v\n1 1 1\n2000000000 1 1\n"},
                  {"this table has 2", "row,col,re,im\n1,1,4,0\n2,2,3,1\n"},
                  {"past the limit", "i j v\n1 1 1\n3000000000 1 1\n"},
                  {"starts with a %%MatrixMarket banner", "%%Market symmetric\n1 1 1\n1 1 4\n"}}) {
    EXPECT_THAT(matrix_error(text), HasSubstr(cause));
  }
  EXPECT_THAT([&] { matrix("1 2\n", {.format = "abaqus"}); }, fails_with("Abaqus writes 5"));
  EXPECT_THAT([&] { matrix("0 0 1\n", {.format = "triplets-1"}); }, fails_with("an index is 0"));
  EXPECT_THAT([&] { matrix("1\n", {.format = "dense,triplets"}); }, fails_with("contradicts"));
  EXPECT_THAT([&] { matrix("1\n", {.format = "coo"}); }, fails_with("takes dense, triplets"));
}

}  // namespace
}  // namespace headrace::testing
