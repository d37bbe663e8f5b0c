#include "match/ways.hpp"

#include <algorithm>
#include <fstream>
#include <iterator>

#include <re2/re2.h>

#include "match/scan/scanner.hpp"

namespace headrace::testing {
namespace {

void collect_places(const LineBatch& batch, std::int64_t first_line, Places& places) {
  for (const MatchedLine& line : batch.matched) {
    for (std::int64_t pair = line.rules_begin; pair < line.rules_end; ++pair) {
      std::vector<std::int64_t>& bounds = places[{first_line + line.line, batch.rules[pair]}];
      for (std::int64_t i = batch.span_offsets[pair]; i < batch.span_offsets[pair + 1]; ++i)
        bounds.insert(bounds.end(), {batch.spans[i].begin, batch.spans[i].end});
    }
  }
}

// It moves on as RE2::GlobalReplace does.
std::vector<std::int64_t> bounds_by_re2(const RE2& judge, const std::string& record) {
  std::vector<std::int64_t> bounds;
  std::vector<re2::StringPiece> groups(judge.NumberOfCapturingGroups() + 1);
  const char* last_end = nullptr;
  for (std::size_t from = 0;
       from <= record.size() && judge.Match(record, from, record.size(), RE2::UNANCHORED, groups.data(),
                                            static_cast<int>(groups.size()));) {
    if (std::exchange(last_end, groups[0].end()) == groups[0].end()) {
      static const RE2 character("(?s)(.)");
      re2::StringPiece rest = re2::StringPiece(record).substr(from);
      re2::StringPiece one;
      from += judge.options().encoding() == RE2::Options::EncodingUTF8 && RE2::Consume(&rest, character, &one)
                  ? one.size()
                  : 1;
      continue;
    }
    from = last_end - record.data();
    for (const re2::StringPiece group : groups) {
      for (const char* bound : {group.begin(), group.end()})
        bounds.push_back(bound != nullptr ? bound - record.data() : -1);
    }
  }
  return bounds;
}

Answers scan_in_way(const std::string& way, const Context& context, match::RuleSetData data,
                    const match::Input& input, const MatcherOptions& options, Places* places = nullptr) {
  const auto rules = std::make_shared<const match::RuleSetData>(std::move(data));
  match::ScanPlan plan = match::plan_scan(*rules, *device_of(context), options);
  plan.copies_text |= way != "cpu";
  // So that long records are cut on any number of threads.
  plan.longest_short_record = std::min<Count>(plan.longest_short_record, way == "cpu" ? 1 << 12 : 1 << 19);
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
    if (places != nullptr) collect_places(batch, std::ssize(answers), *places);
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

Places InEachWay::places(match::RuleSetData rules, const Strings& records,
                         const MatcherOptions& options) const {
  const Packed packed(records);
  Places found;
  scan_in_way(GetParam(), *context_, std::move(rules), {packed.bytes, packed.offsets}, options, &found);
  return found;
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
  const Answers ours = answers(rules, records);
  const Places located = places(std::move(rules), records);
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
    const bool is_beyond_re2 = judge.error_code() == RE2::ErrorRepeatSize || judge.error_arg() == "\\h" ||
                               judge.error_arg() == "\\H";
    if (is_beyond_re2) continue;
    EXPECT_EQ(is_valid[rule], judge.ok()) << name << judge.error() << ++faults;
    for (std::size_t record = 0; judge.ok() && is_valid[rule] && record < records.size(); ++record) {
      const bool matches = RE2::PartialMatch(records[record], judge);
      const auto expected = matches ? bounds_by_re2(judge, records[record]) : std::vector<std::int64_t>();
      const bool is_listed = std::ranges::binary_search(ours[record], rule);
      const std::vector<std::int64_t> bounds =
          is_listed ? located.at({record, rule}) : std::vector<std::int64_t>();
      if (matches == is_listed && bounds == expected) continue;
      ADD_FAILURE() << name << " on " << ::testing::PrintToString(records[record].substr(0, 300))
                    << " should give " << ::testing::PrintToString(expected) << ", and not "
                    << ::testing::PrintToString(bounds);
      ++faults;
      break;
    }
  }
}

}  // namespace headrace::testing
