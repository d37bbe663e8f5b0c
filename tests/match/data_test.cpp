// Public rule sets and conformance suites.
#include <gmock/gmock.h>
#include <re2/re2.h>

#include "match/syntax/runes.hpp"
#include "match/ways.hpp"
#include "support/test_data.hpp"

namespace headrace::testing {
namespace {

class PublicData : public InEachWay {
 protected:
  void SetUp() override {
    SKIP_WITHOUT_TEST_DATA();
    InEachWay::SetUp();
  }
  static Strings lines_in(const std::string& name) { return lines_of(read_file(test_data() / name)); }

  // Every so many lines.
  static Strings sample_of(const Strings& lines, std::size_t step) {
    Strings sample;
    for (std::size_t i = 0; i < lines.size(); i += step) sample.push_back(lines[i]);
    return sample;
  }
};
RUN_IN_EACH_WAY(PublicData);

// With the escapes that Go's and TOML's strings share, and Go's bytes.
std::string unescaped(std::string_view text) {
  std::string plain;
  for (std::size_t i = 0; i < text.size(); ++i) {
    const char letter = text[i] == '\\' ? text[++i] : '\0';
    const int digits = letter == 'x' ? 2 : letter == 'u' ? 4 : letter == 'U' ? 8 : 0;
    if (digits > 0) {
      const int code = std::stoi(std::string(text.substr(i + 1, digits)), nullptr, 16);
      plain += letter == 'x' ? std::string(1, static_cast<char>(code)) : match::to_utf8(code);
      i += digits;
    } else {
      plain += letter == 'n' ? '\n' : letter == 'r' ? '\r' : letter == 't' ? '\t' : text[i];
    }
  }
  return plain;
}

void add_quoted(const std::string& line, Strings& strings) {
  static const RE2 quoted(R"re('''(.*?)'''|'([^']*)'|"((?:[^"\\]|\\.)*)")re", RE2::Latin1);
  re2::StringPiece rest(line);
  for (std::string raw, literal, basic; RE2::FindAndConsume(&rest, quoted, &raw, &literal, &basic);)
    strings.push_back(raw + literal + unescaped(basic));
}

Strings distinct(Strings strings) {
  std::ranges::sort(strings);
  strings.erase(std::unique(strings.begin(), strings.end()), strings.end());
  return strings;
}

TEST_P(PublicData, GivesThePublishedAnswersOfRe2sSearchTests) {
  Strings patterns;
  Strings records;
  struct Case {
    int rule;
    std::size_t record;
    bool matches;
  };
  std::vector<Case> cases;
  Strings* section = nullptr;
  std::size_t block = 0;
  std::size_t record = 0;
  for (const std::string& line : lines_in("regex-conformance/re2/re2-search.txt")) {
    if (line == "strings" || line == "regexps") {
      section = line == "strings" ? &records : &patterns;
      if (line == "strings") block = records.size();
    } else if (line.starts_with('"')) {
      add_quoted(line, *section);
      record = block;
    } else if (const auto field = line.find(';'); field != std::string::npos) {
      cases.push_back({static_cast<int>(patterns.size()) - 1, record++, line[field + 1] != '-'});
    }
  }
  ASSERT_GT(cases.size(), 1000);
  const Answers ours = answers(match::compile_rules({patterns}), records);
  for (const Case& one : cases)
    EXPECT_EQ(std::ranges::binary_search(ours[one.record], one.rule), one.matches)
        << patterns[one.rule] << " on " << records[one.record];
  expect_as_re2(distinct(patterns), distinct(records));
}

TEST_P(PublicData, GivesRe2sAnswersOnFowlersAndRustsTests) {
  Strings patterns;
  Strings records;
  for (const auto& file : std::filesystem::recursive_directory_iterator(test_data() / "regex-conformance")) {
    if (file.path().extension() != ".toml") continue;
    for (const std::string& line : lines_of(read_file(file.path()))) {
      if (line.starts_with("regex =")) add_quoted(line, patterns);
      if (line.starts_with("haystack =")) add_quoted(line, records);
    }
  }
  ASSERT_GT(patterns.size(), 700);
  for (const bool bytes : {false, true})
    expect_as_re2(distinct(patterns), distinct(records), {.bytes = bytes});
}

TEST_P(PublicData, GivesRe2sAnswersForUserAgents) {
  const Strings patterns = lines_in("rules/uap/rules.txt");
  const Strings records = lines_in("rules/uap/input.txt");
  expect_as_re2(patterns, sample_of(records, 60));
  if (is_cramped()) return;

  std::vector<int> counts(patterns.size());
  for (const auto& rules :
       answers(match::compile_rules({.patterns = patterns, .options = {.bytes = true}}), records)) {
    for (const int rule : rules) ++counts[rule];
  }
  Strings table;
  for (const int count : counts)
    table.push_back(std::to_string(table.size() + 1) + '\t' + std::to_string(count));
  EXPECT_EQ(table, lines_in("rules/uap/expected.tsv"));
}

TEST_P(PublicData, GivesRe2sAnswersForSecrets) {
  const Strings patterns = lines_in("rules/gitleaks/rules.txt");
  // Each rule's own words, before secrets of many lengths.
  Strings records = patterns;
  static const RE2 word("([a-zA-Z][\\w-]{3,})");
  for (const std::string& pattern : patterns) {
    std::string name;
    if (!RE2::PartialMatch(pattern, word, &name)) continue;
    for (const int half : {8, 10, 16, 18, 20, 32}) {
      records.push_back(name + "_key = \"" + repeated("a1", half) + '"');
      records.push_back(name + repeated("b2", half));
    }
  }
  expect_as_re2(patterns, sample_of(records, is_cramped() ? 5 : 1));
}

TEST_P(PublicData, GivesRe2sAnswersForLogs) {
  const Strings patterns = lines_in("rules/logcheck/rules.txt");
  // Each rule's own words, after the start of a log's line.
  Strings records;
  static const RE2 head(R"(^.*?\]\+ )");
  static const RE2 number(R"(\[(\[:digit:\]|0-9)\][+*]?)");
  static const RE2 syntax(R"(\\(\W)|[$?+*()])");
  for (std::string text : sample_of(patterns, 10)) {
    RE2::Replace(&text, head, "Dec 26 19:00:00 host ");
    RE2::GlobalReplace(&text, number, "1");
    RE2::GlobalReplace(&text, syntax, "\\1");
    records.push_back(text);
  }
  expect_as_re2(patterns, records);
}

TEST(LogcheckRules, AreCompiledButForThreeBackReferences) {
  SKIP_WITHOUT_TEST_DATA();
  const RuleSet rules =
      RuleSet::compile_lines(read_file(test_data() / "rules/logcheck/rules.txt"), {.skip_invalid = true});
  std::vector<int> lines;
  for (const RuleProblem& problem : rules.skipped()) {
    lines.push_back(problem.rule + 1);
    EXPECT_THAT(problem.message, ::testing::HasSubstr("back-references"));
  }
  EXPECT_EQ(lines, std::vector({519, 1012, 1034}));
}

}  // namespace
}  // namespace headrace::testing
