// .npy and .npz files.
#include <algorithm>
#include <cmath>
#include <numeric>

#include "io/fixtures.hpp"
#include "io/numpy_files.hpp"

namespace headrace::testing {
namespace {

using ::testing::HasSubstr;
using Npy = FileTest;
using Npz = FileTest;

const Rows npz_rows = {{1, 0, 2, 0}, {0, 3, 0, 4}};

// `arrays` on top of those of `npz_rows` in CSR form.
Members sparse(const std::string& format, Members arrays = {}) {
  arrays.insert({{"format.npy", npy("|S3", "", format)},
                 {"shape.npy", longs({2, 4})},
                 {"_is_array.npy", npy("|b1", "", "\1")},
                 {"indptr.npy", ints({0, 2, 4})},
                 {"indices.npy", ints({0, 2, 1, 3})},
                 {"data.npy", reals({1, 2, 3, 4})}});
  return arrays;
}

TEST_F(Npy, ReadsEitherOrderAndEveryVersion) {
  const std::string values = bytes_of<double>({1, 2, 3, 4, 0, 6});
  for (const char version : {1, 2, 3}) {
    EXPECT_EQ(vectors(npy("<f8", "2, 3", values, false, version)), (Rows{{1, 2, 3}, {4, 0, 6}}));
  }
  EXPECT_EQ(matrix(npy("<f8", "2L, 3L", values, true)), (Rows{{1, 3, 0}, {2, 4, 6}}));
  EXPECT_EQ(vectors(compress(reals({0.1, -2}), "xz")), (Rows{{0.1}, {-2}}));
  EXPECT_EQ(vectors(reals({})), Rows{});
}

TEST_F(Npy, ConvertsEveryRealType) {
  EXPECT_EQ(vectors(flat<float>("<f4", {0.1F})), Rows{{static_cast<double>(0.1F)}});
  EXPECT_EQ(vectors(flat<std::int8_t>("|i1", {-3})), Rows{{-3}});
  EXPECT_EQ(vectors(flat<std::uint16_t>("<u2", {65535})), Rows{{65535}});
  EXPECT_EQ(vectors(longs({-5'000'000'000})), Rows{{-5e9}});
  EXPECT_EQ(vectors(flat<char>("|b1", {1, 0})), (Rows{{1}, {0}}));
  std::string big_endian = bytes_of<double>({0.1});
  std::ranges::reverse(big_endian);
  EXPECT_EQ(vectors(npy(">f8", "1,", big_endian)), Rows{{0.1}});
}

TEST_F(Npy, NamesTheCause) {
  const std::string two = bytes_of<double>({1, 2});
  const std::map<std::string, std::string> causes = {
      {npy("<c16", "1,", two), "complex"},
      {npy("|O", "2,", two), "the array's type is 'O'"},
      {npy("<f8", "1, 1, 2", two), "3 dimensions"},
      {npy("<f8", "-2,", two), "the length '-2'"},
      {npy("<f8", "1,", two), "more data follows"},
      {npy("<f8", "2,", two, false, 9), "version is 9"},
      {npy("<f8", "1000000000000,", two), "declares 1000000000000 values, but only 2 follow"},
      {npy("<f8", "2000000000, 0", ""), "only 0 entries"},
      {compress(npy("<f8", "3,", two), "gzip"), "cut short"},
      {reals({1, NAN}), "row 2, column 1 (counting from 1) is nan"},
  };
  for (const auto& [bytes, cause] : causes) EXPECT_THAT(vectors_error(bytes), HasSubstr(cause));
  const std::string boast = file(compress(npy("<f8", "1000000000, 1000000000", two), "gzip"));
  EXPECT_THAT([&] { read_vectors(boast); }, fails_with<OutOfMemory>("the header declares needs 8 EB"));
}

TEST_F(Npz, ReadsEveryKindOfZip) {
  for (const std::string& bytes : {savez(sparse("csr")), zip(sparse("csr"), "compression=deflate"),
                                   zip(sparse("csr"), "compression=deflate,zip64")}) {
    EXPECT_EQ(matrix(bytes), npz_rows);
    through_pipe(bytes, [&](const std::string& pipe) { EXPECT_EQ(rows_of(read_matrix(pipe)), npz_rows); });
  }
}

TEST_F(Npz, ReadsEveryFormat) {
  const std::string blocks = bytes_of<double>({1, 0, 0, 3, 2, 0, 0, 4});
  for (const Members& members : {
           sparse("csr", {{"indptr.npy", longs({0, 4, 7})},
                          {"indices.npy", longs({2, 0, 2, 3, 3, 1, 0, 99})},
                          {"data.npy", flat<float>("<f4", {0.5, 1, 1.5, 0, 4, 3, 0, 99})}}),
           sparse("csc", {{"indptr.npy", ints({0, 1, 2, 3, 4})},
                          {"indices.npy", ints({0, 1, 0, 1})},
                          {"data.npy", longs({1, 3, 2, 4})}}),
           sparse("coo", {{"row.npy", ints({1, 0, 1, 0, 1})},
                          {"col.npy", ints({3, 2, 1, 0, 3})},
                          {"data.npy", reals({1, 2, 3, 1, 3})}}),
           sparse("bsr", {{"indptr.npy", ints({0, 2})},
                          {"indices.npy", ints({0, 1})},
                          {"data.npy", npy("<f8", "2, 2, 2", blocks)}}),
           sparse("dia", {{"offsets.npy", ints({2, 0})},
                          {"data.npy", npy("<f8", "2, 4", bytes_of<double>({9, 9, 2, 4, 1, 3, 9, 9}))}}),
       }) {
    EXPECT_EQ(matrix(savez(members)), npz_rows) << members.at("format.npy");
  }
}

TEST_F(Npz, ReadsAMemberOfSeveralBlocks) {
  constexpr int size = 600'000;
  std::vector<double> values(size);
  std::vector<std::int32_t> columns(size);
  std::iota(values.begin(), values.end(), 1);
  std::iota(columns.begin(), columns.end(), 0);
  const Members members = sparse("csr", {{"shape.npy", longs({1, size})},
                                         {"indptr.npy", ints({0, size})},
                                         {"indices.npy", ints(columns)},
                                         {"data.npy", reals(values)}});
  const HostCsr row = read_matrix(file(savez(members)), {.threads = 3});
  EXPECT_TRUE(std::ranges::equal(row.values, values));
  EXPECT_TRUE(std::ranges::equal(row.column_indices, columns));
}

TEST_F(Npz, NamesWhatIsMalformed) {
  const std::map<Members, std::string> causes = {
      {{{"arr_0.npy", reals({1})}}, "not a sparse matrix from scipy.sparse.save_npz"},
      {sparse("lil"), "the sparse format is 'lil'"},
      {sparse("coo"), "has no row.npy"},
      {sparse("csc"), "indptr.npy has length 3, and the shape needs 5"},
      {sparse("bsr"), "data.npy has 1 dimensions, and must have 3"},
      {sparse("bsr", {{"data.npy", npy("<f8", "0, 3, 0", "")}}), "blocks of 3 x 0 do not tile 2 x 4"},
      {sparse("csr", {{"shape.npy", longs({2, -4})}}), "negative"},
      {sparse("csr", {{"shape.npy", longs({2, 2'000'000'000})}}), "only 4 entries"},
      {sparse("csr", {{"indptr.npy", ints({0, 5, 4})}}), "indptr.npy falls after position 1"},
      {sparse("csr", {{"indptr.npy", ints({0, 2, 5})}}), "indptr.npy runs from 0 to 5"},
      {sparse("csr", {{"indices.npy", ints({0, 2, 1})}}), "indices.npy has length 3, but data.npy 4"},
      {sparse("csr", {{"indices.npy", ints({0, 2, 1, 4})}}), "the index 4 is out of range: 0 to 3"},
      {sparse("csr", {{"indices.npy", ints({-1, 2, 1, 3})}}), "the index -1 is out of range"},
      {sparse("csr", {{"indices.npy", longs({0, 2, 1, 1LL << 32})}}), "the index 4294967296 is out of range"},
      {sparse("csr", {{"indices.npy", reals({0, 2, 1, 3})}}), "indices must be integers"},
      {sparse("csr", {{"data.npy", npy("<c16", "0,", "")}}), "data.npy: the values are complex"},
  };
  for (const auto& [members, cause] : causes) EXPECT_THAT(matrix_error(savez(members)), HasSubstr(cause));
}

TEST_F(Npz, NeverMisreadsADamagedFile) {
  for (const std::string& bytes : {savez(sparse("csr")), zip(sparse("csr"), "compression=deflate")}) {
    for (std::size_t i = 4; i < bytes.size(); i += 3) {
      std::string flipped = bytes;
      flipped[i] ^= 16;
      for (const std::string& damaged : {flipped, bytes.substr(0, i)}) {
        EXPECT_TRUE(matrix_error(damaged) != "no error" || matrix(damaged) == npz_rows) << i;
      }
    }
  }
}

TEST_F(Npz, OfOneDimensionIsAColumn) {
  const auto saved = [](const std::string& format, Members members) {
    members.insert(
        {{"format.npy", npy("|S3", "", format)}, {"shape.npy", longs({3})}, {"data.npy", reals({7, 5})}});
    return savez(members);
  };
  for (const std::string& bytes :
       {saved("csr", {{"indptr.npy", ints({0, 2})}, {"indices.npy", ints({2, 0})}}),
        saved("coo", {{"row.npy", ints({0, 0})}, {"col.npy", ints({2, 0})}}),
        saved("coo", {{"coords.npy", npy("<i4", "1, 2", bytes_of<std::int32_t>({2, 0}))}})}) {
    EXPECT_EQ(vectors(bytes), (Rows{{5}, {0}, {7}}));
  }
  EXPECT_THAT(vectors_error(saved("coo", {{"col.npy", ints({3, 0})}})),
              HasSubstr("the index 3 is out of range"));
}

}  // namespace
}  // namespace headrace::testing
