// Completion for zsh: a function for each command.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include "outline.hpp"

namespace headrace::cli {
namespace {

std::string zsh_quoted(std::string_view text) { return "'" + escaped(text, "'", "'\\'") + "'"; }
std::string zsh_field(std::string_view text) { return escaped(text, "\\]:"); }
std::string zsh_function(const Outline& command) {
  return fmt::format("_{}_arguments", fmt::join(command.words, "_"));
}

// As `_arguments` takes it, a line for each flag.
std::string zsh_argument(const Argument& argument) {
  const auto line = [](const std::string& text) { return "    " + zsh_quoted(text) + " \\\n"; };
  const std::string value = ":" + zsh_field(argument.value) + ":";
  if (argument.flags.empty()) return line(value + "_files");

  const std::string choices = argument.choices().empty() ? " " : "(" + argument.choices() + ")";
  const std::string takes =
      argument.value.empty() ? "" : value + (argument.takes_file() ? "_files" : choices);
  std::string text;
  for (const std::string& flag : argument.flags) {
    const char* equals = !takes.empty() && flag.starts_with("--") ? "=" : "";
    text += line(fmt::format("{}{}[{}]{}", flag, equals, zsh_field(argument.help), takes));
  }
  return text;
}

std::string zsh_subcommands(const Outline& command) {
  if (command.subcommands.empty()) return "    && return\n";
  std::string names;
  std::string cases;
  for (const Outline& below : command.subcommands) {
    names += fmt::format("    {}\n", zsh_quoted(below.words.back() + ":" + below.purpose));
    cases += fmt::format("    rest:{}) {} ;;\n", below.words.back(), zsh_function(below));
  }
  return fmt::format(R"(    ': :->command' '*:: :->rest' && return
  local -a names=(
{}  )
  case $state:$words[1] in
    command:*) _describe command names ;;
{}  esac
)",
                     names, cases);
}

}  // namespace

std::string zsh_completion(const Outline& program) {
  std::string text = "#compdef headrace\n";
  for (const Outline* command : program.all()) {
    text += "\n" + zsh_function(*command) + R"(() {
  local context state state_descr line
  local -A opt_args
  _arguments \
)";
    for (const Argument& argument : command->arguments) text += zsh_argument(argument);
    text += zsh_subcommands(*command) + "}\n";
  }
  return text + "\n" + zsh_function(program) + " \"$@\"\n";
}

}  // namespace headrace::cli
