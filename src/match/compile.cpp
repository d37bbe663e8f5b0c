// Patterns to a program: each rule is parsed and made into automata on its own, and then all are joined.
#include <algorithm>
#include <optional>

#include <fmt/format.h>

#include "base/tasks.hpp"
#include "base/threads.hpp"
#include "match/automata/rule_automata.hpp"
#include "match/prefilter/prefilter.hpp"
#include "match/rule_set_data.hpp"

namespace headrace::match {
namespace {

// What parsing takes for each byte of a pattern.
constexpr Count parse_bytes_per_byte = 256;
// Of all rules together, and what each takes with the filter's states. More would fit no cache.
constexpr Count most_spelled_literals = 1 << 18;
constexpr Count spelled_literal_bytes = 4096;

struct CompiledRule {
  std::unique_ptr<RuleAutomata> automata;
  RequiredLiterals literals;
  std::vector<RuleProblem> warnings;
  std::optional<RuleProblem> fault;
  bool lacks_room = false;
};

CompiledRule compile_rule(std::string_view pattern, const RuleOptions& options, Budget& budget, Room room,
                          Count literal_allowance) try {
  room.require(parse_bytes_per_byte * std::min(std::ssize(pattern), longest_pattern));
  auto [regex, warnings, group_names] = parse_pattern(pattern, options);
  trim_ends(regex);
  RequiredLiterals literals = required_literals(regex, literal_allowance);
  share_prefixes(regex);
  auto automata = std::make_unique<RuleAutomata>(build_automata(regex, budget, room));
  budget.spend(automata->bytes() + literals.bytes() + std::ssize(pattern));
  return {std::move(automata), std::move(literals), std::move(warnings)};
} catch (const BadPattern& bad) {
  return {.fault = RuleProblem{.position = bad.position, .message = bad.message}};
} catch (const Room::Exceeded&) {
  return {.lacks_room = true};
}

// The small rules on all threads, and then the large ones alone.
std::vector<CompiledRule> compile_each(const RuleSource& source, Budget& budget, int threads) {
  const Count count = std::ssize(source.patterns);
  const Count allowance =
      std::min(most_spelled_literals, budget.left() / spelled_literal_bytes) / std::max<Count>(count, 1);
  budget.spend(count * sizeof(CompiledRule));
  std::vector<CompiledRule> compiled(count);
  const auto compile = [&](Count rule, Count room) {
    compiled[rule] = compile_rule(source.patterns[rule], source.options, budget, {room}, allowance);
  };
  run_tasks(count, threads, [&](Count rule, int /*worker*/) {
    if (source.has_pattern(rule)) compile(rule, budget.share());
  });
  for (Count rule = 0; rule < count; ++rule) {
    if (compiled[rule].lacks_room) compile(rule, budget.left() / 2);
    // It is valid, so skipping it would turn a want of memory into "no match".
    if (compiled[rule].lacks_room) {
      budget.refuse(source.is_from_lines ? fmt::format("the rule on line {} needs", rule + 1)
                                         : fmt::format("rule {}, counting from 0, needs", rule));
    }
  }
  return compiled;
}

[[noreturn]] void refuse(const std::vector<RuleProblem>& faults, const RuleSource& source) {
  std::string message =
      fmt::format("{} rule{} cannot be compiled:", faults.size(), faults.size() > 1 ? "s" : "");
  for (const auto& [rule, position, why] : faults) {
    const std::string_view name = source.name(rule);
    message += source.is_from_lines
                   ? fmt::format("\n  line {}, character {}: {}", rule + 1, position + 1, why)
                   : fmt::format("\n  rule {}, position {}: {}", name.empty() ? std::to_string(rule) : name,
                                 position, why);
  }
  throw RuleError(message, faults);
}

Index add_nfa(Program& program, const BuiltNfa& nfa) {
  program.nfas.push_back({.classes = append(program.byte_classes, nfa.classes.of),
                          .masks = append(program.masks, nfa.masks),
                          .first_moves = std::ssize(program.first_moves),
                          .words = nfa.words,
                          .columns = nfa.classes.count + 1});
  const Count base = append(program.moves, nfa.moves);
  for (const Count first : nfa.first_moves) program.first_moves.push_back(base + first);
  return static_cast<Index>(program.nfas.size() - 1);
}

Rule add_rule(Program& program, const RuleAutomata& automata) {
  const Dfa& dfa = automata.dfa;
  return {.table = append(program.narrow, dfa.next),
          .classes = append(program.byte_classes, dfa.classes.of),
          .sure_span = automata.sure_span,
          .nfa = automata.nfa ? add_nfa(program, *automata.nfa) : -1,
          .columns = dfa.columns(),
          .states = dfa.states(),
          .idle_states = larger(std::ranges::max(dfa.idle) - int{matched_state}, 0),
          .starts = {dfa.idle[0], dfa.idle[1], dfa.idle[2], dfa.idle[3]}};
}

}  // namespace

RuleSetData compile_rules(RuleSource source) {
  const Count count = std::ssize(source.patterns);
  if (count > most_rules) throw InputError(fmt::format("a set holds at most {} rules", most_rules));
  const int threads = std::min(resolve_threads(source.options.threads), Budget::most_workers);
  Budget budget(source.options.memory);
  std::vector<CompiledRule> compiled = compile_each(source, budget, threads);

  RuleSetData set;
  std::vector<FilteredRule> filtered;
  std::size_t entries = 0;
  for (Index rule = 0; rule < count; ++rule) {
    const auto& [automata, literals, warnings, fault, lacks_room] = compiled[rule];
    for (const RuleProblem& warning : warnings) set.warnings.emplace_back(warning).rule = rule;
    if (fault) set.skipped.emplace_back(*fault).rule = rule;
    if (!automata) continue;
    filtered.push_back({rule, &literals, &automata->dfa});
    entries += automata->dfa.next.size();
  }
  if (!set.skipped.empty() && !source.options.skip_invalid) refuse(set.skipped, source);

  add_filters(set.program, filtered, budget, threads);
  set.program.narrow.reserve(entries);
  for (CompiledRule& rule : compiled) {
    set.program.rules.push_back(rule.automata ? add_rule(set.program, *rule.automata) : Rule{});
    rule = {};
  }
  set.source = std::move(source);
  return set;
}

}  // namespace headrace::match
