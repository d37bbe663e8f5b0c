// Where the bytes come from: compressed files, pipes, standard input, and paths that lead nowhere.
#include <fcntl.h>
#include <unistd.h>

#include "base/memory_limit.hpp"
#include "io/fixtures.hpp"
#include "io/format_error.hpp"
#include "io/limits.hpp"

namespace headrace::testing {
namespace {

using ::testing::HasSubstr;
using Sources = FileTest;

const std::string sample = "%%MatrixMarket matrix coordinate real general\n2 2 2\n1 2 0.125\n2 1 -7\n";
const Rows sample_rows = {{0, 0.125}, {-7, 0}};
constexpr auto methods = {"gzip", "xz", "bzip2", "zstd"};

TEST_F(Sources, KnowCompressionByContent) {
  for (const char* method : methods) {
    EXPECT_EQ(matrix(compress(sample, method)), sample_rows) << method;
    through_pipe(compress(sample, method), [&](const std::string& pipe) {
      EXPECT_EQ(rows_of(read_matrix(pipe)), sample_rows) << method;
    });
    EXPECT_EQ(matrix_error(compress("", method)), "input: the file is empty") << method;
  }
}

TEST_F(Sources, JoinCompressedStreamsThatFollowEachOther) {
  for (const char* method : methods) {
    EXPECT_EQ(matrix(compress(sample.substr(0, 55), method) + compress(sample.substr(55), method)),
              sample_rows);
  }
}

TEST_F(Sources, NoticeACompressedFileCutAnywhere) {
  for (const char* method : methods) {
    const std::string packed = compress(sample, method);
    for (std::size_t length = 5; length < packed.size(); ++length) {
      EXPECT_THAT(matrix_error(packed.substr(0, length)),
                  HasSubstr(std::string(method) + " data is cut short"))
          << length;
    }
  }
}

// zstd is left out because its checksum is optional.
TEST_F(Sources, NeverMisreadADamagedFile) {
  for (const char* method : {"gzip", "xz", "bzip2"}) {
    const std::string packed = compress(sample, method);
    for (std::size_t i = 5; i < packed.size(); ++i) {
      std::string damaged = packed;
      damaged[i] ^= 4;
      if (const std::string error = matrix_error(damaged); error != "no error") {
        EXPECT_THAT(error, HasSubstr("damaged")) << method << " " << i;
      } else {
        EXPECT_EQ(matrix(damaged), sample_rows) << method << " " << i;
      }
    }
  }
}

TEST_F(Sources, DropNothingAfterCompressedDataButZeros) {
  for (const char* method : methods) {
    EXPECT_THAT(vectors_error(compress("1\n", method) + "2\n"), HasSubstr("damaged")) << method;
    EXPECT_THAT(vectors_error(compress("1\n", method) + std::string(200'000, '\0') + "2\n"),
                HasSubstr("damaged"))
        << method;
    EXPECT_EQ(vectors(compress("1\n", method) + std::string(512, '\0')), (Rows{{1}})) << method;
  }
}

TEST_F(Sources, TakeTheLargestWindowOfZstd) {
  // The frame's header asks for 2 GiB, and its one block is stored as it is.
  const std::string frame("\x28\xb5\x2f\xfd\x00\xa8\x21\0\0", 9);
  EXPECT_EQ(vectors(frame + "1\n2\n"), (Rows{{1}, {2}}));
}

TEST_F(Sources, DecodeMarkedUtf16) {
  std::string wide = "\xff\xfe";
  for (const char letter : sample) wide += {letter, '\0'};
  EXPECT_EQ(matrix(wide), sample_rows);
  EXPECT_THAT(matrix_error(wide.substr(2)), HasSubstr("unmarked UTF-16"));
}

TEST_F(Sources, ReadStandardInputFromWhereItStands) {
  const Redirect redirect(STDIN_FILENO, file("1 2 3\n4\n5\n"), O_RDONLY);
  lseek(STDIN_FILENO, 6, SEEK_SET);
  EXPECT_EQ(rows_of(read_vectors("-")), (Rows{{4}, {5}}));
  EXPECT_THAT([] { read_vectors("-"); }, fails_with("standard input: the file is empty"));
}

TEST_F(Sources, NameWhatCannotBeRead) {
  EXPECT_THAT([&] { read_matrix(path("absent.mtx")); }, fails_with("absent.mtx: cannot open: No such file"));
  EXPECT_THAT([&] { read_matrix(path("")); }, fails_with("Is a directory"));
  EXPECT_THAT([&] { read_matrix(file(sample), {.threads = -1}); }, fails_with("thread count"));
  EXPECT_EQ(matrix_error(""), "input: the file is empty");

  EXPECT_THAT(matrix_error("A TITLE\n"),
              HasSubstr("not a format that Headrace reads; it reads Matrix Market"));
  EXPECT_THAT(vectors_error({"1\0\n", 3}), HasSubstr("NUL bytes), plain numbers"));
  EXPECT_THAT(matrix_error("MATLAB 5.0 MAT-file"), HasSubstr("this is a MATLAB file"));
}

TEST_F(Sources, GiveUpOnAnEndlessHeader) {
  const std::string text = "#\n" + std::string(io::max_header_lines, '\n');
  EXPECT_THAT(vectors_error(text), HasSubstr("no data in the first 1000000 lines"));
}

TEST(Limits, LetRealDataThrough) {
  EXPECT_NO_THROW(io::check_expansion(1'000, 900'000'000));
  EXPECT_NO_THROW(io::check_expansion(1'000'000'000, 100'000'000'000));
  EXPECT_THAT([] { io::check_expansion(1'500'000, 1'100'000'000); }, fails_with<io::FormatError>("500 to 1"));
  EXPECT_NO_THROW(io::check_shape(200'000'000, 1, 0));
  EXPECT_NO_THROW(io::check_shape(max_dimension, max_dimension, max_dimension / 50));
  EXPECT_THAT([] { require_host_memory(1e18, "the job"); }, fails_with<OutOfMemory>("the job needs 1 EB"));
}

}  // namespace
}  // namespace headrace::testing
