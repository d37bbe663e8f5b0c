// What the commands of `headrace queens` take.
#pragma once

#include <optional>
#include <string>

#include "../commands.hpp"
#include "headrace/queens.hpp"

namespace headrace::cli {

struct QueensArguments {
  std::optional<std::int32_t> size;
  std::optional<std::string> given;
  bool shows_summary = false;

  std::optional<std::int64_t> boards;
  std::uint64_t seed = 0;
  std::optional<std::string> starts;
  // Empty where --repair names no file.
  std::optional<std::string> repair;
  bool counts_from_one = false;
  std::int64_t memory = 0;
  std::string output = "-";

  std::optional<std::string> checkpoint;
  std::string boards_to_check;
};

// From N and --given, and checked.
queens::Puzzle puzzle_for(const QueensArguments& arguments);

ExitStatus run_queens_solve(const CommonArguments& common, const QueensArguments& arguments);
ExitStatus run_queens_count(const CommonArguments& common, const QueensArguments& arguments);
ExitStatus run_queens_check(const CommonArguments& common, const QueensArguments& arguments);

}  // namespace headrace::cli
