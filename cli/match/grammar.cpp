// The arguments and help of `headrace match`.
#include "../grammar.hpp"

#include <array>
#include <memory>

#include <fmt/format.h>
#include <unistd.h>

#include "arguments.hpp"

namespace headrace::cli {

std::string_view to_string(MatchOutput output) {
  return std::array{"lines", "rules", "first", "counts", "matches"}.at(static_cast<int>(output));
}

namespace {

Grammar::Assign adding_to(std::vector<std::string>& list) {
  return [&list](const std::string& value) { list.push_back(value); };
}

void declare_rule_options(const Grammar& command, MatchArguments& arguments) {
  RuleOptions& options = arguments.rule_options;
  const auto adding_rules = [&rules = arguments.rules](bool is_file) {
    return [&rules, is_file](const std::string& value) { rules.push_back({value, is_file}); };
  };
  command.option("-e,--regexp", "PATTERN", "A rule; give it once for each", adding_rules(false),
                 Grammar::Use::in_order);
  command.option("-f,--file", "RULES", "A file of rules: one a line, or TOML, YAML or JSON",
                 adding_rules(true), Grammar::Use::in_order);
  command.file("--db", arguments.saved_rules, "Rules that --save has compiled");
  command.file("--tables", arguments.tables, "DFAs of your own, as .npy or .npz");
  command.flag("-i,--ignore-case", options.ignore_case, "Letters match in either case");
  command.flag("-F,--fixed-strings", options.literal, "Rules are plain strings");
  command.flag("-w,--word-regexp", options.whole_words, "A match must be whole words");
  command.flag("-x,--line-regexp", options.whole_lines, "A match must be whole lines");
  command.flag("-U,--multiline", options.multi_line, "A match may span lines");
  command.flag("--no-multiline", arguments.forbids_multi_line,
               "Match line by line, even with gitleaks' rules");
  command.flag("--bytes", options.bytes, "Rules and text are bytes (Latin-1), not UTF-8");
  command.flag("--skip-invalid", options.skip_invalid, "Go on without the rules that cannot be compiled");
  command.size("--memory", options.memory, "The most that tables and buffers take, such as 512M");
  command.file("--save", arguments.save, "Save the compiled rules; with no FILE, do nothing else");
}

void declare_text_options(const Grammar& command, MatchArguments& arguments) {
  using enum Grammar::Use;
  command.option("FILE", "",
                 "Text files or zip and tar archives, compressed or not (default: -, standard input)",
                 adding_to(arguments.files), repeated);
  command.flag("-r,--recursive", arguments.is_recursive, "Read all files under each directory (default: .)");
  command.option("--include", "GLOB", "With -r, read only files of such names",
                 adding_to(arguments.names.included), repeated);
  command.option("--exclude", "GLOB", "With -r, skip files of such names",
                 adding_to(arguments.names.excluded), repeated);
  command.option("--exclude-dir", "GLOB", "With -r, skip directories of such names",
                 adding_to(arguments.names.excluded_directories), repeated);
  command.flag("-z,--null-data", arguments.splits_at_nul, "Lines end with NUL, not with a newline");
  command.flag("-a,--text", arguments.takes_binary_as_text, "Print the lines of binary files too");
  command.flag("-I", arguments.skips_binary, "Binary files match nothing");
}

void declare_output_options(const Grammar& command, MatchArguments& arguments) {
  using enum MatchOutput;
  command.choice(
      "--output", arguments.output, {lines, rules, first, counts, matches},
      "Matching lines, their rules, their lowest rule, each rule's count, or each match and its place");
  command.flag("--first", arguments.wants_first_match,
               "With --output matches, only the first of each line's lowest rule");
  command.flag("-v,--invert-match", arguments.inverts, "Select the lines that match no rule");
  command.number("-m,--max-count", arguments.most_lines, std::int64_t{0},
                 "Leave a file after so many selected lines");
  command.flag("-c,--count", arguments.counts_lines, "Print only how many lines are selected");
  command.flag("-l,--files-with-matches", arguments.lists_matching_files,
               "Print only the names of files with a selected line");
  command.flag("-L,--files-without-match", arguments.lists_other_files,
               "Print only the names of the other files");
  command.flag("-q,--silent", arguments.is_silent, "Print nothing, and end at the first selected line");
  command.flag("-o,--only-matching", arguments.prints_only_matches, "Print only the parts that match");
  command.flag("-n,--line-number", arguments.numbers_lines, "Print each line's number before it");
  command.action("-H,--with-filename", "Print the file's name before each line",
                 [&arguments] { arguments.names_files = true; });
  command.action("-h,--no-filename", "Never print it", [&arguments] { arguments.names_files = false; });
  command.number("-C,--context", arguments.lines_around, std::int64_t{0}, "Print so many lines around each");
  command.number("-B,--before-context", arguments.lines_before, std::int64_t{0},
                 "Print so many lines before each");
  command.number("-A,--after-context", arguments.lines_after, std::int64_t{0},
                 "Print so many lines after each");
  command.flag_or_word("--color,--colour", "auto", "Mark the matches on a terminal; or =always, =never",
                       [&arguments](const std::string& when) {
                         if (when != "auto" && when != "always" && when != "never")
                           refuse_choice("--color", {"auto", "always", "never"}, when);
                         arguments.colours =
                             when == "always" || (when == "auto" && isatty(STDOUT_FILENO) != 0);
                       });
  command.flag("--summary", arguments.shows_summary, "Print the totals and the speed to standard error");
}

}  // namespace

void declare_match_command(const Grammar& program) {
  const auto arguments = std::make_shared<MatchArguments>();
  const Grammar command = program.command("match", "Match lines against many regular expressions",
                                          "Patterns are in RE2's syntax. Rules without names are numbered "
                                          "from 1, through each -e and each line of RULES.\n\n"
                                          "Examples:\n"
                                          "  headrace match -e 'timed? out' -i -n server.log.gz\n"
                                          "  headrace match -f rules.txt --output rules agents.txt\n"
                                          "  headrace match -f gitleaks.toml -r --output matches .\n"
                                          "  headrace match -f rules.txt --skip-invalid --save rules.hrdb\n"
                                          "  tail -f server.log | headrace match --db rules.hrdb -v");
  command.free_short_help();
  declare_rule_options(command, *arguments);
  declare_text_options(command, *arguments);
  declare_output_options(command, *arguments);
  command.runs([&common = program.common(), arguments] { return run_match(common, *arguments); });
}

}  // namespace headrace::cli
