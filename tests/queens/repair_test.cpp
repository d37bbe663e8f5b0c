#include <numeric>
#include <utility>

#include "queens/oracle.hpp"

namespace headrace::testing {
namespace {

// Boards of one size. One without an answer comes back empty.
std::vector<Board> repaired(const std::vector<Board>& boards, const queens::SolveOptions& options) {
  Board all;
  for (const Board& board : boards) all.insert(all.end(), board.begin(), board.end());
  queens::Starts unread = {static_cast<std::int32_t>(boards[0].size()), all};
  std::vector<Board> answers;
  const auto receive = [&](const queens::Batch& batch) {
    for (std::size_t i = 0; i < batch.answers.size(); ++i) {
      answers.emplace_back(batch.board(i).begin(), batch.board(i).end());
      if (batch.answers[i] != queens::Answer::solved) answers.back().clear();
    }
  };
  queens::repair([&] { return std::exchange(unread, {}); }, receive, options);
  return answers;
}

// A random permutation first, and a solution last.
std::vector<Board> boards_to_repair(std::int32_t size) {
  std::mt19937 random(size);
  Board identity(size);
  std::iota(identity.begin(), identity.end(), 0);
  Board shuffled = identity;
  std::ranges::shuffle(shuffled, random);
  Board scattered(size);
  for (std::int32_t& column : scattered) column = static_cast<std::int32_t>(random() % (size + 4)) - 2;
  return {shuffled,
          identity,
          {identity.rbegin(), identity.rend()},
          Board(size, 0),
          Board(size, queens::open_row),
          scattered,
          opened_solution(size, 0, 5)};
}

double share_that_stays(const Board& before, const Board& after) {
  return std::inner_product(before.begin(), before.end(), after.begin(), 0.0, std::plus(), std::equal_to()) /
         static_cast<double>(before.size());
}

class QueensRepair : public OnEachBackEnd {};
RUN_ON_EACH_BACK_END(QueensRepair);

TEST_P(QueensRepair, MendsEverySmallBoardThatHasASolution) {
  for (std::int32_t size = 1; size <= 6; ++size) {
    Board board(size);
    std::iota(board.begin(), board.end(), 0);
    std::vector<Board> boards = {board};
    while (std::ranges::next_permutation(board).found) boards.push_back(board);
    const std::set<Board> solutions = all_solutions({size});
    const std::vector<Board> answers = repaired(boards, {.device = device()});
    ASSERT_EQ(answers.size(), boards.size());
    for (std::size_t i = 0; i < boards.size(); ++i) {
      EXPECT_TRUE(solutions.empty() ? answers[i].empty() : solutions.contains(answers[i]))
          << size << ' ' << i;
      EXPECT_EQ(answers[i] == boards[i], solutions.contains(boards[i])) << size << ' ' << i;
    }
  }
}

TEST_P(QueensRepair, GivesTheSameBoardsHoweverTheWorkIsCut) {
  // Many blocks share each of the last.
  for (const std::int32_t size : {32, 1001, 50'000, 400'003}) {
    std::vector<Board> boards = boards_to_repair(size);
    const std::vector<Board> expected =
        repaired(boards, {.device = "cpu", .threads = 1, .memory = 40 * size + 1000});
    for (const Board& board : expected) EXPECT_TRUE(solves(board, {size})) << size;
    EXPECT_TRUE(expected.back() == boards.back()) << size;
    EXPECT_TRUE(repaired(boards, {.device = device()}) == expected) << size;
    EXPECT_TRUE(repaired({boards[0]}, {.device = device(), .threads = 6}).at(0) == expected[0]) << size;
  }
}

TEST_P(QueensRepair, KeepsTheQueensThatCanStay) {
  const std::vector<Board> kinds = boards_to_repair(20'000);
  Board nearly_right = kinds.back();
  std::swap(nearly_right[17], nearly_right[12'345]);
  const std::vector<Board> answers = repaired({kinds[0], nearly_right}, {.device = device()});
  EXPECT_GT(share_that_stays(kinds[0], answers.at(0)), 0.45);
  EXPECT_GT(share_that_stays(nearly_right, answers.at(1)), 0.99);
}

}  // namespace
}  // namespace headrace::testing
