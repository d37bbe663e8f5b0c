// Harwell-Boeing and Rutherford-Boeing files, as Fortran writes them and as other programs do.
#include <fmt/format.h>

#include "io/fixtures.hpp"

namespace headrace::testing {
namespace {

using ::testing::HasSubstr;
using HarwellBoeing = FileTest;

std::string boeing(std::string_view sizes, std::string_view formats, std::string_view data) {
  return fmt::format("{:72}KEY\n{:14}{:14}{:14}{:14}\n{}\n{}\n{}", "A title", 3, 1, 1, 1, sizes, formats,
                     data);
}

std::string one_row(std::string_view format, std::string_view values) {
  return boeing("RRA 1 3 3 0", fmt::format("(4I2)           (3I2)           {}", format),
                fmt::format(" 1 2 3 4\n 1 1 1\n{}\n", values));
}

const std::string usual_formats = "(3I2) (3I2) (2E10.2) (2F5.1)";
const std::string usual_data = " 1 3 4\n 1 2 2\n  0.40E+01 -0.10E+01\n  0.30E+01\n";
const std::string boeing_sample = boeing("RSA 2 2 3 0", usual_formats, usual_data);
const Rows boeing_rows = {{4, -1}, {-1, 3}};

std::string with_vectors(std::string_view line, std::string_view vectors) {
  return boeing("RSA 2 2 3 0", usual_formats, fmt::format("{}\n{}{}", line, usual_data, vectors));
}

TEST_F(HarwellBoeing, ReadsEachType) {
  EXPECT_EQ(matrix(boeing_sample), boeing_rows);
  EXPECT_EQ(matrix(boeing("rha 2 2 3", usual_formats, usual_data)), boeing_rows);
  EXPECT_EQ(matrix(boeing("RUA 2 2 3 0", usual_formats, usual_data)), (Rows{{4, 0}, {-1, 3}}));
  EXPECT_EQ(matrix(boeing("RRA 3 2 3 0", usual_formats, usual_data)), (Rows{{4, 0}, {-1, 3}, {0, 0}}));
  EXPECT_EQ(matrix(boeing("psa 2 2 2 0", "(3I1) (2I1)", "133\n12\n")), (Rows{{1, 1}, {1, 0}}));
  EXPECT_EQ(matrix(boeing("iza 2 2 1 0", "(3I1) (1I1) (1I3)", "122\n2\n-12\n")), (Rows{{0, 12}, {-12, 0}}));
  EXPECT_EQ(matrix(boeing("rua 1 1 0 0", "(2I2) (1I2)", " 1 1\n\n")), (Rows{{0}}));
}

TEST_F(HarwellBoeing, ReadsNumbersAsFortranDoes) {
  for (const auto& [format, values] : NamedFiles{
           {"(3E9.3)", "0.150E+01-.200E+010.250E+00"},
           {"(3F4.2)", "1.50-2.00.25"},
           {"(1P3D10.2)", "  1.50D+00 -2.00d+00  2.50Q-01"},
           {"(1P,3F6.1)", "  15.0 -20.0   2.5"},
           {"(-1P, 3F6.3)", " 0.150-0.200 0.025"},
           {"(3E10.3)", " 0.150+001-0.200+001    2.50-1"},
           {"(3E10.3)", " 0.150E 01-0.200E 01 0.250E 00"},
           {"(1X,3ES8.1E2)", "  1.5E+00-2.0E+00 2.5E-01"},
           {"(3(1X,G4.2))", " 1.50 -2.0 0.25"},
           {"(3E25.16)", "1.5 -2.0\n0.25"},
           {"(3E4.1)", "1.5000000 -2.0000000 0.2500000"},
       }) {
    EXPECT_EQ(matrix(one_row(format, values)), (Rows{{1.5, -2, 0.25}})) << format << values;
  }
  EXPECT_EQ(matrix(one_row("(3E9.3)", "0.125-1010.100+201        0")), (Rows{{0.125e-101, 1e200, 0}}));
}

TEST_F(HarwellBoeing, SplitsIndicesThatTouch) {
  const HostCsr a = read_matrix(file(boeing("pra 120 1 4 0", "(2I1) (4I3)", "15\n  9 99100120\n")));
  EXPECT_EQ(a.nonzeros(), 4);
  for (const int row : {9, 99, 100, 120}) EXPECT_EQ(a.row_offsets[row] - a.row_offsets[row - 1], 1) << row;
}

TEST_F(HarwellBoeing, ReadsWhatEditorsSave) {
  for (const char* newline : {"\r\n", "\r", "\n\n", "   \n"}) {
    std::string text = "\xef\xbb\xbf";
    for (const char c : boeing_sample) text += c == '\n' ? newline : std::string(1, c);
    EXPECT_EQ(matrix(text), boeing_rows);
  }
  EXPECT_EQ(matrix(boeing_sample.substr(boeing_sample.find('\n'))), boeing_rows);
  EXPECT_EQ(matrix("RUA 1 2 3 is a title" + boeing_sample.substr(boeing_sample.find('\n'))), boeing_rows);
  EXPECT_EQ(matrix(boeing_sample.substr(0, boeing_sample.size() - 1)), boeing_rows);
  EXPECT_EQ(matrix(boeing_sample + "end of data\n"), boeing_rows);
  through_pipe(compress(boeing_sample, "xz"),
               [&](const std::string& pipe) { EXPECT_EQ(rows_of(read_matrix(pipe)), boeing_rows); });
}

TEST_F(HarwellBoeing, GivesItsRightHandSides) {
  const std::string full =
      with_vectors("FGX           2", "  1.0  2.0\n  3.0  4.0\n5. 6.\n7. 8.\n9. 9.\n9. 9.\n");
  EXPECT_EQ(matrix(full), boeing_rows);
  EXPECT_EQ(vectors(full), (Rows{{1, 3}, {2, 4}}));
  EXPECT_EQ(vectors(full, VectorRole::guess), (Rows{{5, 7}, {6, 8}}));
  EXPECT_THAT(vectors_error(full, VectorRole::coordinates), HasSubstr("no coordinates"));

  const std::string sparse = with_vectors("MNN 2 1", " 1 1 2\n 2\n  7.5\n");
  EXPECT_EQ(matrix(sparse), boeing_rows);
  EXPECT_EQ(vectors(sparse), (Rows{{0, 0}, {0, 7.5}}));
  EXPECT_THAT(vectors_error(sparse, VectorRole::guess), HasSubstr("no starting guess"));

  EXPECT_EQ(vectors_error(boeing_sample), "input: the file holds a 2 x 2 matrix and no right-hand side");
  EXPECT_THAT(vectors_error(with_vectors("F 1", "1. NaN\n")), HasSubstr("line 10: the value is nan"));
}

TEST_F(HarwellBoeing, ReadsVectorsInAFileOfTheirOwn) {
  const std::string dense = "title\nrhsrd CASE 1   r  2  1  2\n(2E10.2)\n  0.15E+01 -0.20E+01\n";
  EXPECT_EQ(vectors(dense), (Rows{{1.5}, {-2}}));
  EXPECT_THAT(matrix_error(dense), HasSubstr("holds vectors and no matrix"));
  EXPECT_EQ(vectors("title\nrhsrs          r  2  1  1\n(2I2) (1I2) (1F4.1)\n 1 2\n 2\n 1.5\n"),
            (Rows{{0}, {1.5}}));
  EXPECT_EQ(vectors(boeing("rra 2 1 1 0", usual_formats, " 1 2\n 1\n1.5\n")), (Rows{{1.5}, {0}}));
}

TEST_F(HarwellBoeing, NamesTheLineAndTheCause) {
  const auto with_data = [](const char* lines) { return boeing("RSA 2 2 3 0", usual_formats, lines); };
  for (const auto& [cause, text] : NamedFiles{
           {"line 3: the values are complex", boeing("CUA 2 2 3 0", usual_formats, usual_data)},
           {"line 3: the file is elemental", boeing("RSE 2 2 3 9", usual_formats, usual_data)},
           {"line 3: the type 'qsa' says that the values are in another",
            boeing("qsa 2 2 3 0", usual_formats, usual_data)},
           {"line 3: the type declares a symmetry, but 3 x 2",
            boeing("RSA 3 2 3 0", usual_formats, usual_data)},
           {"line 3: the count of entries is '-3'", boeing("RSA 2 2 -3 0", usual_formats, usual_data)},
           {"line 4: the line of formats has none for the values",
            boeing("RSA 2 2 3 0", "(3I2) (3I2)", usual_data)},
           {"line 4: the format '(3E0.0)' is not", one_row("(3E0.0)", "")},
           {"line 4: the format '(E9.2,I3)' is not", one_row("(E9.2,I3)", "")},
           {"line 5: the first column pointer is 0", with_data(" 0 2 3\n")},
           {"line 5: the column pointers fall from 3 to 2",
            boeing("pua 3 3 3 0", usual_formats, " 1 3 2 4\n")},
           {"line 5: the column pointers reach 3, but", with_data(" 1 2 3\n")},
           {"line 6: the row index 3 is out of range: 1 to 2", with_data(" 1 3 4\n 1 3 2\n")},
           {"line 6: the line has 4 numbers, but only 3", with_data(" 1 3 4\n 1 2 2 2\n")},
           {"line 7: columns 7 to 12 hold '******'", one_row("(3F6.1)", "   1.0******   2.0")},
           {"line 7: '4' has no decimal point", one_row("(3E6.1)", "   1.0     4   2.0")},
           {"line 9: the file has more numbers", boeing_sample + "  0.30E+01\n"},
           {"both (1, 2) and (2, 1) are stored", with_data(" 1 3 4\n 1 2 1\n1. 2. 2.\n")},
           {"zero diagonal, but (1, 1) is 4", boeing("RZA 2 2 3 0", usual_formats, usual_data)},
           {"after 1 of its 2 values of the right-hand sides", with_vectors("F 1", "1.\n")},
       }) {
    EXPECT_THAT(matrix_error(text), HasSubstr(cause));
  }
}

TEST_F(HarwellBoeing, NoticesAFileCutAnywhere) {
  for (std::size_t length = 0; length + 1 < boeing_sample.size(); ++length) {
    EXPECT_NE(matrix_error(boeing_sample.substr(0, length)), "no error") << length;
  }
}

TEST_F(HarwellBoeing, TakesNoMemoryOnTheHeadersWord) {
  EXPECT_THAT(matrix_error(boeing("RUA 2000000000 2000000000 9000000000000 0", usual_formats, " 1 3 4\n")),
              HasSubstr("ends after 3 of its 2000000001 column pointers"));
  EXPECT_THAT(matrix_error(boeing("RUA 9 1 9000000000000 0", "(2I14) (3I2) (2E9.2)", "1 9000000000001\n1\n")),
              HasSubstr("ends after 1 of its 9000000000000 row indices"));
  EXPECT_THAT(vectors_error(with_vectors("F 2000000000", "1.\n")),
              HasSubstr("ends after 1 of its 4000000000"));
}

}  // namespace
}  // namespace headrace::testing
