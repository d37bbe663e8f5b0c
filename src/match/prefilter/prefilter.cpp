// A rule hangs on one of its conditions, its trigger. Its other conditions are checked against the record's
// signature, so that a literal which hundreds of rules share costs one OR, not a walk through their list.
#include "match/prefilter/prefilter.hpp"

#include <algorithm>
#include <map>
#include <unordered_map>

#include "match/prefilter/marker.hpp"

namespace headrace::match {
namespace {

// Rules are written for text that occurs, so no literal is taken to be rarer than this.
constexpr double least_frequency = 1e-5;
// A trigger with no bound on its lead has the rule read the record from its beginning.
constexpr double endless_lead_price = 3;

static_assert(endless == Trigger::any_lead);

class LiteralTable {
 public:
  explicit LiteralTable(std::span<const FilteredRule> rules) {
    for (const FilteredRule& rule : rules) {
      for (const Condition& condition : rule.literals->conditions) {
        for (const std::string& literal : condition.literals) ++users_[literal];
      }
    }
  }

  void add(Index rule, const RequiredLiterals& required) {
    const Condition& chosen = *std::ranges::min_element(
        required.conditions, {}, [&](const Condition& condition) { return cost_of(condition); });
    Trigger trigger = {.rule = rule, .lead = static_cast<Index>(chosen.lead)};
    for (const Condition& condition : required.conditions) {
      if (&condition != &chosen) trigger.needs |= bit_of(condition.literals);
    }
    for (const std::string& literal : chosen.literals) literals_[literal].triggers.push_back(trigger);
    if (!required.allows_odd_cases) return;
    for (const Rune rune : odd_cases) literals_[to_utf8(rune)].triggers.push_back({.rule = rule});
  }

  std::vector<Literal> take() && {
    std::vector<Literal> all;
    all.reserve(literals_.size());
    for (auto& [text, literal] : literals_)
      all.push_back({text, literal.signature, std::move(literal.triggers)});
    return all;
  }

 private:
  // A literal that many rules want is likely to be common in their text too.
  double cost_of(const Condition& condition) const {
    double cost = 0;
    for (const std::string& literal : condition.literals)
      cost += (frequency_of(literal) + least_frequency) * users_.at(literal);
    return condition.lead < endless ? cost : endless_lead_price * cost;
  }

  Signature bit_of(const Literals& condition) {
    const auto [known, is_new] = bits_.try_emplace(condition);
    Signature& bit = known->second;
    if (is_new) {
      const std::size_t number = bits_.size() % (2 * word_bits);
      (number < word_bits ? bit.low : bit.high) = Word{1} << number % word_bits;
      for (const std::string& literal : condition) literals_[literal].signature |= bit;
    }
    return bit;
  }

  std::unordered_map<std::string_view, int> users_;
  std::map<Literals, Signature> bits_;
  std::unordered_map<std::string, Literal> literals_;
};

}  // namespace

void add_filters(Program& program, std::span<const FilteredRule> rules, Budget& budget, int threads) {
  program.findings.push_back({});
  LiteralTable table(rules);
  std::vector<UnionMember> members;
  for (const auto [rule, literals, dfa] : rules) {
    if (dfa->start == dead_state) continue;
    if (literals->conditions.empty()) {
      members.push_back({{.rule = rule}, dfa});
      program.rules_without_literals.push_back(rule);
    } else {
      table.add(rule, *literals);
    }
  }
  if (std::vector<Literal> literals = std::move(table).take(); !literals.empty())
    add_filter(program, literal_marker(std::move(literals), program, budget));
  for (const Marker& marker : union_markers(members, program, budget, threads)) add_filter(program, marker);
}

}  // namespace headrace::match
