// No output may be an input, by whatever name, link or descriptor either was given.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include <sys/stat.h>

namespace headrace::cli {

using Inputs = std::vector<std::optional<std::string>>;

// Where it is a regular file. "-" is standard input.
std::optional<struct stat> status_of_input(const std::string& path);

// "-" is standard output for the one, and standard input for the other.
bool is_written_by(const std::string& output, const std::string& input);

// Throws InputError where `output` is one of these files.
void refuse_overwriting(const std::string& output, const Inputs& inputs);

}  // namespace headrace::cli
