// The CPU's sums for multigrid's plain rows. A wrong one would only slow a solve, and so pass other tests.
#include "sparse/cpu/row_sums.hpp"

#include <cmath>
#include <vector>

#include <gtest/gtest.h>

namespace headrace::testing {
namespace {

constexpr Index columns = 500;

// Whole numbers, so that every order of adding gives the same sum.
struct Rows {
  std::vector<Count> offsets = {0};
  std::vector<Index> indices;
  std::vector<float> values;
  std::vector<float> x;
  std::vector<float> sums;

  Rows(const std::vector<int>& lengths, int shift) {
    for (Index column = 0; column < columns; ++column) x.push_back(column % 17 - 8);
    for (const int length : lengths) {
      sums.push_back(0);
      for (int k = 0; k < length; ++k) {
        const std::uint64_t bits = scramble(indices.size());
        indices.push_back(static_cast<Index>(bits % (columns << shift)));
        values.push_back(static_cast<int>(bits >> 60) - 7);
        sums.back() += values.back() * x[indices.back() >> shift];
      }
      offsets.push_back(std::ssize(indices));
    }
  }

  void expect_sums(PlainRowsView view, Count first) const {
    view.indices = indices.data();
    view.values = values.data();
    std::vector<float> found(sums.size() - first, NAN);
    cpu::sum_rows(view, {first, std::ssize(sums)}, x.data(), found.data());
    EXPECT_EQ(found, std::vector(sums.begin() + first, sums.end()));
  }
};

TEST(RowSums, AreRightForRowsOfAnyLength) {
  std::vector<int> lengths = {0, 1023, 1, 1024, 0, 0, 1025, 3000, 2048, 0};
  for (int length = 0; length < 150; ++length) lengths.push_back(length * 7 % 75);
  for (const int shift : {0, 2, 3}) {
    const Rows rows(lengths, shift);
    for (const Count first : {0, 3, 10, 159, 160})
      rows.expect_sums({.offsets = rows.offsets.data(), .index_shift = shift}, first);
  }
}

TEST(RowSums, KeepAnInfinityToItsOwnRow) {
  Rows rows({3, 9, 1, 5}, 0);
  rows.x.push_back(1);
  rows.indices[12] = columns;
  rows.values[12] = rows.sums[2] = INFINITY;
  rows.expect_sums({.offsets = rows.offsets.data()}, 0);
}

TEST(RowSums, PassOverAbsentEntriesOfAFixedWidth) {
  for (const int width : {4, 8}) {
    Rows rows(std::vector(30, width), 0);
    for (std::size_t k = 2; k < rows.indices.size(); k += 5) {
      rows.sums[k / width] -= rows.values[k] * rows.x[rows.indices[k]];
      rows.indices[k] = -1;
      rows.values[k] = 0;
    }
    for (const Count first : {0, 7}) rows.expect_sums({.width = width}, first);
  }
}

}  // namespace
}  // namespace headrace::testing
