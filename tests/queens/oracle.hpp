// Plain references that share nothing with the engine, and the fixture for its three back ends.
#pragma once

#include <random>
#include <set>

#include <gmock/gmock.h>

#include "headrace/queens.hpp"
#include "support/inventory.hpp"

namespace headrace::testing {

using Board = std::vector<std::int32_t>;

bool solves(std::span<const std::int32_t> board, const queens::Puzzle& puzzle);
// By trying every column of every row.
std::set<Board> all_solutions(const queens::Puzzle& puzzle);

std::vector<Board> boards_of(const queens::Solutions& solutions, std::int32_t size);
queens::Puzzle puzzle_of(std::span<const std::int32_t> start);
// With up to so many queens and forbidden diagonals, none of which clash.
queens::Puzzle random_puzzle(std::mt19937& random, std::int32_t size, int queens, int diagonals);
// A solution with all but so many rows kept.
Board opened_solution(std::int32_t size, std::int32_t open_rows, std::uint64_t seed);

template <class Thrown, class Call>
std::string message_of(const Call& call) {
  try {
    call();
  } catch (const Thrown& error) {
    return error.what();
  }
  return "nothing was thrown";
}

class OnEachBackEnd : public ::testing::TestWithParam<std::string> {
 protected:
  void SetUp() override { require_device(GetParam(), device_); }

  const std::string& device() const { return device_.id; }
  bool is_gpu() const { return device_.is_gpu; }

 private:
  DeviceInfo device_;
};

#define RUN_ON_EACH_BACK_END(Suite)                                             \
  INSTANTIATE_TEST_SUITE_P(, Suite, ::testing::Values("cpu", "cuda", "opencl"), \
                           [](const auto& device) { return device.param; })

}  // namespace headrace::testing
