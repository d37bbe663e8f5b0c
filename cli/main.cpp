// Turns each kind of failure into a message and an exit status.
#include <algorithm>
#include <csignal>
#include <cstdlib>
#include <exception>
#include <new>
#include <string_view>

#include <nlohmann/json.hpp>

#include "console.hpp"
#include "grammar.hpp"
#include "headrace/error.hpp"

namespace headrace::cli {
namespace {

bool wants_json = false;
bool is_finished = false;

int fail(ExitStatus status, const char* message) noexcept {
  print_message(message);
  try {
    if (wants_json) print_json({{"status", "error"}, {"message", message}});
  } catch (...) {
    return machine_failed;
  }
  return status;
}

// OpenMP's runtime has no way to report that it cannot start a thread: it says so, and calls exit(1). That
// status would mean that the answer is no.
void fail_unless_finished() {
  if (is_finished) return;
  std::_Exit(fail(machine_failed,
                  "a library ended the run; if it could not start its threads, pass a lower --threads"));
}

int run(int argc, char** argv) {
  const Launch launch;
  if (!launch.is_first()) fall_silent();
  try {
    Run command;
    launch.together([&] { command = parse_command(launch, argc, argv); });
    return command();
  } catch (const headrace::InputError& error) {
    return fail(bad_input, error.what());
  } catch (const std::bad_alloc&) {
    return fail(machine_failed, "out of host memory");
  } catch (const std::exception& error) {
    return fail(machine_failed, error.what());
  }
}

}  // namespace
}  // namespace headrace::cli

int main(int argc, char** argv) {
  using namespace headrace::cli;
  // A closed pipe and a limit on file size become errors, which clean up after themselves.
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
  // Known even where the other arguments cannot be parsed.
  wants_json = std::any_of(argv, argv + argc, [](std::string_view word) { return word == "--json"; });
  std::atexit(fail_unless_finished);
  const int status = run(argc, argv);
  is_finished = true;
  return status;
}
