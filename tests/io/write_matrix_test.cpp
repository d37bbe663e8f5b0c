// Written matrices: their bytes, and that they read back to the same bits.
#include <bit>
#include <cmath>
#include <random>

#include <archive.h>
#include <archive_entry.h>

#include "io/fixtures.hpp"

namespace headrace::testing {
namespace {

class WriteMatrix : public FileTest {
 protected:
  std::string written(const char* name, const HostCsr& matrix, int threads = 0) const {
    write_matrix(path(name), matrix, {.threads = threads});
    return contents_of(path(name));
  }
};

const HostCsr symmetric_csr = {2, 2, {0, 2, 3}, {0, 1, 0}, {4, -0.1, -0.1}};
const std::string banner = "%%MatrixMarket matrix coordinate real ";

TEST_F(WriteMatrix, StoresOneTriangleOnlyOfAnExactMirrorImage) {
  EXPECT_EQ(written("a.mtx", symmetric_csr), banner + "symmetric\n2 2 2\n1 1 4\n2 1 -0.1\n");
  HostCsr nearly = symmetric_csr;
  nearly.values[1] = std::nextafter(-0.1, 0);
  EXPECT_EQ(written("a.mtx", nearly), banner + "general\n2 2 3\n1 1 4\n1 2 -0.09999999999999999\n2 1 -0.1\n");
  EXPECT_EQ(written("a.mtx", {2, 2, {0, 2, 3}, {1, 1, 0}, {1, 1, 1}}),
            banner + "general\n2 2 3\n1 2 1\n1 2 1\n2 1 1\n");
}

TEST_F(WriteMatrix, LosesNoBit) {
  std::seed_seq seed{5};
  std::mt19937_64 random(seed);
  HostCsr a{.rows = 3000, .columns = 100};
  for (std::int64_t row = 0; row < a.rows; ++row) {
    for (int column = 0; column < a.columns && row % 7 != 0; column += 1 + static_cast<int>(random() % 9)) {
      const auto value = std::bit_cast<double>(random());
      a.column_indices.push_back(column);
      a.values.push_back(std::isnan(value) ? INFINITY : value);
    }
    a.row_offsets.push_back(a.nonzeros());
  }
  for (const char* name : {"a.mtx", "a.MTX.gz", "a.npz", "a.npz.zst", "a"}) {
    for (const HostCsr& matrix : {a, symmetric_csr, HostCsr{}}) {
      EXPECT_EQ(written(name, matrix, 1), written(name, matrix, 3)) << name;
      EXPECT_TRUE(same_bits(read_matrix(path(name)), matrix)) << name;
    }
  }
}

// Python finds the members through the directory, which Headrace's own reader never looks at.
TEST_F(WriteMatrix, GivesAnNpzItsDirectory) {
  const std::string bytes = written("a.npz", symmetric_csr);
  const std::unique_ptr<archive, int (*)(archive*)> reader(archive_read_new(), archive_read_free);
  archive_read_support_format_zip_seekable(reader.get());
  ASSERT_EQ(archive_read_open_memory(reader.get(), bytes.data(), bytes.size()), ARCHIVE_OK);
  std::map<std::string, std::int64_t> sizes;
  std::string content(1000, '\0');
  for (archive_entry* entry = nullptr; archive_read_next_header(reader.get(), &entry) == ARCHIVE_OK;) {
    sizes[archive_entry_pathname(entry)] =
        archive_read_data(reader.get(), content.data(), content.size()) - 128;
  }
  EXPECT_EQ(
      sizes,
      (std::map<std::string, std::int64_t>{
          {"format.npy", 3}, {"shape.npy", 16}, {"indptr.npy", 12}, {"indices.npy", 12}, {"data.npy", 24}}));
}

TEST_F(WriteMatrix, RefusesBadArraysAndKeepsTheEarlierFile) {
  const std::string earlier = written("a.mtx", symmetric_csr);
  for (const HostCsr& bad : std::vector<HostCsr>{{-1, 2, {}},
                                                 {2, 2, {0, 1}, {0}, {1}},
                                                 {2, 2, {0, 2, 1}, {0}, {1}},
                                                 {1, 2, {0, 2}, {0}, {1}},
                                                 {1, 2, {0, 1}, {}, {1}},
                                                 {1, 2, {0, 1}, {2}, {1}}}) {
    EXPECT_THAT([&] { written("a.mtx", bad); }, fails_with("the matrix to write is malformed"));
  }
  EXPECT_EQ(contents_of(path("a.mtx")), earlier);
  EXPECT_THAT([&] { written("a.rua.gz", symmetric_csr); }, fails_with("does not write a matrix as .rua"));
  EXPECT_THAT([&] { write_matrix("/dev/full", symmetric_csr); }, fails_with<IoError>("No space"));
}

}  // namespace
}  // namespace headrace::testing
