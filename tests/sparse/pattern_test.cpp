// The symbolic half of a sparse product.
#include "sparse/collect_pattern.hpp"
#include "support/devices.hpp"

namespace headrace::testing {
namespace {

class Patterns : public OnEachDevice {};
RUN_ON_EACH_DEVICE(Patterns);

// Row r names length(r) evenly spread columns from the last down, each of them `repeats` times.
struct Strides {
  Index columns;
  Count repeats;
  Count usual_length;

  HEADRACE_HD Count length(Count row) const {
    return row % 1000 == 7 ? 1500 : row % 5 == 0 ? 0 : usual_length + row % 3;
  }
  HEADRACE_HD Index column(Count row, Count k) const {
    return static_cast<Index>(k * (columns / length(row)) + row % 2);
  }

  template <class Add>
  HEADRACE_HD void operator()(Count row, int first, int step, const Add& add) const {
    const Count count = length(row);
    for (Count repeat = first; repeat < repeats; repeat += step) {
      for (Count k = count - 1; k >= 0; --k) add(column(row, k));
    }
  }
};

void expect_pattern(const Context& context, Index row_count, const Strides& source) {
  Device& device = *device_of(context);
  const PatternShape shape = {row_count, source.columns, row_count * source.usual_length * source.repeats,
                              Count{1} << 30};
  const auto pattern = collect_pattern(device, shape, source);
  if (!pattern) FAIL() << "no pattern";
  std::vector<Count> offsets = {0};
  std::vector<Index> indices;
  for (Count row = 0; row < row_count; ++row) {
    for (Count k = 0; k < source.length(row); ++k) indices.push_back(source.column(row, k));
    offsets.push_back(std::ssize(indices));
  }
  EXPECT_TRUE(pattern->offsets.to_host() == offsets);
  EXPECT_TRUE(pattern->indices.to_host() == indices);
}

TEST_P(Patterns, AreSortedSetsForRowsOfAnyLength) {
  for (const Index row_count : {1, 300, 9000}) {
    for (const Count length : {3, 20, 90}) expect_pattern(context(), row_count, {700'000, 3, length});
  }
  expect_pattern(context(), 400'000, {5000, 2, 6});
}

TEST_P(Patterns, AreRefusedPastTheirLimit) {
  EXPECT_FALSE(collect_pattern(*device_of(context()), {100, 5000, 1000, 1000}, Strides{5000, 1, 20}));
}

TEST_P(Patterns, MayHaveOverFourBillionTerms) {
  if (!context().is_gpu() && !is_set("HEADRACE_TEST_HUGE")) GTEST_SKIP() << "HEADRACE_TEST_HUGE is not 1";
  expect_pattern(context(), 60'000, {5000, 5000, 20});
}

}  // namespace
}  // namespace headrace::testing
