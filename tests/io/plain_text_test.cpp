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
  for (const char* text : {"1\n2,5\n", "1,5\n2\n", "1,5 2,5\n", "1 234,5\t2 345,5\n", "1.234;2,5\n"}) {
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

TEST_F(PlainText, ReadsASpreadsheetsDecimalCommas) {
  for (const char* text : {"1,5;2\n-0,25;3,125\n", "Last, kN;Wärme\r\n1,5;2\r\n-0,25;3,125\r\n;\r\n",
                           "load case\theat\n1,5\t2\n-2,5E-1\t3,125\n", "\"1,5\",2\n\"-0,25\",\"3,125\"\n",
                           ";0;1\n0;1,5;2,0\n1;-0,25;3,125\n"}) {
    EXPECT_EQ(vectors(text), (Rows{{1.5, 2}, {-0.25, 3.125}})) << text;
  }
  EXPECT_THAT(vectors_error("1,250\t2\n3\t4,000\n"), HasSubstr("decimals or thousands"));
  EXPECT_EQ(vectors_with("1,250\t2\n", {.format = "decimal-comma"}), (Rows{{1.25, 2}}));
  EXPECT_THAT(vectors_error("1,5;2\n3;4.5\n"), HasSubstr("line 2: '4.5' has a point"));
  EXPECT_THAT(vectors_error("1;2\n3,5;4\n5;6.5\n"), HasSubstr("some numbers have a point and some a comma"));
}

TEST_F(PlainText, DoesNotTakeAUnitForASecondColumn) {
  for (const std::string heading : {"Last, kN", "Last,kN", "load,[lbf]", "Сила, кН"}) {
    const std::string text = heading + "\n1,5\n0,5\n1,25\n";
    EXPECT_THAT(vectors_error(text), HasSubstr("--format decimal-comma")) << heading;
    EXPECT_EQ(vectors_with(text, {.format = "decimal-comma"}), (Rows{{1.5}, {0.5}, {1.25}}));
    EXPECT_EQ(vectors_with(text, {.format = "decimal-point"}), (Rows{{1, 5}, {0, 5}, {1, 25}}));
  }
  EXPECT_THAT(vectors_error("a,b\n1,05\n2,5\n"), HasSubstr("one number or several"));
  EXPECT_EQ(vectors_with("1\n2,5\n", {.format = "decimal-comma"}), (Rows{{1}, {2.5}}));
  EXPECT_EQ(vectors_with("1.5,2\n", {.format = "decimal-comma"}), (Rows{{1.5, 2}}));
}

TEST_F(PlainText, LeavesOutColumnsThatNumberTheRows) {
  for (const char* text : {"node,load\n1,1\n2,0\n3,7\n", "Node No.;Load\n10;1\n20;0\n35;7\n",
                           "load, NODE_ID\n1, 0\n0, 1\n7, 2\n", "node id\tload (kN)\n1\t1\n2\t0\n3\t7\n",
                           "# node load\n1.0e0 1\n2.0e0 0\n3.0e0 7\n", "#,load\n1, 1\n2, 0\n3, 7\n",
                           "node,load\n-,kN\n1,1\n2,0\n3,7\n", "\t0\n0\t1\n1\t0\n2\t7\n",
                           "Title\n\"\"\nb\n1\n0\n7\n", "node,dof,load\n1,1,1\n1,2,0\n2,1,7\n",
                           ",Unnamed: 0,b\n0,0,1\n1,1,0\n2,2,7\n", "node,load\nN1,1\nN2,0\nN3,7\n"}) {
    EXPECT_EQ(vectors(text), (Rows{{1}, {0}, {7}})) << text;
  }
  const char* shuffled = "node,load\n2,1\n1,0\n";
  EXPECT_THAT(vectors_error(shuffled), HasSubstr("does not rise at row 2"));
  EXPECT_EQ(vectors_with(shuffled, {.format = "labels"}), (Rows{{1}, {0}}));
  EXPECT_EQ(vectors_with(shuffled, {.format = "no-labels"}), (Rows{{2, 1}, {1, 0}}));
}

TEST_F(PlainText, AsksAboutAColumnThatCounts) {
  const char* named = "Knoten;Last\n1;1\n2;0\n3;7\n";
  EXPECT_THAT(vectors_error(named), HasSubstr("--format labels"));
  EXPECT_EQ(vectors_with(named, {.format = "labels"}), (Rows{{1}, {0}, {7}}));
  EXPECT_EQ(vectors("b1,b2\n1,4\n2,5\n3,6\n"), (Rows{{1, 4}, {2, 5}, {3, 6}}));
  EXPECT_EQ(vectors_with("0.5 1\n2 3\n", {.format = "labels"}), (Rows{{0.5, 1}, {2, 3}}));
  std::string unnamed;
  for (int row = 1; row <= 10; ++row) unnamed += std::to_string(row) + " 0.5\n";
  EXPECT_THAT(vectors_error(unnamed), HasSubstr("--format labels"));
}

TEST_F(PlainText, KnowsTheHeadingOfPandas) {
  EXPECT_EQ(vectors_error("0\n1.0\n\"\"\n1.0\n"), "input, line 3: column 1 is empty");
  EXPECT_EQ(vectors_error("b\n\"\"\n1.0\n"), "input, line 2: column 1 is empty");
  EXPECT_EQ(vectors_with("0\n1.0\n0.5\n", {.rows = 2}), (Rows{{1}, {0.5}}));
  EXPECT_EQ(vectors_with("0,1\n1.5,2.5\n3.5,4.5\n", {.rows = 2}), (Rows{{1.5, 2.5}, {3.5, 4.5}}));
  EXPECT_EQ(vectors("0,1,2\n1.5,2.5,3.5\n"), (Rows{{1.5, 2.5, 3.5}}));
  for (const char* values : {"0\n0.5\n0.25\n", "0\n1\n2\n", "0\n1.0\n0\n"})
    EXPECT_EQ(vectors_with(values, {.rows = 3}).size(), 3) << values;

  // One value short; a row of missing values; whole numbers.
  for (const auto& [text, rows] :
       {std::pair{"0\n1.0\n1.0\n", 3}, {"0,1\n1.5,2.5\n,\n1.5,2.5\n", 3}, {"0\n6\n7\n", 2}}) {
    EXPECT_THAT(([&, text = text, rows = rows] { vectors_with(text, {.rows = rows}); }),
                fails_with("heading that pandas writes"))
        << text;
  }
  EXPECT_THAT(vectors_error("\t0\n1\n2\n"), HasSubstr("could be a heading or a row"));
  EXPECT_EQ(vectors_with("0,1\n6,4\n", {.format = "heading"}), (Rows{{6, 4}}));
  EXPECT_EQ(vectors_with("0\n1.0\n", {.format = "no-heading"}), (Rows{{0}, {1}}));
}

}  // namespace
}  // namespace headrace::testing
