// The command line's grammar and help.
#pragma once

#include "commands.hpp"

namespace headrace::cli {

// Runs the command that the arguments name. Throws InputError where they make no sense.
ExitStatus parse_and_run(int argc, const char* const* argv);

}  // namespace headrace::cli
