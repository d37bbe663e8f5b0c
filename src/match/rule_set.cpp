#include <algorithm>

#include <fmt/format.h>

#include "match/budget.hpp"
#include "match/rule_set_data.hpp"

namespace headrace {
namespace {

std::vector<std::string> lines_of(std::string_view text, const RuleOptions& options) {
  if (text.starts_with(match::saved_magic))
    throw InputError("this is a saved rule set, not a list of patterns");
  if (text.starts_with("\xFF\xFE") || text.starts_with("\xFE\xFF"))
    throw InputError("the rules are in UTF-16; save them as UTF-8");
  if (text.starts_with("\xEF\xBB\xBF")) text.remove_prefix(3);
  // Old Macs end lines with CR alone.
  const char ending = text.find('\n') == std::string_view::npos ? '\r' : '\n';
  match::Budget(options.memory)
      .spend(std::ssize(text) + sizeof(std::string) * std::ranges::count(text, ending));
  std::vector<std::string> lines;
  while (!text.empty()) {
    std::string_view line = text.substr(0, text.find(ending));
    text.remove_prefix(std::min(text.size(), line.size() + 1));
    while (line.ends_with('\r')) line.remove_suffix(1);
    lines.emplace_back(line);
  }
  return lines;
}

auto shared(match::RuleSetData data) { return std::make_shared<const match::RuleSetData>(std::move(data)); }

}  // namespace

RuleSet RuleSet::compile(const std::vector<std::string>& patterns, const RuleOptions& options) {
  return RuleSet(shared(match::compile_rules({.patterns = patterns, .options = options})));
}

RuleSet RuleSet::compile_lines(std::string_view text, const RuleOptions& options) {
  return RuleSet(shared(match::compile_rules(
      {.patterns = lines_of(text, options), .is_from_lines = true, .options = options})));
}

RuleSet RuleSet::from_tables(const std::vector<DfaTable>& tables) {
  return RuleSet(shared(match::import_tables(tables)));
}

std::string RuleSet::save() const { return match::save_rules(*data_); }

RuleSet RuleSet::load(std::string_view saved, const RuleOptions& options) {
  return RuleSet(shared(match::load_rules(saved, options)));
}

std::int32_t RuleSet::size() const { return data_->size(); }

bool RuleSet::is_compiled(std::int32_t rule) const {
  if (rule < 0 || rule >= size())
    throw InputError(fmt::format("a set of {} rules has no rule {}", size(), rule));
  return data_->is_raw || data_->program.rules[rule].states > 0;
}

const std::vector<std::string>& RuleSet::patterns() const { return data_->source.patterns; }
const std::vector<RuleProblem>& RuleSet::skipped() const { return data_->skipped; }
const std::vector<RuleProblem>& RuleSet::warnings() const { return data_->warnings; }
bool RuleSet::is_utf8() const { return data_->is_utf8(); }
std::int64_t RuleSet::table_bytes() const { return bytes_of(data_->program); }

}  // namespace headrace
