#include "overwriting.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include "headrace/error.hpp"
#include "launch.hpp"

namespace headrace::cli {
namespace {

bool are_same(const struct stat& one, const struct stat& other) {
  return one.st_dev == other.st_dev && one.st_ino == other.st_ino;
}

std::optional<struct stat> status_of(const std::string& path, int standard_stream) {
  struct stat status{};
  if ((path == "-" ? fstat(standard_stream, &status) : stat(path.c_str(), &status)) != 0) return std::nullopt;
  // mpirun holds the files that the shell has opened, and relays them through pipes.
  if (struct stat stream{}; !S_ISREG(status.st_mode) && has_launcher() &&
                            fstat(standard_stream, &stream) == 0 && are_same(status, stream)) {
    stat(fmt::format("/proc/{}/fd/{}", getppid(), standard_stream).c_str(), &status);
  }
  return S_ISREG(status.st_mode) ? std::optional(status) : std::nullopt;
}

}  // namespace

std::optional<struct stat> status_of_input(const std::string& path) { return status_of(path, STDIN_FILENO); }

bool is_written_by(const std::string& output, const std::string& input) {
  const auto written = status_of(output, STDOUT_FILENO);
  const auto read = status_of_input(input);
  return written && read && are_same(*written, *read);
}

void refuse_overwriting(const std::string& output, const Inputs& inputs) {
  for (const auto& input : inputs) {
    if (!input || !is_written_by(output, *input)) continue;
    throw InputError(fmt::format("{} would overwrite {}, which is an input",
                                 output == "-" ? "standard output" : "the output " + output,
                                 *input == "-" ? "the file on standard input" : *input));
  }
}

}  // namespace headrace::cli
