#include "io/puzzle.hpp"

#include <fmt/format.h>

#include "arguments.hpp"
#include "io/input_file.hpp"

namespace headrace::cli {

queens::Puzzle puzzle_for(const QueensArguments& arguments) {
  if (!arguments.given) {
    if (!arguments.size) throw InputError("give the board's size N, or a file that has it; see --help");
    return {*arguments.size};
  }
  queens::Puzzle puzzle = io::read_puzzle(*arguments.given);
  const std::string name = io::input_name(*arguments.given);
  if (arguments.size.value_or(puzzle.size) != puzzle.size)
    throw InputError(
        fmt::format("{}: its n is {}, which is not the N given; leave N out", name, puzzle.size));
  try {
    queens::require_sound(puzzle);
  } catch (const InputError& error) {
    throw InputError(fmt::format("{}: {}", name, error.what()));
  }
  return puzzle;
}

}  // namespace headrace::cli
