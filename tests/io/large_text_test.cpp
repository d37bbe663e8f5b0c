// Texts of many chunks, where threads, chunk boundaries and bands of rows come into play.
#include <algorithm>
#include <random>
#include <ranges>
#include <stdexcept>
#include <thread>

#include <fmt/format.h>

#include "io/fixtures.hpp"
#include "io/limits.hpp"

namespace headrace::testing {
namespace {

using ::testing::HasSubstr;
using LargeText = FileTest;

struct Sample {
  std::string text;
  HostCsr matrix;
};

// A symmetric file in random order, with many duplicates and a few long rows, and what a map makes of it.
Sample random_sample() {
  constexpr int size = 3000, entries = 40'000;
  std::seed_seq seed{7};
  std::mt19937 random(seed);
  std::map<std::pair<int, int>, double> sums;
  Sample sample{
      .text = fmt::format("%%MatrixMarket matrix coordinate real symmetric\n{0} {0} {1}\n", size, entries),
      .matrix = {.rows = size, .columns = size}};
  for (int i = 0; i < entries; ++i) {
    const int row = static_cast<int>(random() % size);
    const int column = std::max<int>(i % 4 == 0 ? 0 : row - random() % 12, 0);
    const double value = std::normal_distribution<double>()(random);
    sample.text += fmt::format("{} {} {}\n", row + 1, column + 1, value);
    sums[{row, column}] += value;
    if (row != column) sums[{column, row}] += value;
  }
  sample.matrix.row_offsets.assign(size + 1, 0);
  for (const auto& [place, value] : sums) {
    sample.matrix.column_indices.push_back(place.second);
    sample.matrix.values.push_back(value);
    ++sample.matrix.row_offsets[place.first + 1];
  }
  for (int row = 0; row < size; ++row) sample.matrix.row_offsets[row + 1] += sample.matrix.row_offsets[row];
  return sample;
}

// The numbers from 0 up, each on a line of 8 bytes.
std::string counting_lines(int count) {
  std::string text;
  for (int i = 0; i < count; ++i) text += fmt::format("{:7}\n", i);
  return text;
}

bool counts_up(const HostDense& vector, int count) {
  return std::ranges::equal(vector.values, std::views::iota(0, count));
}

TEST_F(LargeText, GivesTheSameBitsAtAnyThreadCountAndFromAnySource) {
  const Sample sample = random_sample();
  for (const int threads : {1, 2, 5}) {
    EXPECT_TRUE(same_bits(read_matrix(file(sample.text), {.threads = threads}), sample.matrix)) << threads;
  }
  EXPECT_TRUE(same_bits(read_matrix(file(compress(sample.text, "gzip")), {.threads = 3}), sample.matrix));
  through_pipe(sample.text, [&](const std::string& pipe) {
    EXPECT_TRUE(same_bits(read_matrix(pipe, {.threads = 3}), sample.matrix));
  });
}

TEST_F(LargeText, LosesNoLineWhereverAChunkEnds) {
  constexpr int count = 1 << 15;  // exactly one chunk, before the indent
  const std::string header = fmt::format("%%MatrixMarket matrix array real general\n{} 1\n", count);
  const std::string lines = counting_lines(count);
  for (int indent = 0; indent <= 10; ++indent) {
    std::string text = header;
    text.append(indent, ' ').append(lines);
    if (indent % 2 == 1) text.pop_back();
    if (indent % 3 == 1) std::ranges::replace(text, '\n', '\r');
    EXPECT_TRUE(counts_up(read_vectors(file(text)), count)) << indent;
    through_pipe(text, [&](const std::string& pipe) { EXPECT_TRUE(counts_up(read_vectors(pipe), count)); });
  }
}

TEST_F(LargeText, TakesLinesLongerThanAChunkUpToTheLimit) {
  const std::string text = "0\n#" + std::string(900'000, 'x') + "\n1\n" + std::string(600'000, ' ') + "2";
  EXPECT_EQ(vectors(text), (Rows{{0}, {1}, {2}}));
  EXPECT_EQ(vectors(compress(text, "zstd")), (Rows{{0}, {1}, {2}}));

  const std::string endless = "0\n" + std::string(io::max_line_bytes + 500'000, '1');
  EXPECT_THAT(vectors_error(endless), HasSubstr("a line is longer than 16.8 MB"));
  EXPECT_THAT(vectors_error(compress(endless, "zstd")), HasSubstr("a line is longer than 16.8 MB"));
}

TEST_F(LargeText, ReportsTheFirstOfSeveralErrorsWithItsLine) {
  std::string lines = counting_lines(200'000);
  for (const int line : {70'000, 99'000, 199'000}) lines[8 * line] = 'x';
  const std::string text = "%%MatrixMarket matrix array real general\n% note\n200000 1\n" + lines;
  for (const int threads : {1, 4}) {
    EXPECT_EQ(matrix_error(text, threads), "input, line 70004: 'x' is not a number");
    EXPECT_EQ(matrix_error(compress(text, "zstd"), threads), "input, line 70004: 'x' is not a number");
  }
}

TEST_F(LargeText, ReportsProgressOnTheCallingThread) {
  const std::string name = file(counting_lines(100'000));
  const std::thread::id caller = std::this_thread::get_id();
  for (const int threads : {1, 3}) {
    std::vector<double> fractions;
    const auto record = [&](double fraction) {
      EXPECT_EQ(std::this_thread::get_id(), caller);
      fractions.push_back(fraction);
    };
    read_vectors(name, {.threads = threads, .progress = record});
    EXPECT_TRUE(std::ranges::is_sorted(fractions));
    EXPECT_GE(fractions.size(), threads == 1 ? 4U : 1U);
    EXPECT_EQ(fractions.back(), 1);
  }
  const auto cancel = [](double /*fraction*/) { throw std::domain_error("cancelled"); };
  EXPECT_THROW(read_vectors(name, {.progress = cancel}), std::domain_error);
}

}  // namespace
}  // namespace headrace::testing
