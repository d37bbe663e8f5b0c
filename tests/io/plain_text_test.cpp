// Vectors as plain numbers, the way people save them.
#include "io/fixtures.hpp"

namespace headrace::testing {
namespace {

using ::testing::HasSubstr;
using PlainText = FileTest;

TEST_F(PlainText, ReadsOneColumn) {
  for (const char* text : {
           "1.5\n-2\n300\n",
           "1.5\n-2\n300",
           "b\r1.5\r-2\r300\r\n",
           "1.5\r\r\n-2\r\r\n300\r\r\n",
           "\xef\xbb\xbf+1.5\r\n-2.\r\n3.0D+02\r\n",
           "\n\n  1.5  \n\n\t-2\n3e2\n\n",
           "# saved today\n1.5 # first\n% note\n-2\n300\n",
           "Load case 3\n\nforce (N)\n1.5\n-2\n300\n",
           "\xd1\x81\xd0\xb8\xd0\xbb\xd0\xb0\n1.5\n-2\n300\n",
           "\"b\"\n\"1.5\"\n\"-2\"\n'300'\n",
           "1.5,\n-2,\n,\n300,\n",
           "\tb\n0\t1.5\n1\t-2\n2\t300\n",
           "\"x\"\n\"1\" 1.5\n\"2\" -2\n\"3\" 300\n",
           ",0\n0,1.5\n1,-2\n2,300\n",
           ",load\nwest,1.5\nmid,-2\neast,300\n",
           "\"x\"\n\"west\" 1.5\n\"mid\" -2\n\"east\" 300\n",
           "\"\",\"x\"\n\"1\",1.5\n\"2\",-2\n\"last\",300\n",
       }) {
    EXPECT_EQ(vectors(text), (Rows{{1.5}, {-2}, {300}})) << text;
  }
}

TEST_F(PlainText, ReadsColumnsWithAnySeparator) {
  for (const char* text : {
           "1.5 2\n3 -4\n5 6\n",
           "1.5\t2\n3\t-4\n5\t6\n",
           "1.5,2\n3,-4\n5,6\n",
           "1.5 , 2\n3,\t-4\n5, 6\n",
           "sep=;\nload;heat\n1.5;2;\n3;-4;\n;;\n5;6;\n",
           "\tResults\n\t1.5\t2\n\t3\t-4\n\t5\t6\n",
           "Results\n\"1.5\",\"2\"\n\"3\",\"-4\"\n\"5\",\"6\"\n",
           "1.5|2\n3|-4\n5|6\n",
           "Results, final\n\"load, N\",heat\n\"1.5\",\"2\"\n3,-4\n5,6\n",
           ",0,1\n0,1.5,2\n1,3,-4\n2,5,6\n",
       }) {
    EXPECT_EQ(vectors(text), (Rows{{1.5, 2}, {3, -4}, {5, 6}})) << text;
  }
}

TEST_F(PlainText, DoesNotGuessAtCommas) {
  for (const char* text : {"1,5\n-2,25\n", "b\n1,5e-3\n2,0\n", "1,234.5\n2,000.25\n", "1.234,5\n2,5\n"}) {
    EXPECT_THAT(vectors_error(text), HasSubstr("could be one number or several")) << text;
  }
  for (const char* text : {"1,5;2,5\n", "1,5\t2,5\n", "\"1,5\"\n", "1\n2,5\n", "1,5\n2\n"}) {
    EXPECT_THAT(vectors_error(text), HasSubstr("point")) << text;
  }
  EXPECT_EQ(vectors("a,b\n1,5\n-2,25\n"), (Rows{{1, 5}, {-2, 25}}));
  EXPECT_EQ(vectors("1, 5\n-2, 25\n"), (Rows{{1, 5}, {-2, 25}}));
  EXPECT_EQ(vectors("1,5\n2,-25\n"), (Rows{{1, 5}, {2, -25}}));
}

TEST_F(PlainText, DoesNotTakeABadFirstRowForAHeading) {
  for (const char* row : {"1.2.3", "12x", "NaN", "NA", "#DIV/0!", "about 1.5", "\u22121.5", "\uff11"}) {
    EXPECT_THAT(vectors_error(std::string("b\n") + row + "\n2\n"), HasSubstr("input, line 2: ")) << row;
  }
  EXPECT_THAT(vectors_error("x,2\n1.5,3\n"), HasSubstr("line 1: 'x,2' could be a heading or a row"));
  EXPECT_EQ(vectors_error(",b\nwest,#N/A\neast,2\n"), "input, line 2: '#N/A' is not a number");
}

TEST_F(PlainText, NamesTheLineAndTheCause) {
  EXPECT_EQ(vectors_error("1\n\n2\ntotal\n"), "input, line 4: 'total' is not a number");
  EXPECT_EQ(vectors_error("1\n#N/A\n3\n"), "input, line 2: '#N/A' is not a number");
  EXPECT_EQ(vectors_error("1\ninf\n"), "input, line 2: the value is inf, and a vector must be finite");
  EXPECT_EQ(vectors_error("# b\n1 2\n3\n"), "input, line 3: the count of columns is 1 here, but 2 in line 2");
  EXPECT_EQ(vectors_error("1;2;3\n4;;6\n"), "input, line 2: column 2 is empty");
  EXPECT_EQ(vectors_error("load,heat\n1.5,\n2,\n"), "input, line 2: column 2 is empty");
  EXPECT_EQ(vectors_error("\tb\n0\t\n1\t\n"), "input, line 2: column 2 is empty");
  EXPECT_EQ(vectors_error("# nothing\n\n"), "input: the file holds no numbers");
  EXPECT_EQ(vectors_error("a,b\n"), "input: no line starts with a number; the last is 'a,b'");
  EXPECT_THAT(vectors_error("b\n1\r2\r3\r"), HasSubstr("some lines end with CR and some with LF"));
}

TEST_F(PlainText, IsNoFormatForMatrices) {
  EXPECT_THAT(matrix_error("1 1 2.5\n2 2 2.5\n"), HasSubstr("starts with a %%MatrixMarket banner"));
}

}  // namespace
}  // namespace headrace::testing
