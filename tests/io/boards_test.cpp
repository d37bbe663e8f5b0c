#include "io/boards.hpp"

#include <numeric>

#include <fmt/ranges.h>

#include "io/fixtures.hpp"
#include "io/numpy_files.hpp"

namespace headrace::testing {
namespace {

using Boards = std::vector<std::vector<std::int32_t>>;
using io::BoardKind;
using queens::Answer;

void read_into(Boards& boards, const std::string& path, std::int64_t run_values = 1000,
               BoardKind kind = BoardKind::starts) {
  io::BoardReader reader(path, run_values, kind);
  for (queens::Starts run; !(run = reader.next_run()).columns.empty();) {
    for (auto at = run.columns.begin(); at != run.columns.end(); at += run.size)
      boards.emplace_back(at, at + run.size);
  }
}

class BoardFiles : public FileTest {
 protected:
  Boards boards(std::string_view bytes, BoardKind kind = BoardKind::starts) const {
    Boards whole;
    read_into(whole, file(bytes), 1000, kind);
    Boards one_by_one;
    through_pipe(bytes, [&](const std::string& pipe) { read_into(one_by_one, pipe, 1, kind); });
    EXPECT_TRUE(whole == one_by_one);
    return whole;
  }

  void expect_refusal(std::string_view bytes, const std::string& cause, std::size_t boards_before = 0) const {
    Boards read;
    EXPECT_THAT([&] { read_into(read, file(bytes)); }, fails_with(cause));
    EXPECT_EQ(read.size(), boards_before) << cause;
  }
};

TEST_F(BoardFiles, ReadAsPeopleTypeAndSaveThem) {
  const Boards expected = {{1, 3, 0, 2}, {2, -1, -1, 1}, {0}};
  for (const std::string text :
       {"1 3 0 2\n2 -1 -1 1\n0\n", "1 3 0 2\r\n2 -1 -1 1\r\n0", "1 3 0 2\r2 -1 -1 1\r0\r",
        "\ufeff1,3,0,2\n\n2;-1;-1;1\n,,,\n0,\n", "Boards of 4\n  1\t3\t0\t2 \n2 -1 -1 1 # open\n# 7\n0",
        "Run of 2026\n\nrow0,row1,row2,row3\n\"1\",\"3\",\"0\",\"2\"\n[2, -1, -1, 1]\n(0)\n",
        "Boards (n = 4) to fill\n[[1, 3, 0, 2], [2, -1,\n -1, 1],\n [0]]", "\t1 3 0 2\n2,\t-1,\t-1,\t1\n0",
        "1.0 3.000e+00 0.0 +2\n2 -1.0 -1 1\n0\n"}) {
    EXPECT_EQ(boards(text), expected) << text;
  }
  EXPECT_EQ(boards(compress("1 3 0 2\n2 -1 -1 1\n0\n", "gzip")), expected);
  EXPECT_EQ(boards("none\n1 3 0 2\nNot Found\n2 -1 -1 1\n0\n", BoardKind::answers), expected);
}

TEST_F(BoardFiles, MayHaveLinesLongerThanAnyBuffer) {
  std::vector<std::int32_t> long_board(400'000);
  std::iota(long_board.begin(), long_board.end(), 0);
  const std::string line = fmt::format("{}\r\n", fmt::join(long_board, " "));
  EXPECT_TRUE(boards("1 0\n" + line + "#" + line + line + "0") ==
              Boards({{1, 0}, long_board, long_board, {0}}));
}

TEST_F(BoardFiles, NameTheLineOfAFaultAfterTheBoardsBeforeIt) {
  expect_refusal("1 0\r\n\r\n0 x\r\n", "line 3: 'x' is no column", 1);
  expect_refusal("1 0\r0 1 2\r0 1.5\r", "line 3: '1.5' is no column", 2);
  expect_refusal("0 99999999999\n", "line 1: '99999999999' is no column");
  expect_refusal("1 0\nnone\n", "line 2: 'none' is no board", 1);
  expect_refusal("1 0\nthe end\n", "line 2: 'the end' is no board", 1);
  expect_refusal("O 2 -1\n0 1 2\n", "line 1: 'O 2 -1' is no board");
  expect_refusal("_ _ 1 _\n", "line 1: '_ _ 1 _' is no board");
  expect_refusal("1 0\n#DIV/0!,1\n", "line 2: '#DIV/0!,1' is no board", 1);
  expect_refusal("1,#N/A,0\n", "line 1: '#N/A,0' is no board");
  expect_refusal("Boards\nNA,0\n1,0\n", "line 2: 'NA 0' is no board");
  expect_refusal("1,,0,\n", "line 1: a cell is empty");
  expect_refusal("1 0\n,1,0\n", "line 2: a cell is empty", 1);
  for (const char* text : {"1\t\t0\n", "\t1\t0\n", "1||0\n", "1 \"\" 0\n", "1,0,,\n", ",0\n"})
    expect_refusal(text, "line 1: a cell is empty");
  for (const std::string first :
       {"NA,3,NA,NA", "null,3,null,null", "x 1 x", "1O 0 0 O", "array([1, 0])", "start 2 0 3 1"})
    expect_refusal(first + "\n1 3 0 2\n", "line 1: '" + first.substr(0, 1));
  expect_refusal("[0]\n[1, 0\n", "line 2: the bracket is not closed", 1);
  expect_refusal(std::string(3 << 20, '7'), "is no column");
  expect_refusal(std::string("\xff\xfe"
                             "1\0 ",
                             5),
                 "UTF-16");
}

TEST_F(BoardFiles, ReadFromArraysOfAnyIntegersInEitherOrder) {
  const Boards expected = {{1, -1, 0}, {2, 0, 1}};
  EXPECT_EQ(boards(npy("<i8", "2, 3", bytes_of<std::int64_t>({1, -1, 0, 2, 0, 1}))), expected);
  EXPECT_EQ(boards(npy("<i2", "2, 3", bytes_of<std::int16_t>({1, 2, -1, 0, 0, 1}), true)), expected);
  EXPECT_EQ(boards(ints({1, -1, 0})), Boards{expected[0]});
  expect_refusal(reals({1, 0}), "must be integers");
  expect_refusal(npy("<i4", "1000000, 1000000", "1234"), "cut short");
  expect_refusal(npy("<i4", "1, 1, 1", "1234"), "3 dimensions");
  expect_refusal(ints({0}) + "more", "more data follows", 1);
}

TEST_F(BoardFiles, AreWrittenWithEveryAnswerInItsPlace) {
  const std::vector<Answer> answers = {Answer::none, Answer::solved, Answer::not_found, Answer::solved};
  // The text is made in blocks that start inside boards.
  for (const std::int32_t size : {1, 2, 20'000}) {
    std::vector<std::int32_t> columns(4 * size);
    std::iota(columns.begin(), columns.end(), 0);
    const queens::Batch batch = {size, answers, columns};
    const auto twice = [&](const queens::Receive& write) {
      write(batch);
      write(batch);
    };
    const std::string once = fmt::format("none\n{}\nnot found\n{}\n", fmt::join(batch.board(1), " "),
                                         fmt::join(batch.board(3), " "));
    io::write_boards(path("b.txt"), 2, twice);
    EXPECT_TRUE(contents_of(path("b.txt")) == once + once);
    io::write_boards(path("b.NPY"), 2, twice);
    const HostDense array = read_vectors(path("b.NPY"));
    ASSERT_EQ(array.rows, 8);
    EXPECT_THAT(std::span(array.values).first(8),
                ::testing::ElementsAre(-2, size, -3, 3 * size, -2, size, -3, 3 * size));
    EXPECT_TRUE(boards(contents_of(path("b.NPY")), BoardKind::answers) ==
                boards(once + once, BoardKind::answers));
  }
  EXPECT_THAT([&] { io::write_boards(path("b.npy.gz"), 1, {}); }, fails_with("cannot be compressed"));
}

}  // namespace
}  // namespace headrace::testing
