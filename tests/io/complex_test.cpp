// Complex values in Matrix Market, Harwell-Boeing and NumPy files, read and written. In Rows, a value is its
// real part and then its imaginary part.
#include <algorithm>
#include <cmath>
#include <random>

#include "io/fixtures.hpp"
#include "io/numpy_files.hpp"

namespace headrace::testing {
namespace {

using ::testing::HasSubstr;
using ::testing::StartsWith;

class ComplexFiles : public FileTest {
 protected:
  HostCsr read(std::string_view bytes, Triangle triangle = {}) const {
    return read_matrix(file(bytes), {.triangle = triangle, .allow_complex = true});
  }
  HostDense read_columns(std::string_view bytes, VectorRole role = {}) const {
    return read_vectors(file(bytes), {.role = role, .allow_complex = true});
  }
  void expect_rows(std::string_view bytes, const Rows& rows) const {
    EXPECT_TRUE(read(bytes).is_complex);
    EXPECT_EQ(rows_of(read(bytes)), rows);
    EXPECT_THAT(matrix_error(bytes), HasSubstr("ReadOptions::allow_complex"));
  }

  static std::string coordinates(std::string_view symmetry, std::string_view body) {
    return fmt::format("%%MatrixMarket matrix coordinate complex {}\n{}", symmetry, body);
  }
  static std::string array(std::string_view symmetry, std::string_view body) {
    return fmt::format("%%MatrixMarket matrix array complex {}\n{}", symmetry, body);
  }
  static std::string boeing(std::string_view type, std::string_view vector_line = "",
                            std::string_view vectors = "") {
    return fmt::format(
        "title\n1 1 1 1\n{} 2 2 3 0\n(3I2) (3I2) (5F4.1) (4F4.1)\n{} 1 3 4\n 1 2 2\n 4.0 0.0 1.0-2.0 3.0\n "
        "0.0\n{}",
        type, vector_line, vectors);
  }

  const std::string lower_entries = "2 2 3\n1 1 4 0\n2 1 1 -2\n2 2 3 0\n";
  const Rows lower = {{4, 0, 0, 0}, {1, -2, 3, 0}};
  const Rows symmetric = {{4, 0, 1, -2}, {1, -2, 3, 0}};
  const Rows hermitian = {{4, 0, 1, 2}, {1, -2, 3, 0}};
  const Rows skew = {{0, 0, -1, 2}, {1, -2, 0, 0}};
};

TEST_F(ComplexFiles, MatrixMarketHasEverySymmetry) {
  for (const auto& [text, rows] : std::vector<std::pair<std::string, Rows>>{
           {coordinates("general", lower_entries), lower},
           {coordinates("symmetric", lower_entries), symmetric},
           {coordinates("hermitian", lower_entries), hermitian},
           {coordinates("Hermitian", "2 2 3\n1 1 4 0\n1 2 1 2 % above\n2 2 3 -0\n"), hermitian},
           {coordinates("skew-symmetric", "2 2 1\n2 1 1 -2\n"), skew},
           {array("general", "2 2\n4 0\n1 -2\n0 0\n3 0\n"), lower},
           {array("symmetric", "2 2\n4 0\n1 -2\n3 0\n"), symmetric},
           {array("hermitian", "2 2\n4 0\n1 -2\n3 0\n"), hermitian},
           {array("skew-symmetric", "2 2\n1 -2\n"), skew},
           {"%%MatrixMarket vector coordinate complex general\n2 1\n2 0 1D1\n", {{0, 0}, {0, 10}}}}) {
    SCOPED_TRACE(text);
    expect_rows(text, rows);
    EXPECT_EQ(rows_of(read_columns(compress(text, "gzip"))), rows);
    EXPECT_THAT(vectors_error(text), HasSubstr("allow_complex"));
  }
}

TEST_F(ComplexFiles, DuplicatesAreSummedInOrderAtAnyThreadCount) {
  constexpr int rows = 600, columns = 70, count = 50'000;
  std::mt19937 random(3);
  const auto draw = [&] { return random() % 3 == 0 ? 0 : std::normal_distribution<double>()(random); };
  Rows expected(rows, std::vector<double>(std::size_t{2} * columns));
  std::string body = fmt::format("{} {} {}\n1 1 2 -3\n1 1 -2 3\n", rows, columns, count + 2);
  for (int i = 0; i < count; ++i) {
    const auto row = 1 + random() % (rows - 1), column = random() % columns;
    const double real = draw(), imaginary = draw();
    expected[row][2 * column] += real;
    expected[row][2 * column + 1] += imaginary;
    body += fmt::format("{} {} {} {}\n", row + 1, column + 1, real, imaginary);
  }
  const std::string name = file(coordinates("general", body));
  for (const int threads : {1, 3})
    EXPECT_EQ(rows_of(read_matrix(name, {.threads = threads, .allow_complex = true})), expected);
}

TEST_F(ComplexFiles, ErrorsNameTheCause) {
  for (const auto& [cause, text] :
       NamedFiles{{"line 4: a Hermitian matrix has a real diagonal, but (2, 2) has the imaginary part 0.5",
                   coordinates("hermitian", "2 2 2\n1 1 1 0\n2 2 1 .5\n")},
                  {"(2, 2) has the imaginary part 5", array("hermitian", "2 2\n1 0\n2 3\n4 5\n")},
                  {"(1, 1) has the imaginary part 1",
                   "title\n1 1 1 1\nCHA 1 1 1 0\n(2I2) (1I2) (2F4.1)\n 1 2\n 1\n 1.0 1.0\n"},
                  {"zero diagonal, but (1, 1) is 0+2i", coordinates("skew-symmetric", "1 1 1\n1 1 0 2\n")},
                  {"both (1, 2) and (2, 1)", coordinates("hermitian", "2 2 2\n2 1 0 1\n1 2 0 -1\n")},
                  {"too few fields; by the banner, a line is: ROW COLUMN REAL IMAGINARY",
                   coordinates("general", "1 1 1\n1 1 1\n")},
                  {"too many fields", array("general", "1 1\n1 2 3\n")},
                  {"'1+2j' has a complex number in a spelling", array("general", "1 1\n1+2j\n")},
                  {"ends after 0 of its 4 real and imaginary parts of the values of the right",
                   boeing("CUA", "F 1 0\n")},
                  {"declares 2 values, but only 1 follow", npy("<c16", "2,", bytes_of<double>({1, 2}))},
                  {"the array's type is 'c32'", npy("<c32", "1,", std::string(32, '\0'))}}) {
    EXPECT_THAT([&] { read(text); }, fails_with(cause));
  }
  EXPECT_THAT([&] { read_columns(npy("<c16", "2,", bytes_of<double>({1, 2, 3, NAN}))); },
              fails_with("row 2, column 1 (counting from 1) has a part that is nan"));
}

TEST_F(ComplexFiles, PlainNumbersAreRefused) {
  for (const char* text :
       {"1+2j\n3-4j\n", " (1.0e+00+2.0e+00j)\n (3.0e+00-4.0e+00j)\n", "1\n2i\n", "1+2i,3\n4,5\n",
        "1.0 + 2.0im\n3.0 - 4.0im\n", "(1,2)\n(3,4)\n", " ( 1.0 , 2.0 )\n", "1+2*I\n", ",0\n0,(1+2j)\n1,3j\n",
        "\"x\"\n\"1\" 1+2i\n", "1 1 4\n2 2 1+2j\n"}) {
    EXPECT_THAT([&] { read_columns(text); }, fails_with("has a complex number")) << text;
    EXPECT_THAT([&] { read(text); }, fails_with("has a complex number")) << text;
  }
}

TEST_F(ComplexFiles, OneTriangleIsConjugatedOnlyOnRequest) {
  const std::string text = coordinates("general", lower_entries);
  EXPECT_EQ(rows_of(read(text, Triangle::mirror)), symmetric);
  EXPECT_EQ(rows_of(read(text, Triangle::hermitian)), hermitian);
  EXPECT_EQ(rows_of(read(text, Triangle::keep)), lower);
  EXPECT_THAT([&] { read(text, Triangle::refuse); }, fails_with("--triangle hermitian"));
  EXPECT_THAT([&] { read(coordinates("general", "2 2 2\n1 1 1 1\n2 1 1 0\n"), Triangle::hermitian); },
              fails_with("real diagonal"));
  EXPECT_EQ(rows_of(read("1 1 4\n2 1 5\n3 3 6\n2 2 7\n", Triangle::hermitian)),
            (Rows{{4, 5, 0}, {5, 7, 0}, {0, 0, 6}}));
}

TEST_F(ComplexFiles, HarwellBoeingHasMatricesAndVectors) {
  expect_rows(boeing("CUA"), lower);
  expect_rows(boeing("csa"), symmetric);
  expect_rows(boeing("CHA"), hermitian);
  expect_rows("title\n1 1 1 1\nCZA 2 2 1 0\n(3I2) (1I2) (2F4.1)\n 1 2 2\n 2\n 1.0-2.0\n", skew);

  const std::string system = boeing("CHA", "FG 1 0\n", " 1.0 2.0 3.0 4.0\n 5.0 6.0 7.0 8.0\n");
  expect_rows(system, hermitian);
  EXPECT_EQ(rows_of(read_columns(system)), (Rows{{1, 2}, {3, 4}}));
  EXPECT_EQ(rows_of(read_columns(system, VectorRole::guess)), (Rows{{5, 6}, {7, 8}}));
  EXPECT_EQ(rows_of(read_columns(boeing("CUA", "M 1 1\n", " 1 2\n 2\n 0.0 1.5\n"))),
            (Rows{{0, 0}, {0, 1.5}}));
  const std::string alone = "title\nrhsrd case c 2 1 2\n(4F4.1)\n 1.0 2.0 3.0 4.0\n";
  EXPECT_EQ(rows_of(read_columns(alone)), (Rows{{1, 2}, {3, 4}}));
  EXPECT_THAT(vectors_error(alone), HasSubstr("allow_complex"));
}

TEST_F(ComplexFiles, ArchivesHoldThem) {
  const std::string bytes =
      compress(tar({{"m/m.cha", boeing("CHA")}, {"m/m_b.mtx", array("general", "2 1\n1 2\n3 4\n")}}), "gzip");
  expect_rows(bytes, hermitian);
  EXPECT_EQ(rows_of(read_columns(bytes)), (Rows{{1, 2}, {3, 4}}));
}

TEST_F(ComplexFiles, NpyHasEitherPrecisionOrderAndByteOrder) {
  const auto big_endian = [](std::string bytes, int size) {
    for (auto part = bytes.begin(); part != bytes.end(); part += size) std::reverse(part, part + size);
    return bytes;
  };
  const std::string doubles = bytes_of<double>({4, 0, 1, 2, 1, -2, 3, 0});
  const std::string floats = bytes_of<float>({4, 0, 1, -2, 1, 2, 3, 0});
  for (const std::string& bytes :
       {npy("<c16", "2, 2", doubles), npy(">c16", "2, 2", big_endian(doubles, 8)),
        npy("<c8", "2, 2", floats, true), npy(">c8", "2, 2", big_endian(floats, 4), true)}) {
    expect_rows(bytes, hermitian);
    EXPECT_EQ(rows_of(read_columns(bytes)), hermitian);
  }
}

TEST_F(ComplexFiles, NpzHasEveryLayout) {
  const auto data = [](std::string_view shape, const std::vector<double>& parts, bool is_fortran = false) {
    return std::pair("data.npy", npy("<c16", shape, bytes_of(parts), is_fortran));
  };
  const auto expect = [&](const char* format, Members members, const Rows& rows) {
    SCOPED_TRACE(format);
    members.insert({{"format.npy", npy("|S3", "", format)}, {"shape.npy", longs({2, 2})}});
    expect_rows(savez(members), rows);
    expect_rows(zip(members, "compression=deflate"), rows);
  };
  const auto values = data("3,", {4, 0, 1, -2, 3, 0});
  expect("csr", {{"indptr.npy", ints({0, 1, 3})}, {"indices.npy", ints({0, 0, 1})}, values}, lower);
  expect("csr", {{"indptr.npy", ints({0, 1, 2})}, {"indices.npy", ints({0, 1})}, data("2,", {0, 0, 0, 1})},
         {{0, 0, 0, 0}, {0, 0, 0, 1}});
  expect("csc", {{"indptr.npy", ints({0, 2, 3})}, {"indices.npy", ints({0, 1, 1})}, values}, lower);
  expect("coo", {{"row.npy", ints({0, 1, 1})}, {"col.npy", ints({0, 0, 1})}, values}, lower);
  expect("bsr",
         {{"indptr.npy", ints({0, 1})},
          {"indices.npy", ints({0})},
          data("1, 2, 2", {4, 0, 1, -2, 0, 0, 3, 0}, true)},
         lower);
  expect("dia", {{"offsets.npy", ints({0, -1})}, data("2, 2", {4, 0, 3, 0, 1, -2, 9, 9})}, lower);
  expect("coo", {{"shape.npy", longs({2})}, {"col.npy", ints({1, 0, 1})}, values}, {{1, -2}, {7, 0}});
  expect("coo", {{"row.npy", ints({})}, {"col.npy", ints({})}, data("0,", {})}, Rows(2, {0, 0, 0, 0}));
}

TEST_F(ComplexFiles, MatricesAreWrittenWithTheirSymmetry) {
  for (const char* symmetry : {"general", "symmetric", "hermitian"}) {
    const HostCsr a = read(coordinates(symmetry, lower_entries));
    for (const char* name : {"a.mtx", "a.mtx.zst", "a.npz"}) {
      write_matrix(path(name), a);
      EXPECT_TRUE(same_bits(read_matrix(path(name), {.allow_complex = true}), a)) << symmetry << name;
    }
    EXPECT_EQ(contents_of(path("a.mtx")), coordinates(symmetry, lower_entries));
  }
  write_matrix(path("a.mtx"), read(coordinates("general", "2 2 3\n1 1 1 1\n1 2 0 1\n2 1 0 -1\n")));
  EXPECT_THAT(contents_of(path("a.mtx")), StartsWith(coordinates("general", "")));
  EXPECT_THAT([&] { write_matrix(path("a.mtx"), {1, 1, {0, 1}, {0}, {1, 2, 3}, true}); },
              fails_with("malformed"));
}

TEST_F(ComplexFiles, VectorsAreWrittenWholeOrRefused) {
  const HostDense x = {3, 2, {1, 0.1, 0, -2, 1e-300, 3, 4, 0, 5, 6, 7, 8}, true};
  for (const char* name : {"x.npy", "x.mtx", "x.mm.gz", "x"}) {
    write_vectors(path(name), x);
    EXPECT_EQ(rows_of(read_vectors(path(name), {.allow_complex = true})), rows_of(x)) << name;
  }
  EXPECT_EQ(contents_of(path("x")), array("general", "3 2\n1 0.1\n0 -2\n1e-300 3\n4 0\n5 6\n7 8\n"));
  for (const char* name : {"x.csv", "x.txt.gz", "x.npz"}) {
    EXPECT_THAT([&] { check_output_path(path(name), true); }, fails_with("does not write complex vectors"));
    EXPECT_THAT([&] { write_vectors(path(name), x); }, fails_with("does not write complex vectors"));
    EXPECT_FALSE(std::filesystem::exists(path(name)));
  }
  EXPECT_THAT([&] { write_vectors(path("x.npy"), {2, 1, {1, 2}, true}); }, fails_with("two for each"));
}

}  // namespace
}  // namespace headrace::testing
