// Completion for fish.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include "outline.hpp"

namespace headrace::cli {
namespace {

std::string fish_quoted(std::string_view text) { return "'" + escaped(text, "\\'") + "'"; }

// Holds where the command is the last that was typed.
std::string fish_condition(const Outline& command) {
  std::vector<std::string> tests;
  for (std::size_t word = 1; word < command.words.size(); ++word)
    tests.push_back("__fish_seen_subcommand_from " + command.words[word]);
  if (!command.subcommands.empty())
    tests.push_back("not __fish_seen_subcommand_from " + command.subcommand_names());
  return fish_quoted(fmt::format("{}", fmt::join(tests, "; and ")));
}

std::string fish_option(const Argument& argument) {
  std::string text;
  for (const std::string& flag : argument.flags)
    text += flag.starts_with("--") ? " -l " + flag.substr(2) : " -s " + flag.substr(1);
  if (argument.value.empty()) return text;
  return text + (argument.takes_file() ? " -r -F" : " -x -a " + fish_quoted(argument.choices()));
}

}  // namespace

std::string fish_completion(const Outline& program) {
  std::string text;
  for (const Outline* command : program.all()) {
    const auto offer = [&](const std::string& what, const std::string& help) {
      text += fmt::format("complete -c headrace -n {}{} -d {}\n", fish_condition(*command), what,
                          fish_quoted(help));
    };
    for (const Outline& below : command->subcommands) offer(" -f -a " + below.words.back(), below.purpose);
    for (const Argument& argument : command->arguments) {
      if (!argument.flags.empty()) offer(fish_option(argument), argument.help);
    }
  }
  return text;
}

}  // namespace headrace::cli
