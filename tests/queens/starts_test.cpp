#include "queens/oracle.hpp"

namespace headrace::testing {
namespace {

using queens::Answer;

struct Answered {
  Answer answer;
  Board board;

  bool operator==(const Answered&) const = default;
};

// Hands the starts over `at_once` at a time.
queens::SolveSummary complete(const std::vector<Board>& starts, std::size_t at_once,
                              const queens::SolveOptions& options, std::vector<Answered>& answers) {
  std::size_t next = 0;
  Board run;
  const auto read = [&]() -> queens::Starts {
    EXPECT_EQ(answers.size(), next);
    run.clear();
    if (next == starts.size()) return {};
    const std::size_t size = starts[next].size();
    for (; next < starts.size() && starts[next].size() == size && run.size() < at_once * size; ++next)
      run.insert(run.end(), starts[next].begin(), starts[next].end());
    return {static_cast<std::int32_t>(size), run};
  };
  const auto receive = [&](const queens::Batch& batch) {
    for (std::size_t i = 0; i < batch.answers.size(); ++i)
      answers.push_back({batch.answers[i], {batch.board(i).begin(), batch.board(i).end()}});
  };
  return queens::complete(read, receive, options);
}

Board start_of(const queens::Puzzle& puzzle) {
  Board start(puzzle.size, queens::open_row);
  for (const queens::Square queen : puzzle.queens) start[queen.row] = queen.column;
  return start;
}

class QueensStarts : public OnEachBackEnd {};
RUN_ON_EACH_BACK_END(QueensStarts);

TEST_P(QueensStarts, AreAnsweredAsTheOracleDoes) {
  std::mt19937 random(3);
  std::vector<Board> starts;
  for (std::int32_t size = 1; size <= 9; ++size) {
    for (int i = 0; i < 30; ++i) starts.push_back(start_of(random_puzzle(random, size, i % 5, 0)));
  }
  std::vector<Answered> answers;
  const queens::SolveSummary summary = complete(starts, 20, {.device = device()}, answers);
  ASSERT_EQ(answers.size(), starts.size());
  std::int64_t impossible = 0;
  for (std::size_t i = 0; i < starts.size(); ++i) {
    const std::set<Board> solutions = all_solutions(puzzle_of(starts[i]));
    impossible += solutions.empty() ? 1 : 0;
    EXPECT_EQ(answers[i].answer, solutions.empty() ? Answer::none : Answer::solved) << i;
    EXPECT_TRUE(solutions.empty() ? answers[i].board == starts[i] : solutions.contains(answers[i].board))
        << i;
  }
  EXPECT_EQ(summary.answer, Answer::none);
  EXPECT_EQ(summary.none, impossible);
  EXPECT_EQ(summary.solved, std::ssize(starts) - impossible);
}

TEST_P(QueensStarts, HaveTheSameAnswersHoweverTheyAreCut) {
  std::vector<Board> starts;
  for (const std::int32_t open_rows : {3000, 0, 1, 50, 150, 600, 1500, 2999, 3000})
    starts.push_back(opened_solution(3000, open_rows, 7));
  // Their slots differ, and many blocks share each.
  for (const std::int32_t open_rows : {400'000, 0, 20'000})
    starts.push_back(opened_solution(500'000, open_rows, 7));
  std::vector<Answered> expected;
  EXPECT_EQ(complete(starts, 1, {.device = "cpu", .threads = 1}, expected).answer, Answer::solved);
  for (std::size_t i = 0; i < starts.size(); ++i)
    EXPECT_TRUE(solves(expected.at(i).board, puzzle_of(starts[i]))) << i;
  EXPECT_NE(expected[0], expected[8]);
  for (const std::int64_t memory : {0, 13'000'000}) {
    std::vector<Answered> answers;
    complete(starts, 100, {.device = device(), .threads = 6, .memory = memory}, answers);
    EXPECT_TRUE(answers == expected);
  }
}

TEST_P(QueensStarts, BeforeOneThatClashesAreAnswered) {
  for (const Board& bad :
       {Board{0, 0, -1, -1}, Board{0, 1, -1, -1}, Board{4, -1, -1, -1}, Board{-2, -1, -1, -1}}) {
    const Board good = {1, -1, -1, -1};
    std::vector<Answered> answers;
    try {
      complete({good, good, good, bad, good}, 2, {.device = device()}, answers);
      ADD_FAILURE() << "it was not refused";
    } catch (const queens::BadStart& error) {
      EXPECT_EQ(error.index(), 3);
      EXPECT_THAT(error.cause(), ::testing::HasSubstr("row"));
    }
    EXPECT_EQ(answers, std::vector<Answered>(3, {Answer::solved, {1, 3, 0, 2}}));
  }
}

}  // namespace
}  // namespace headrace::testing
