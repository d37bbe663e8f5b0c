// The command line's grammar and help.
#pragma once

#include "commands.hpp"

namespace headrace::cli {

// The command that the arguments name, ready to run. Throws InputError where they make no sense.
std::function<ExitStatus()> parse_command(const Launch& launch, int argc, const char* const* argv);

}  // namespace headrace::cli
