#include <numeric>

#include "io/puzzle.hpp"
#include "queens/oracle.hpp"
#include "support/test_data.hpp"

namespace headrace::testing {
namespace {

using queens::Answer;
using ::testing::HasSubstr;

class QueensSolve : public OnEachBackEnd {
 protected:
  queens::Solutions solve(const queens::Puzzle& puzzle, queens::SolveOptions options = {}) const {
    options.device = device();
    return queens::solve(puzzle, options);
  }

  std::set<Board> different_boards(const queens::Puzzle& puzzle, std::int64_t wanted, Answer expected) const {
    const queens::Solutions solutions = solve(puzzle, {.boards = wanted});
    const std::vector<Board> boards = boards_of(solutions, puzzle.size);
    for (const Board& board : boards) EXPECT_TRUE(solves(board, puzzle)) << puzzle.size;
    const std::set<Board> different(boards.begin(), boards.end());
    EXPECT_EQ(different.size(), boards.size());
    EXPECT_EQ(solutions.summary.solved, std::ssize(boards));
    EXPECT_EQ(solutions.summary.answer, expected) << puzzle.size;
    EXPECT_EQ(solutions.summary.device.id, device());
    return different;
  }
};
RUN_ON_EACH_BACK_END(QueensSolve);

TEST_P(QueensSolve, FindsDifferentBoardsOfEverySize) {
  for (const std::int32_t size : {8, 9, 20, 31, 32, 33, 64, 65, 100, 255, 256, 257, 1000, 4099, 50'000})
    EXPECT_EQ(different_boards({size}, 12, Answer::solved).size(), 12);
}

TEST_P(QueensSolve, ListsAllThatExistAndSaysSo) {
  for (std::int32_t size = 1; size <= 8; ++size) {
    const std::set<Board> all = all_solutions({size});
    EXPECT_EQ(different_boards({size}, std::ssize(all) + 1, Answer::none), all);
    if (!all.empty()) {
      EXPECT_EQ(different_boards({size}, std::ssize(all), Answer::solved), all);
    }
  }
}

TEST_P(QueensSolve, GivesTheSameBoardsOnAnyDeviceThreadsAndMemory) {
  // The last has more state than a GPU's shared memory holds, and is shared among a CPU's threads.
  for (const auto& [size, boards] : {std::pair(10, 600), {300, 50}, {20'000, 7}, {600'000, 2}}) {
    const Board expected =
        queens::solve({size}, {.device = "cpu", .threads = 1, .boards = boards, .seed = 5}).columns;
    EXPECT_TRUE(solve({size}, {.threads = 9, .boards = boards, .seed = 5}).columns == expected) << size;
    const std::int64_t memory = 7 * size + 400;
    const queens::Solutions cramped = solve({size}, {.boards = boards, .seed = 5, .memory = memory});
    EXPECT_TRUE(cramped.columns == expected) << size;
    EXPECT_LE(cramped.summary.memory_bytes, memory);
    const Board first = solve({size}, {.seed = 5}).columns;
    EXPECT_TRUE(std::ranges::equal(first, std::span(expected).first(size))) << size;
  }
}

TEST_P(QueensSolve, GivesUnrelatedBoardsForDifferentSeeds) {
  constexpr std::int32_t size = 2000;
  const Board first = solve({size}, {.boards = 2}).columns;
  for (const std::uint64_t seed : {std::uint64_t{1}, std::uint64_t{1} << 32, ~std::uint64_t{0}}) {
    const Board other = solve({size}, {.seed = seed}).columns;
    for (const int offset : {0, size})
      EXPECT_LT(std::inner_product(other.begin(), other.end(), first.begin() + offset, 0, std::plus(),
                                   std::equal_to()),
                12);
  }
  // A pattern would repeat its steps from row to row.
  std::set<std::int32_t> steps;
  for (std::int32_t row = 1; row < size; ++row) steps.insert(first[row] - first[row - 1]);
  EXPECT_GT(steps.size(), size / 2);
}

TEST_P(QueensSolve, AgreesWithTheOracleOnSmallPuzzles) {
  std::mt19937 random(1);
  for (int i = 0; i < 40; ++i) {
    const queens::Puzzle puzzle = random_puzzle(random, 4 + i % 6, i % 3, i % 5);
    EXPECT_EQ(different_boards(puzzle, 1000, Answer::none), all_solutions(puzzle));
  }
}

TEST_P(QueensSolve, KeepsToTheGivensOfLargeBoards) {
  std::mt19937 random(2);
  different_boards(random_puzzle(random, 1000, 500, 100), 3, Answer::solved);
  different_boards(random_puzzle(random, 600'000, 20, 1000), 2, Answer::solved);
  for (const std::int32_t open_rows : {0, 1, 2, 30, 64, 65, 100, 200, 513, 2000})
    different_boards(puzzle_of(opened_solution(5000, open_rows, open_rows)), 1, Answer::solved);
}

TEST_P(QueensSolve, ProvesANearlyFullBoardImpossibleButNeverALargeOne) {
  const auto with_a_row_blocked = [](const Board& start) {
    queens::Puzzle puzzle = puzzle_of(start);
    const auto row = static_cast<std::int32_t>(std::ranges::find(start, queens::open_row) - start.begin());
    std::set<std::int32_t> sums;
    for (std::int32_t column = 0; column < puzzle.size; ++column) sums.insert(row + column);
    for (const queens::Square queen : puzzle.queens) sums.erase(queen.row + queen.column);
    puzzle.forbidden_sums.assign(sums.begin(), sums.end());
    return puzzle;
  };
  EXPECT_TRUE(different_boards(with_a_row_blocked(opened_solution(3000, 40, 1)), 1, Answer::none).empty());
  EXPECT_TRUE(different_boards(with_a_row_blocked(opened_solution(3000, 300, 1)), 1, Answer::none).empty());
  EXPECT_TRUE(
      different_boards(with_a_row_blocked(opened_solution(300, 300, 1)), 1, Answer::not_found).empty());
}

// Local search fails on most of these, and the exact search stalls in some orders.
TEST(Queens, FindsABoardThatWasPlantedAmongForbiddenDiagonals) {
  std::mt19937 random(6);
  for (const auto& [size, diagonals] : {std::pair(40, 40), {60, 70}, {65, 70}, {100, 100}}) {
    const Board planted = opened_solution(size, 0, 1);
    std::set<std::int32_t> sums;
    std::set<std::int32_t> differences;
    for (std::int32_t row = 0; row < size; ++row) {
      sums.insert(row + planted[row]);
      differences.insert(row - planted[row]);
    }
    queens::Puzzle puzzle = random_puzzle(random, size, 0, 2 * diagonals);
    std::erase_if(puzzle.forbidden_sums, [&](std::int32_t sum) { return sums.contains(sum); });
    std::erase_if(puzzle.forbidden_differences,
                  [&](std::int32_t value) { return differences.contains(value); });
    for (std::uint64_t seed = 0; seed < 3; ++seed)
      EXPECT_TRUE(solves(queens::solve(puzzle, {.seed = seed}).columns, puzzle))
          << size << " rows, seed " << seed;
  }
}

TEST_P(QueensSolve, GivesThePublishedAnswers) {
  SKIP_WITHOUT_TEST_DATA();
  for (const ManifestRow& row : read_manifest(test_data() / "queens", "answers.tsv")) {
    SCOPED_TRACE(row.at("file"));
    const queens::Puzzle puzzle = io::read_puzzle(test_data() / "queens" / row.at("file"));
    const bool has_solution = row.at("published_answer") == "SAT";
    different_boards(puzzle, 1, has_solution ? Answer::solved : Answer::none);
    const std::uint64_t count = queens::count(puzzle, {.device = device()}).solutions;
    EXPECT_EQ(different_boards(puzzle, 1000, Answer::none).size(), count);
    if (!row.at("solutions").empty()) {
      EXPECT_EQ(std::to_string(count), row.at("solutions"));
    }
  }
}

TEST_P(QueensSolve, NamesTheMemoryThatOneBoardNeeds) {
  const std::string message = message_of<InputError>([&] { solve({100'000}, {.memory = 1000}); });
  ASSERT_THAT(message, HasSubstr("one board of 100000 rows needs "));
  const std::int64_t needed = std::stoll(message.substr(message.find("needs ") + 6));
  EXPECT_LT(needed, 5 * 100'000);
  EXPECT_EQ(solve({100'000}, {.memory = needed}).summary.solved, 1);
  EXPECT_THROW(solve({100'000}, {.memory = needed - 1}), InputError);
}

TEST_P(QueensSolve, PassesOnWhatItsCallbacksThrow) {
  struct Enough : std::exception {};
  const queens::SolveOptions options = {.device = device(), .boards = 1'000'000'000'000, .memory = 1 << 20};
  EXPECT_THROW(queens::solve({100}, [](const queens::Batch&) { throw Enough(); }, options), Enough);
  EXPECT_THROW(solve({600'000}, {.progress = [](double) { throw Enough(); }}), Enough);
}

TEST(Queens, ReportsProgressWithinALongBoardOnAnyThreads) {
  const auto board_by = [](int threads) {
    int reports = 0;
    const auto count = [&](double boards) { reports += boards > 0 && boards < 1 ? 1 : 0; };
    Board board =
        queens::solve({4'200'000}, {.device = "cpu", .threads = threads, .progress = count}).columns;
    EXPECT_GT(reports, 50) << threads;
    return board;
  };
  const Board alone = board_by(1);
  EXPECT_EQ(alone.size(), 4'200'000);
  EXPECT_FALSE(queens::check(alone));
  EXPECT_TRUE(board_by(5) == alone);
}

TEST(Queens, RefusesBadPuzzlesAndOptions) {
  const std::vector<std::pair<queens::Puzzle, std::string>> cases = {
      {{0}, "a board has 1 to"},
      {{queens::largest_size + 1}, "a board has 1 to"},
      {{8, {{8, 0}}}, "[8, 0] is off the board"},
      {{8, {{0, -1}}}, "[0, -1] is off the board"},
      {{8, {{1, 2}, {1, 5}}}, "row 1 has queens in columns 2 and 5"},
      {{8, {{1, 2}, {6, 2}}}, "rows 1 and 6 share column 2"},
      {{8, {{1, 2}, {3, 0}}}, "rows 1 and 3 share a diagonal"},
      {{8, {{1, 2}}, {3}}, "[1, 2] is on a forbidden diagonal"},
      {{8, {{1, 2}}, {}, {-1}}, "[1, 2] is on a forbidden diagonal"},
      {{8, {}, {15}}, "row + column = 15 is off the board"},
      {{8, {}, {}, {-8}}, "row - column = -8 is off the board"}};
  for (const auto& each : cases) {
    EXPECT_THAT(message_of<InputError>([&] { queens::solve(each.first); }), HasSubstr(each.second));
    EXPECT_THAT(message_of<InputError>([&] { queens::count(each.first); }), HasSubstr(each.second));
  }
  EXPECT_EQ(queens::count({8, {{3, 1}, {4, 3}, {3, 1}}}).solutions, 2);
  EXPECT_THROW(queens::solve({8}, {.boards = 0}), InputError);
  EXPECT_THROW(queens::solve({8}, {.memory = -1}), InputError);
  EXPECT_THROW(queens::solve({8}, {.device = "cpu:0,0"}), InputError);
  for (const char* missing : {"cuda:63", "opencl:63"}) {
    EXPECT_THROW(queens::solve({8}, {.device = missing}), DeviceError);
    EXPECT_THROW(queens::count({8}, {.device = missing}), DeviceError);
  }
}

TEST(Queens, ChecksEveryBoardOfFiveRowsAsTheOracleDoes) {
  constexpr std::int32_t size = 5;
  for (int number = 0; number < 7 * 7 * 7 * 7 * 7; ++number) {
    Board board;
    for (int rest = number; std::ssize(board) < size; rest /= 7) board.push_back(rest % 7 - 1);
    ASSERT_EQ(!queens::check(board), solves(board, {size}));
  }
}

TEST(Queens, NamesTheFirstClash) {
  const auto clash_of = [](const Board& board) { return queens::check(board).value_or(queens::Clash()); };
  EXPECT_EQ(clash_of({1, 3, 0, 0}).message, "the queens of rows 2 and 3 share column 0");
  EXPECT_EQ(clash_of({0, 3, 2, 2}).message, "the queens of rows 0 and 2 share a diagonal");
  EXPECT_EQ(clash_of({0, 3, 2, 2}).row, 2);
  EXPECT_EQ(clash_of({0, 3, 2, 2}).other_row, 0);
  EXPECT_EQ(clash_of({2, 4, 1, 3}).message, "row 1 has the column 4, but the columns run from 0 to 3");
  EXPECT_EQ(clash_of({1, -1, 0, 2}).message, "row 1 has no queen");
}

}  // namespace
}  // namespace headrace::testing
