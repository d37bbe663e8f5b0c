// Where `headrace match` gets its rules, and what it says of their faults.
#include <fmt/format.h>

#include "../console.hpp"
#include "arguments.hpp"
#include "io/streamed_input.hpp"
#include "match/limits.hpp"

namespace headrace::cli {
namespace {

std::string describe(const RuleProblem& problem, const MatchArguments& arguments) {
  const std::string rule = arguments.rules_file ? io::input_name(*arguments.rules_file) + ", line" : "rule";
  return fmt::format("{} {}, character {}: {}", rule, problem.rule + 1, problem.position + 1,
                     problem.message);
}

RuleSet read_rules(const MatchArguments& arguments, const RuleOptions& options) {
  const std::string path = arguments.rules_file.value_or(arguments.saved_rules.value_or(""));
  const std::string bytes =
      io::StreamedInput(path, options.bytes)
          .read_all((options.memory != 0 ? options.memory : match::default_compile_memory) / 2);
  try {
    return arguments.rules_file ? RuleSet::compile_lines(bytes, options) : RuleSet::load(bytes, options);
  } catch (const RuleError&) {
    throw;
  } catch (const InputError& error) {
    throw InputError(fmt::format("{}: {}", io::input_name(path), error.what()));
  }
}

}  // namespace

RuleSet rules_for(const CommonArguments& common, const MatchArguments& arguments) try {
  RuleOptions options = arguments.rule_options;
  options.threads = common.threads;
  RuleSet rules = arguments.patterns.empty() ? read_rules(arguments, options)
                                             : RuleSet::compile(arguments.patterns, options);
  if (options.bytes && rules.is_utf8())
    throw InputError("the rules were saved without --bytes; compile them again with it");
  if (!common.quiet) {
    for (const RuleProblem& problem : rules.skipped())
      print_message("skipped " + describe(problem, arguments));
    for (const RuleProblem& problem : rules.warnings())
      print_message("warning: " + describe(problem, arguments));
  }
  return rules;
} catch (const RuleError& error) {
  std::string message = "some rules cannot be compiled; --skip-invalid goes on without them";
  for (const RuleProblem& problem : error.problems()) message += "\n  " + describe(problem, arguments);
  throw InputError(message);
}

}  // namespace headrace::cli
