// Turns each kind of failure into a message and an exit status.
#include <algorithm>
#include <csignal>
#include <exception>
#include <new>
#include <string_view>

#include <nlohmann/json.hpp>

#include "console.hpp"
#include "grammar.hpp"
#include "headrace/error.hpp"

namespace headrace::cli {
namespace {

int fail(ExitStatus status, const char* message, bool wants_json) noexcept {
  print_message(message);
  try {
    if (wants_json) print_json({{"status", "error"}, {"message", message}});
  } catch (...) {
    return machine_failed;
  }
  return status;
}

}  // namespace
}  // namespace headrace::cli

int main(int argc, char** argv) {
  using namespace headrace::cli;
  // A closed pipe and a limit on file size become errors, which clean up after themselves.
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
  // Known even where the other arguments cannot be parsed.
  const bool wants_json =
      std::any_of(argv, argv + argc, [](std::string_view word) { return word == "--json"; });
  const Launch launch;
  if (!launch.is_first()) fall_silent();
  try {
    Run command;
    launch.together([&] { command = parse_command(launch, argc, argv); });
    return command();
  } catch (const headrace::InputError& error) {
    return fail(bad_input, error.what(), wants_json);
  } catch (const std::bad_alloc&) {
    return fail(machine_failed, "out of host memory", wants_json);
  } catch (const std::exception& error) {
    return fail(machine_failed, error.what(), wants_json);
  }
}
