// The manual page, in roff.
#include <algorithm>
#include <sstream>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "headrace/version.hpp"
#include "outline.hpp"

namespace headrace::cli {
namespace {

std::string roff(std::string_view text) {
  std::string result = "\\&";
  for (const char c : text)
    result += c == '\\' ? "\\e" : c == '-' ? "\\-" : c == '\'' ? "\\(aq" : std::string(1, c);
  return result;
}

std::string describe_arguments(const Outline& command, const std::vector<Argument>& left_out) {
  std::string text;
  for (const Argument& argument : command.arguments) {
    if (std::ranges::count(left_out, argument) > 0) continue;
    text += ".TP\n";
    if (!argument.flags.empty())
      text += fmt::format("\\fB{}\\fR{}", roff(fmt::format("{}", fmt::join(argument.flags, ", "))),
                          argument.value.empty() ? "" : " ");
    text += fmt::format("\\fI{}\\fR\n{}\n", roff(argument.value), roff(argument.help));
  }
  return text;
}

// Indented lines are examples, which are left as they stand.
std::string describe_footer(const Outline& command) {
  std::istringstream lines(command.footer);
  std::string text;
  bool starts_paragraph = true;
  for (std::string line; std::getline(lines, line); starts_paragraph = line.empty() || line.ends_with('.')) {
    if (line.starts_with(' ')) {
      text += fmt::format(".EX\n{}\n.EE\n", roff(line));
    } else if (!line.empty()) {
      text += fmt::format("{}{}\n", starts_paragraph ? ".PP\n" : "", roff(line));
    }
  }
  return text;
}

}  // namespace

std::string manual_page(const Outline& program) {
  std::string synopsis;
  std::string commands;
  for (const Outline* command : program.all()) {
    if (command->subcommands.empty()) synopsis += roff(command->path() + " " + command->usage) + "\n";
    if (command == &program) continue;
    commands += fmt::format(".SS {}\n{}\n{}{}", roff(command->path()), roff(command->purpose),
                            describe_arguments(*command, program.arguments), describe_footer(*command));
  }
  return fmt::format(R"(.TH HEADRACE 1 "" "headrace {}" "User Commands"
.nh
.ad l
.SH NAME
headrace \- {}
.SH SYNOPSIS
.nf
{}.fi
.SH OPTIONS
Every command takes these.
{}.SH COMMANDS
{}.SH NOTES
{}.SH SEE ALSO
The full manual is in \fIshare/doc/headrace/docs\fR, under the same prefix as the command.
)",
                     version(), program.purpose, synopsis, describe_arguments(program, {}), commands,
                     describe_footer(program));
}

}  // namespace headrace::cli
