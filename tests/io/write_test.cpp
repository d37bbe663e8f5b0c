// Written vectors: their bytes, and that a file appears whole or not at all.
#include <algorithm>
#include <bit>
#include <cmath>
#include <csignal>
#include <random>
#include <thread>

#include <fcntl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include "io/fixtures.hpp"

namespace headrace::testing {
namespace {

namespace fs = std::filesystem;
using Write = FileTest;

const HostDense small = {2, 2, {1, -0.1, 25, 1e-300}};
const std::string small_text = "1 25\n-0.1 1e-300\n";

HostDense random_bits(std::int64_t rows, std::int64_t columns) {
  std::seed_seq seed{3};
  std::mt19937_64 random(seed);
  HostDense vectors{rows, columns, {5e-324, -2.2250738585072014e-308, 1.7976931348623157e308, -0.0}};
  while (std::ssize(vectors.values) < rows * columns) {
    if (const auto value = std::bit_cast<double>(random()); std::isfinite(value))
      vectors.values.push_back(value);
  }
  return vectors;
}

// While it lives, files cannot grow past a size, as on a full disk.
class FileSizeLimit {
 public:
  explicit FileSizeLimit(rlim_t bytes) : handler_(std::signal(SIGXFSZ, SIG_IGN)) {
    getrlimit(RLIMIT_FSIZE, &saved_);
    const rlimit limit{bytes, saved_.rlim_max};
    setrlimit(RLIMIT_FSIZE, &limit);
  }
  ~FileSizeLimit() {
    setrlimit(RLIMIT_FSIZE, &saved_);
    std::signal(SIGXFSZ, handler_);
  }

 private:
  void (*handler_)(int);
  rlimit saved_{};
};

TEST_F(Write, PicksTheFormatByExtension) {
  const auto written = [&](const char* name, const HostDense& vectors) {
    write_vectors(path(name), vectors);
    return contents_of(path(name));
  };
  EXPECT_EQ(written("x", small), small_text);
  EXPECT_EQ(written("x.CSV", small), "1.0,25.0\n-0.1,1e-300\n");
  EXPECT_EQ(written("x.tsv", small), "1\t25\n-0.1\t1e-300\n");
  EXPECT_EQ(written("x.mtx", small), "%%MatrixMarket matrix array real general\n2 2\n1\n-0.1\n25\n1e-300\n");
  EXPECT_EQ(written("x.mtx", {0, 1}), "%%MatrixMarket matrix array real general\n0 1\n");
  EXPECT_THAT(written("x.txt.xz", small), ::testing::StartsWith("\3757zXZ"));

  const std::string header = std::string("\x93NUMPY\1\0v\0", 10) +
                             "{'descr': '<f8', 'fortran_order': False, 'shape': (1,), }" +
                             std::string(60, ' ');
  EXPECT_EQ(written("x.npy", {1, 1, {2}}), header + std::string("\n\0\0\0\0\0\0\0\x40", 9));
}

TEST_F(Write, LosesNoBit) {
  const auto bits = [](double value) { return std::bit_cast<std::uint64_t>(value); };
  for (const char* name :
       {"x.txt", "x.csv", "x.mtx", "x.npy", "x.mtx.gz", "x.npy.xz", "x.csv.bz2", "x.zst"}) {
    // Plain text is long enough for several rounds of blocks.
    const HostDense vectors = random_bits(name == std::string("x.txt") ? 50'000 : 500, 3);
    write_vectors(path(name), vectors, {.threads = 2});
    const HostDense read = read_vectors(path(name));
    EXPECT_EQ(read.columns, 3) << name;
    EXPECT_TRUE(std::ranges::equal(read.values, vectors.values, {}, bits, bits)) << name;
  }
}

TEST_F(Write, KeepsTheEarlierFileWhenTheDiskFills) {
  const HostDense vectors = random_bits(20'000, 1);
  for (const char* name : {"x.mtx", "x.npy.gz"}) {
    write_vectors(path(name), small);
    const std::string earlier = contents_of(path(name));
    {
      const FileSizeLimit limit(100'000);
      EXPECT_THROW(write_vectors(path(name), vectors), IoError);
    }
    EXPECT_EQ(contents_of(path(name)), earlier);
  }
  EXPECT_EQ(std::distance(fs::directory_iterator(path("")), {}), 2);
  EXPECT_THAT([] { write_vectors("/dev/full", small); }, fails_with<IoError>("No space left"));
}

TEST_F(Write, ReplacesTheTargetOfALinkAndKeepsItsPermissions) {
  fs::create_symlink("target", path("link"));
  write_vectors(path("link"), {1, 1, {7}});
  EXPECT_EQ(contents_of(path("target")), "7\n");

  const auto private_file = fs::perms::owner_read | fs::perms::owner_write;
  fs::permissions(path("target"), private_file);
  write_vectors(path("link"), small);
  EXPECT_TRUE(fs::is_symlink(path("link")));
  EXPECT_EQ(contents_of(path("target")), small_text);
  EXPECT_EQ(fs::status(path("target")).permissions(), private_file);
}

TEST_F(Write, WritesThroughAFifo) {
  ASSERT_EQ(mkfifo(path("fifo").c_str(), 0600), 0);
  check_output_path(path("fifo"));  // with no reader yet, opening it would block
  std::string received;
  {
    const std::jthread reader([&] { received = contents_of(path("fifo")); });
    write_vectors(path("fifo"), small);
  }
  EXPECT_EQ(received, small_text);
  EXPECT_TRUE(fs::is_fifo(path("fifo")));
}

TEST_F(Write, ContinuesStandardOutput) {
  {
    const Redirect redirect(STDOUT_FILENO, path("log"), O_WRONLY | O_CREAT);
    write_vectors("-", {1, 1, {7}});
    write_vectors("/dev/stdout", small);
  }
  EXPECT_EQ(contents_of(path("log")), "7\n" + small_text);
}

TEST_F(Write, ChecksAPathWithoutTouchingIt) {
  for (const std::string& good : {path("x.mtx"), path("x.anything.gz"), std::string("-")}) {
    EXPECT_NO_THROW(check_output_path(good));
  }
  EXPECT_TRUE(fs::is_empty(path("")));

  fs::create_symlink("loop", path("loop"));
  const std::map<std::string, std::string> causes = {
      {path("absent/x.mtx"), "absent: No such file or directory"},
      {path(""), "Is a directory"},
      {file("") + "/x", "Not a directory"},
      {path("loop"), "symbolic links"},
      {path("x.npz"), "does not write vectors as .npz"},
      {"", "empty"},
  };
  for (const auto& bad : causes) {
    EXPECT_THAT([&] { check_output_path(bad.first); }, fails_with(bad.second));
    EXPECT_THAT([&] { write_vectors(bad.first, small); }, fails_with(bad.second));
  }
  EXPECT_THAT([&] { write_vectors(path("x"), {2, 2, {1}}); }, fails_with("1 values do not make 2 rows"));
}

}  // namespace
}  // namespace headrace::testing
