// Where `headrace match` gets its rules, and what it says of their faults.
#include <fmt/format.h>

#include "../console.hpp"
#include "arguments.hpp"
#include "base/memory_limit.hpp"
#include "documents.hpp"
#include "io/dfa_tables.hpp"
#include "io/streamed_input.hpp"
#include "match/limits.hpp"
#include "match/rule_set_data.hpp"
#include "runtime/descriptions.hpp"

namespace headrace::cli {
namespace {

class RuleLoader {
 public:
  RuleLoader(const CommonArguments& common, const MatchArguments& arguments)
      : arguments_(arguments), is_quiet_(common.quiet), options_(arguments.rule_options) {
    options_.threads = common.threads;
  }

  RuleSet load() {
    RuleSet set = arguments_.tables        ? from_tables(*arguments_.tables)
                  : arguments_.saved_rules ? from_saved(*arguments_.saved_rules)
                                           : compile();
    for (const RuleProblem& problem : set.skipped()) note("skipped " + describe(problem));
    for (const RuleProblem& problem : set.warnings()) note("warning: " + describe(problem));
    if (!arguments_.files.empty() && !set.options().multi_line) require_single_lines(set);
    return set;
  }

 private:
  // A plain list of patterns.
  struct List {
    std::string name;
    std::int32_t first;
    std::int32_t count;
  };

  void note(const std::string& message) const {
    if (!is_quiet_) print_message(message);
  }

  std::string read(const std::string& path, bool keeps_bytes) const {
    const std::int64_t allowed = options_.memory != 0 ? options_.memory : match::default_compile_memory;
    // The text doubles as it grows, and what is made of it is larger still.
    return io::StreamedInput(path, keeps_bytes)
        .read_all(std::min(allowed / 2, static_cast<std::int64_t>(host_memory_limit() / 4)));
  }

  template <class Work>
  static auto naming(const std::string& path, const Work& work) {
    try {
      return work();
    } catch (const InputError& error) {
      throw InputError(fmt::format("{}: {}", io::input_name(path), error.what()));
    }
  }

  static RuleSet from_tables(const std::string& path) {
    const std::vector<io::StoredDfa> stored = io::read_dfa_tables(path);
    std::vector<DfaTable> tables;
    tables.reserve(stored.size());
    for (const auto& [next, start, accepting] : stored) tables.push_back({next, start, accepting});
    return naming(path, [&] { return RuleSet::from_tables(tables); });
  }

  RuleSet from_saved(const std::string& path) {
    const std::string bytes = read(path, options_.bytes);
    RuleSet set = naming(path, [&] { return RuleSet::load(bytes, options_); });
    if (options_.bytes && set.is_utf8())
      throw InputError("the rules were saved without --bytes; compile them again with it");
    if (set.options().multi_line ? arguments_.forbids_multi_line : options_.multi_line)
      throw InputError(fmt::format("the rules were saved {} -U; compile them again",
                                   options_.multi_line ? "without" : "with"));
    for (std::int32_t rule = 0; rule < set.size(); ++rule) rules_.push_back({std::string(set.name(rule))});
    return set;
  }

  RuleSet compile() {
    for (const auto& [text, is_file] : arguments_.rules) {
      if (!is_file) {
        rules_.push_back({{}, text});
        continue;
      }
      const std::string bytes = read(text, options_.bytes);
      naming(text, [&, &path = text] { add_file(path, bytes); });
    }
    try {
      return RuleSet::compile_named(rules_, options_);
    } catch (const RuleError& error) {
      std::string message = "some rules cannot be compiled; --skip-invalid goes on without them";
      for (const RuleProblem& problem : error.problems()) message += "\n  " + describe(problem);
      throw InputError(message);
    }
  }

  void add_file(const std::string& path, std::string_view bytes) {
    const std::string name = io::input_name(path);
    if (auto document = rules_in_file(path, bytes, options_.literal)) {
      if (!document->ignored_keys.empty())
        note(printable(fmt::format("warning: {}: {}", name, document->warning())));
      // That tool scans whole files.
      options_.multi_line |=
          document->are_like_gitleaks && !arguments_.forbids_multi_line && !arguments_.splits_at_nul;
      for (NamedRule& rule : document->rules) {
        const bool lacks_pattern = !rules_.emplace_back(std::move(rule)).pattern;
        if (lacks_pattern)
          note(fmt::format("warning: {} has no regex or pattern, and matches nothing",
                           place_of(std::ssize(rules_) - 1)));
      }
      return;
    }
    std::vector<std::string> lines = match::lines_of_rules(bytes, options_.memory);
    lists_.push_back(
        {name, static_cast<std::int32_t>(rules_.size()), static_cast<std::int32_t>(lines.size())});
    for (std::string& line : lines)
      rules_.push_back({{}, match::is_blank(line) ? std::nullopt : std::optional(std::move(line))});
  }

  std::string place_of(std::int64_t rule) const {
    for (const auto& [name, first, count] : lists_) {
      if (rule >= first && rule < first + count) return fmt::format("{}, line {}", name, rule - first + 1);
    }
    return "rule " + (rules_[rule].name.empty() ? std::to_string(rule + 1) : printable(rules_[rule].name));
  }

  std::string describe(const RuleProblem& problem) const {
    return fmt::format("{}, character {}: {}", place_of(problem.rule), problem.position + 1, problem.message);
  }

  // Such a rule would find nothing, and seem to say that nothing is there.
  void require_single_lines(const RuleSet& set) const {
    std::string places;
    for (std::int32_t rule = 0; rule < set.size(); ++rule) {
      if (set.needs_byte(rule, arguments_.delimiter())) places += "\n  " + place_of(rule);
    }
    if (places.empty()) return;
    const std::string fault =
        fmt::format("some rules can match only across a {}",
                    arguments_.splits_at_nul ? "NUL, which ends a line" : "line break; -U lets them");
    if (!options_.skip_invalid)
      throw InputError(fault + ", and --skip-invalid goes on without them" + places);
    note("warning: " + fault + places);
  }

  const MatchArguments& arguments_;
  bool is_quiet_;
  RuleOptions options_;
  std::vector<NamedRule> rules_;
  std::vector<List> lists_;
};

}  // namespace

RuleSet rules_for(const CommonArguments& common, const MatchArguments& arguments) {
  return RuleLoader(common, arguments).load();
}

}  // namespace headrace::cli
