#include <algorithm>

#include <fmt/format.h>

#include "match/budget.hpp"
#include "match/locate/searches.hpp"
#include "match/rule_set_data.hpp"

namespace headrace {

std::vector<std::string> match::lines_of_rules(std::string_view text, Count memory) {
  if (text.starts_with(match::saved_magic))
    throw InputError("this is a saved rule set, not a list of patterns");
  if (text.starts_with("\xFF\xFE") || text.starts_with("\xFE\xFF"))
    throw InputError("the rules are in UTF-16; save them as UTF-8");
  if (text.starts_with("\xEF\xBB\xBF")) text.remove_prefix(3);
  // Old Macs end lines with CR alone.
  const char ending = text.find('\n') == std::string_view::npos ? '\r' : '\n';
  match::Budget(memory).spend(std::ssize(text) + sizeof(std::string) * std::ranges::count(text, ending));
  std::vector<std::string> lines;
  while (!text.empty()) {
    std::string_view line = text.substr(0, text.find(ending));
    text.remove_prefix(std::min(text.size(), line.size() + 1));
    while (line.ends_with('\r')) line.remove_suffix(1);
    lines.emplace_back(line);
  }
  return lines;
}

namespace {

// Whether the rule's DFA, which accepts all that the rule does, can match without that byte.
bool can_match(const match::Program& program, const match::Rule& rule, int banned) {
  std::vector<bool> is_open(rule.columns);
  for (int byte = 0; byte < 256; ++byte) {
    if (byte != banned) is_open[program.byte_classes[rule.classes + byte]] = true;
  }
  is_open.back() = true;
  std::vector<bool> is_reached(rule.states);
  for (std::vector<unsigned> left = {rule.start()}; !left.empty() && !is_reached[match::matched_state];) {
    const Count row = rule.table + Count{rule.columns} * left.back();
    left.pop_back();
    for (Index column = 0; column < rule.columns; ++column) {
      const unsigned next = program.narrow[row + column];
      if (!is_open[column] || is_reached[next]) continue;
      is_reached[next] = true;
      left.push_back(next);
    }
  }
  return is_reached[match::matched_state];
}

bool always_holds(const match::Regex& regex, unsigned char byte) {
  using Kind = match::Regex::Kind;
  const auto holds = [&](const match::Regex& part) { return always_holds(part, byte); };
  if (regex.kind == Kind::bytes)
    return regex.runes.size() == 1 && regex.runes[0].first == byte && regex.runes[0].last == byte;
  if (regex.kind == Kind::choice) return std::ranges::all_of(regex.parts, holds);
  return (regex.kind != Kind::repeat || regex.least > 0) && std::ranges::any_of(regex.parts, holds);
}

auto shared(match::RuleSetData data) { return std::make_shared<const match::RuleSetData>(std::move(data)); }

}  // namespace

RuleSet RuleSet::compile(const std::vector<std::string>& patterns, const RuleOptions& options) {
  return RuleSet(shared(match::compile_rules({.patterns = patterns, .options = options})));
}

RuleSet RuleSet::compile_lines(std::string_view text, const RuleOptions& options) {
  return RuleSet(shared(match::compile_rules(
      {.patterns = match::lines_of_rules(text, options.memory), .is_from_lines = true, .options = options})));
}

RuleSet RuleSet::compile_named(const std::vector<NamedRule>& rules, const RuleOptions& options) {
  match::RuleSource source = {.options = options};
  for (const auto& [name, pattern] : rules) {
    if (!pattern) source.gaps.push_back(static_cast<Index>(source.names.size()));
    source.names.push_back(name);
    source.patterns.push_back(pattern.value_or(""));
  }
  return RuleSet(shared(match::compile_rules(std::move(source))));
}

RuleSet RuleSet::from_tables(const std::vector<DfaTable>& tables) {
  return RuleSet(shared(match::import_tables(tables)));
}

std::string RuleSet::save() const { return match::save_rules(*data_); }

RuleSet RuleSet::load(std::string_view saved, const RuleOptions& options) {
  return RuleSet(shared(match::load_rules(saved, options)));
}

std::int32_t RuleSet::size() const { return data_->size(); }

void RuleSet::require_rule(std::int32_t rule) const {
  if (rule < 0 || rule >= size())
    throw InputError(fmt::format("a set of {} rules has no rule {}", size(), rule));
}

bool RuleSet::is_compiled(std::int32_t rule) const {
  require_rule(rule);
  return data_->is_raw || data_->program.rules[rule].states > 0;
}

std::string_view RuleSet::name(std::int32_t rule) const {
  require_rule(rule);
  return data_->source.name(rule);
}

std::vector<std::string> RuleSet::group_names(std::int32_t rule) const {
  if (!is_compiled(rule) || data_->is_raw) return {};
  return match::parse_compiled(data_->source, rule).group_names;
}

bool RuleSet::needs_byte(std::int32_t rule, char byte) const {
  if (!is_compiled(rule) || data_->is_raw) return false;
  const match::Rule& own = data_->program.rules[rule];
  const auto classes = std::span(data_->program.byte_classes).subspan(own.classes, 256);
  if (std::ranges::count(classes, classes[static_cast<unsigned char>(byte)]) > 1) return false;
  if (can_match(data_->program, own, static_cast<unsigned char>(byte))) return false;
  return can_match(data_->program, own, -1) ||
         always_holds(match::parse_compiled(data_->source, rule).regex, byte);
}

const RuleOptions& RuleSet::options() const { return data_->source.options; }
const std::vector<std::string>& RuleSet::patterns() const { return data_->source.patterns; }
const std::vector<RuleProblem>& RuleSet::skipped() const { return data_->skipped; }
const std::vector<RuleProblem>& RuleSet::warnings() const { return data_->warnings; }
bool RuleSet::is_utf8() const { return data_->is_utf8(); }
std::int64_t RuleSet::table_bytes() const { return bytes_of(data_->program); }

}  // namespace headrace
