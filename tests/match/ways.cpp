#include "match/ways.hpp"

#include <algorithm>
#include <fstream>
#include <iterator>

#include <re2/re2.h>

#include "match/scan/scanner.hpp"

namespace headrace::testing {
namespace {

Answers scan_in_way(const std::string& way, const Context& context, match::RuleSetData data,
                    const match::Input& input, const MatcherOptions& options) {
  const auto rules = std::make_shared<const match::RuleSetData>(std::move(data));
  match::ScanPlan plan = match::plan_scan(*rules, *device_of(context), options);
  plan.copies_text |= way != "cpu";
  // So that long records are cut on any number of threads.
  plan.longest_short_record = std::min<Count>(plan.longest_short_record, 1 << 19);
  if (way != "cpu") plan.shortest_outlier = 2048;
  if (way.ends_with("cramped")) {
    plan.chunk_bytes = 3000;
    plan.slice_records = 70;
    plan.result_bytes = 3 * plan.fullest_result();
    plan.scratch_bytes = 100 * (200 + 32 * Count{plan.nfa_words});
    plan.cache_bytes = 1000;
    plan.launch_steps = 20'000;
    plan.longest_short_record = 5;
    plan.segment_bytes = 4;
  }
  const auto make = way == "cpu" && !rules->is_raw ? match::make_cpu_scanner : match::make_staged_scanner;
  Answers answers;
  std::string seen;
  make(context, rules, plan)->scan(input, [&](const LineBatch& batch) {
    seen += batch.text;
    collect(batch, answers);
  });
  EXPECT_TRUE(seen == input.text());
  return answers;
}

}  // namespace

Packed::Packed(const Strings& records) {
  for (const std::string& record : records) offsets.push_back(std::ssize(bytes += record));
}

Answers answers_of(const Matches& matches) {
  Answers answers;
  for (std::size_t i = 0; i + 1 < matches.offsets.size(); ++i)
    answers.emplace_back(matches.rules.begin() + matches.offsets[i],
                         matches.rules.begin() + matches.offsets[i + 1]);
  return answers;
}

Answers scan(Matcher& matcher, const Strings& records) {
  const Packed packed(records);
  return answers_of(matcher.scan(packed.bytes, packed.offsets));
}

void collect(const LineBatch& batch, Answers& answers) {
  const std::size_t first = answers.size();
  answers.resize(first + batch.lines);
  MatchedLine last = {.line = -1};
  for (const MatchedLine& line : batch.matched) {
    ASSERT_TRUE(last.line < line.line && line.line < batch.lines && last.end <= line.begin &&
                line.end <= std::ssize(batch.text) && last.rules_end == line.rules_begin &&
                line.rules_begin < line.rules_end && line.rules_end <= std::ssize(batch.rules));
    answers[first + line.line].assign(batch.rules.begin() + line.rules_begin,
                                      batch.rules.begin() + line.rules_end);
    last = line;
  }
}

std::string read_file(const std::string& path) {
  std::ifstream file(path, std::ios::binary);
  EXPECT_TRUE(file) << path;
  return {std::istreambuf_iterator<char>(file), {}};
}

Strings lines_of(std::string_view text) {
  Strings lines;
  while (!text.empty())
    text.remove_prefix(std::min(text.size(), lines.emplace_back(text.substr(0, text.find('\n'))).size() + 1));
  return lines;
}

std::string repeated(std::string_view text, int times) {
  std::string all;
  for (int i = 0; i < times; ++i) all += text;
  return all;
}

Answers InEachWay::answers(match::RuleSetData rules, const Strings& records,
                           const MatcherOptions& options) const {
  const Packed packed(records);
  return scan_in_way(GetParam(), *context_, std::move(rules), {packed.bytes, packed.offsets}, options);
}

Answers InEachWay::answers_for_lines(match::RuleSetData rules, std::string_view text) const {
  return scan_in_way(GetParam(), *context_, std::move(rules), {text, match::LineEnding{'\n', true}}, {});
}

void InEachWay::expect_as_re2(const Strings& patterns, const Strings& records, RuleOptions options) const {
  options.skip_invalid = true;
  match::RuleSetData rules = match::compile_rules({.patterns = patterns, .options = options});
  EXPECT_TRUE(is_sound(rules.program));
  std::vector<bool> is_valid(patterns.size(), true);
  for (const RuleProblem& problem : rules.skipped) is_valid[problem.rule] = false;
  const Answers ours = answers(std::move(rules), records);
  ASSERT_EQ(ours.size(), records.size());

  RE2::Options judge_options(RE2::Quiet);
  judge_options.set_encoding(options.bytes ? RE2::Options::EncodingLatin1 : RE2::Options::EncodingUTF8);
  judge_options.set_case_sensitive(!options.ignore_case);
  judge_options.set_literal(options.literal);
  judge_options.set_max_mem(256 << 20);
  int faults = 0;
  for (int rule = 0; rule < std::ssize(patterns) && faults < 10; ++rule) {
    const RE2 judge(patterns[rule], judge_options);
    const std::string name = ::testing::PrintToString(patterns[rule]);
    EXPECT_EQ(is_valid[rule], judge.ok()) << name << judge.error() << ++faults;
    for (std::size_t record = 0; judge.ok() && is_valid[rule] && record < records.size(); ++record) {
      const bool matches = RE2::PartialMatch(records[record], judge);
      if (matches == std::ranges::binary_search(ours[record], rule)) continue;
      ADD_FAILURE() << name << (matches ? " should match " : " should not match ")
                    << ::testing::PrintToString(records[record].substr(0, 300));
      ++faults;
      break;
    }
  }
}

}  // namespace headrace::testing
