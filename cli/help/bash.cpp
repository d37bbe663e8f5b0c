// Completion for bash. Where it offers nothing, bash offers files.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include "outline.hpp"

namespace headrace::cli {
namespace {

std::string bash_case(const Outline& command) {
  const auto offering = [](const std::string& words) { return fmt::format("offers='{}'", words); };
  std::string values;
  std::vector<std::string> flags;
  for (const Argument& argument : command.arguments) {
    flags.insert(flags.end(), argument.flags.begin(), argument.flags.end());
    if (argument.flags.empty() || argument.value.empty()) continue;
    values += fmt::format("        {}) {} ;;\n", fmt::join(argument.flags, " | "),
                          argument.takes_file() ? "return" : offering(argument.choices()));
  }
  return fmt::format(R"(    '{}')
      case $before in
{}        *) if [[ $word == -* ]]; then offers='{}'; else {}; fi ;;
      esac ;;
)",
                     command.path(), values, fmt::join(flags, " "),
                     command.subcommands.empty() ? "return" : offering(command.subcommand_names()));
}

}  // namespace

std::string bash_completion(const Outline& program) {
  std::string paths;
  std::string cases;
  for (const Outline* command : program.all()) {
    if (command != &program) paths += fmt::format("      '{}') command+=\" $each\" ;;\n", command->path());
    cases += bash_case(*command);
  }
  return R"(_headrace() {
  local word=$2 before=$3 command=headrace each offers=
  # Bash makes three words of --method=cg.
  [[ $word != = ]] || word=
  [[ $before != = ]] || before=${COMP_WORDS[COMP_CWORD - 2]}
  for each in "${COMP_WORDS[@]:1:COMP_CWORD - 1}"; do
    case "$command $each" in
)" + paths +
         R"(    esac
  done
  case $command in
)" + cases +
         R"(  esac
  compopt +o default 2>/dev/null
  mapfile -t COMPREPLY < <(compgen -W "$offers" -- "$word")
}
complete -o default -F _headrace headrace
)";
}

}  // namespace headrace::cli
