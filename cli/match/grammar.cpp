// The arguments and help of `headrace match`.
#include "../grammar.hpp"

#include <array>
#include <memory>

#include "arguments.hpp"

namespace headrace::cli {

std::string_view to_string(MatchOutput output) {
  return std::array{"lines", "rules", "first", "counts"}.at(static_cast<int>(output));
}

void declare_match_command(const Grammar& program) {
  const auto arguments = std::make_shared<MatchArguments>();
  const Grammar command = program.command(
      "match", "Match lines against many regular expressions",
      "Patterns are in RE2's syntax. A rule's number is its line in RULES, or its place among the -e.\n\n"
      "Examples:\n"
      "  headrace match -e 'timed? out' -i -n server.log.gz\n"
      "  headrace match -f rules.txt --output rules agents.txt\n"
      "  headrace match -f rules.txt --skip-invalid --save rules.hrdb\n"
      "  tail -f server.log | headrace match --db rules.hrdb -v");
  const auto adding_to = [](std::vector<std::string>& list) {
    return [&list](const std::string& value) { list.push_back(value); };
  };
  RuleOptions& options = arguments->rule_options;
  command.option("FILE", "",
                 "Text files or zip and tar archives, compressed or not (default: -, standard input)",
                 adding_to(arguments->files), Grammar::Use::repeated);
  command.option("-e,--regexp", "PATTERN", "A rule; give it once for each", adding_to(arguments->patterns),
                 Grammar::Use::repeated);
  command.option("-f,--file", "RULES", "A file of rules, one a line",
                 [&file = arguments->rules_file](const std::string& path) { file = path; });
  command.file("--db", arguments->saved_rules, "Rules that --save has compiled");
  command.choice("--output", arguments->output,
                 {MatchOutput::lines, MatchOutput::rules, MatchOutput::first, MatchOutput::counts},
                 "Matching lines, their rules, their lowest rule, or each rule's count");
  command.flag("-i,--ignore-case", options.ignore_case, "Letters match in either case");
  command.flag("-v,--invert-match", arguments->inverts, "Select the lines that match no rule");
  command.flag("-c,--count", arguments->counts_lines, "Print only how many lines are selected");
  command.flag("-n,--line-number", arguments->numbers_lines, "Print each line's number before it");
  command.flag("-F,--fixed-strings", options.literal, "Rules are plain strings");
  command.flag("-z,--null-data", arguments->splits_at_nul, "Lines end with NUL, not with a newline");
  command.flag("--bytes", options.bytes, "Rules and text are bytes (Latin-1), not UTF-8");
  command.flag("--skip-invalid", options.skip_invalid, "Go on without the rules that cannot be compiled");
  command.size("--memory", options.memory, "The most that tables and buffers take, such as 512M");
  command.file("--save", arguments->save, "Save the compiled rules; with no FILE, do nothing else");
  command.flag("--summary", arguments->shows_summary, "Print the totals and the speed to standard error");
  command.runs([&common = program.common(), arguments] { return run_match(common, *arguments); });
}

}  // namespace headrace::cli
