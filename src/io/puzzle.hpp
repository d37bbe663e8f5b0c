// A puzzle of queens in the form of CSPLib's problem 079, which Essence and MiniZinc spell a little
// differently.
#pragma once

#include <string>

#include "headrace/queens.hpp"

namespace headrace::io {

// Throws InputError with the file, the line and the cause. Whether its givens clash is for the search to
// tell.
queens::Puzzle read_puzzle(const std::string& path);

}  // namespace headrace::io
