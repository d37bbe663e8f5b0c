#include <fmt/format.h>

#include "queens/count/checkpoint.hpp"
#include "queens/count/exact_tree.hpp"
#include "queens/count/frames.hpp"
#include "queens/oracle.hpp"

namespace headrace::testing {
namespace {

using ::testing::HasSubstr;

// OEIS A000170, from n = 1.
constexpr std::array<std::uint64_t, 19> known_counts = {
    1,    0,     0,     2,      10,      4,        40,       92,        352,       724,
    2680, 14200, 73712, 365596, 2279184, 14772512, 95815104, 666090624, 4968057848};

class QueensCount : public OnEachBackEnd {};
RUN_ON_EACH_BACK_END(QueensCount);

TEST_P(QueensCount, EqualsTheKnownCounts) {
  // The last on a GPU is past 2^32.
  for (std::int32_t size = 1; size <= (is_gpu() ? 19 : 15); ++size)
    EXPECT_EQ(queens::count({size}, {.device = device()}).solutions, known_counts.at(size - 1)) << size;
}

TEST_P(QueensCount, EqualsTheOracleWithGivens) {
  std::mt19937 random(4);
  std::vector<queens::Puzzle> puzzles;
  puzzles.reserve(30);
  for (int i = 0; i < 30; ++i) puzzles.push_back(random_puzzle(random, 1 + i % 10, i % 4, i % 7));
  // Around the most rows that a word holds.
  for (const std::int32_t size : {31, 32, 33, 70}) {
    for (const std::int32_t open_rows : {0, 1, 12, 15})
      puzzles.push_back(puzzle_of(opened_solution(size, open_rows, size)));
  }
  for (const queens::Puzzle& puzzle : puzzles) {
    EXPECT_EQ(queens::count(puzzle, {.device = device()}).solutions, all_solutions(puzzle).size())
        << puzzle.size << " rows, " << puzzle.queens.size() << " given";
  }
}

TEST_P(QueensCount, SpreadsOverAListOfDevices) {
  const std::string one = device() == "cpu" ? "cpu:0" : device();
  const std::string ordinal = one.substr(one.find(':') + 1);
  const std::int32_t size = is_gpu() ? 18 : 15;
  const queens::CountResult result =
      queens::count({size}, {.device = fmt::format("{},{},{}", one, ordinal, ordinal)});
  EXPECT_EQ(result.solutions, known_counts.at(size - 1));
  EXPECT_EQ(result.devices.size(), 3);
}

// The CPU takes a second or more for all of it, and stops long before.
TEST_P(QueensCount, ResumesWhatWasInterruptedOnAnotherDevice) {
  struct Interrupt : std::exception {};
  queens::CountOptions options = {.device = "cpu", .threads = 1};
  options.save = [&](std::string_view text) { options.resume = text; };
  options.progress = [](const queens::CountProgress& progress) {
    EXPECT_EQ(progress.seconds_left.has_value(), progress.fraction > 0);
    if (progress.fraction > 0) throw Interrupt();
  };
  EXPECT_THROW(queens::count({16}, options), Interrupt);
  options = {.device = device(), .resume = options.resume, .save = options.save};
  const queens::CountResult result = queens::count({16}, options);
  EXPECT_EQ(result.solutions, known_counts[15]);
  EXPECT_GT(result.resumed_solutions, 0);
  EXPECT_LT(result.resumed_solutions, result.solutions);
  EXPECT_EQ(queens::count({16}, options).resumed_solutions, result.solutions);
}

template <class Tree>
void expect_every_place_to_resume(Tree& tree) {
  queens::Cursor cursor(tree, {0});
  int places = 0;
  for (double fraction = 0; !cursor.is_at_end(); ++places) {
    queens::Cursor resumed(tree, cursor.place());
    EXPECT_EQ(resumed.take(7).size(), cursor.take(7).size());
    ASSERT_EQ(resumed.place(), cursor.place());
    EXPECT_GT(cursor.fraction(), fraction);
    fraction = cursor.fraction();
  }
  EXPECT_GT(places, 10);
}

TEST(QueensCheckpoint, CanNameEveryPlaceOfEitherTree) {
  const queens::CheckedPuzzle plain({16});
  const queens::Frames frames(plain.givens());
  expect_every_place_to_resume(frames);
  const queens::CheckedPuzzle crowded(puzzle_of(opened_solution(40, 20, 1)));
  queens::ExactTree tree(crowded.givens());
  expect_every_place_to_resume(tree);
}

// Row i of its given rows has the column 2i + 1.
queens::Puzzle staircase(std::int32_t size, std::int32_t given) {
  queens::Puzzle puzzle = {size, {}, {0}, {size - 1}};
  for (std::int32_t row = 0; row < given; ++row) puzzle.queens.push_back({row, 2 * row + 1});
  return puzzle;
}

// These were stored by format 1, in the middle of a count, and must open for ever.
TEST(QueensCheckpoint, OfFormatOneResumes) {
  const auto resumed = [](const queens::Puzzle& puzzle, const std::string& text) {
    return queens::count(puzzle, {.resume = "headrace queens checkpoint 1\n" + text}).solutions;
  };
  EXPECT_EQ(
      resumed({16},
              "size 16\ngivens 0000000000000000\nsolutions 8933448\nnext 1064\nchecksum f33eabfeeb1d3c7f\n"),
      known_counts[15]);
  EXPECT_EQ(
      resumed({17},
              "size 17\ngivens 0000000000000000\nsolutions 71760668\nnext 1964\nchecksum 4df7f0197443329f\n"),
      known_counts[16]);
  EXPECT_EQ(
      resumed(staircase(24, 7),
              "size 24\ngivens b1987521ec0341ec\nsolutions 9239\nnext 0 3 5 1\nchecksum c5d90b99e60298f4\n"),
      65991);
  EXPECT_EQ(
      resumed(staircase(38, 17),
              "size 38\ngivens 357cabd73fdf3c80\nsolutions 2399\nnext 0 6 6 2\nchecksum 3a69a521e52486ac\n"),
      2788);
}

TEST(QueensCheckpoint, ThatIsDamagedOrForeignIsRefused) {
  std::string saved;
  queens::count({10}, {.save = [&](std::string_view text) { saved = text; }});
  const auto refusal = [](const queens::Puzzle& puzzle, const std::string& text) {
    const auto must_not_save = [](std::string_view) { ADD_FAILURE() << "it was overwritten"; };
    return message_of<queens::BadCheckpoint>(
        [&] { queens::count(puzzle, {.resume = text, .save = must_not_save}); });
  };
  EXPECT_THAT(refusal({11}, saved), HasSubstr("a count of 10 queens, not of 11"));
  EXPECT_THAT(refusal({10, {{0, 1}}}, saved), HasSubstr("other givens"));
  EXPECT_THAT(refusal({10, {}, {3}}, saved), HasSubstr("other givens"));
  EXPECT_THAT(refusal({10}, "headrace queens checkpoint 2\nsomething new"), HasSubstr("later Headrace"));
  for (std::size_t i = 0; i < saved.size(); ++i) {
    EXPECT_THAT(refusal({10}, saved.substr(0, i)), HasSubstr("damaged"));
    std::string changed = saved;
    changed[i] ^= 1;
    EXPECT_THAT(refusal({10}, changed), HasSubstr("damaged"));
  }
  const queens::CheckedPuzzle checked({10});
  for (const std::vector<Index>& place : {std::vector{-1}, {1'000'000}, std::vector(30, 0)})
    EXPECT_THAT(refusal({10}, queens::CheckpointFormat(checked.givens()).text_of({0, place})),
                HasSubstr("damaged"));
}

TEST(Queens, RefusesACountThatCouldNeverEnd) {
  for (const queens::Puzzle& puzzle : {queens::Puzzle{33}, {queens::largest_size}, {100, {{0, 0}}}})
    EXPECT_THAT(message_of<InputError>([&] { queens::count(puzzle); }), HasSubstr("too large to count"));
}

}  // namespace
}  // namespace headrace::testing
