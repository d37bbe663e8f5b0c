// Compiling, refusing, saving and loading.
#include <cstring>

#include <fmt/format.h>
#include <gmock/gmock.h>

#include "match/ways.hpp"
#include "support/errors.hpp"
#include "support/seals.hpp"

namespace headrace::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::FieldsAre;
using ::testing::HasSubstr;

Answers answers_on_cpu(const RuleSet& rules, const Strings& records) {
  Matcher matcher(Context({.device = "cpu"}), rules);
  return scan(matcher, records);
}

auto compiling(const std::string& pattern) {
  return [=] { RuleSet::compile({pattern}); };
}

const char* const sample_rules = "needle\n\n(a)\\1\nx.{30}y\n^\\d$\nba{,3}\n";
const Strings sample_records = {"a NEEDLE", "x" + repeated("é", 30) + "y", "7", "aa", "xy"};
const Answers sample_answers = {{0}, {3}, {4}, {}, {}};

RuleSet sample_set() {
  return RuleSet::compile_lines(sample_rules, {.ignore_case = true, .skip_invalid = true});
}

void expect_sample_set(const RuleSet& rules) {
  EXPECT_EQ(rules.patterns(), lines_of(sample_rules));
  EXPECT_THAT(rules.skipped(), ElementsAre(FieldsAre(2, 3, HasSubstr("back-references"))));
  EXPECT_THAT(rules.warnings(), ElementsAre(FieldsAre(5, 2, HasSubstr("{0,3}"))));
  EXPECT_TRUE(rules.is_compiled(0) && !rules.is_compiled(1) && !rules.is_compiled(2) && rules.is_utf8());
  EXPECT_EQ(answers_on_cpu(rules, sample_records), sample_answers);
}

TEST(RuleSet, NamesEveryRuleThatItCannotCompile) {
  try {
    RuleSet::compile_lines("fine\né(?=x)\n\n(a)\\1\n[z-a]");
    FAIL();
  } catch (const RuleError& error) {
    EXPECT_THAT(error.problems(), ElementsAre(FieldsAre(1, 1, HasSubstr("look-around")),
                                              FieldsAre(3, 3, HasSubstr("back-references")),
                                              FieldsAre(4, 1, HasSubstr("backwards"))));
    EXPECT_THAT(error.what(), HasSubstr("line 4, character 4: back-references"));
  }
}

TEST(RuleSet, GoesOnWithoutInvalidRulesWhenAsked) { expect_sample_set(sample_set()); }

TEST(RuleSet, ReadsRulesAsEditorsSaveThem) {
  for (const char* text : {"a$\n\nb$", "a$\r\n\r\nb$\r\n",
                           "\xEF\xBB\xBF"
                           "a$\n \t\nb$\n",
                           "a$\r\rb$\r"})
    EXPECT_EQ(answers_on_cpu(RuleSet::compile_lines(text), {"a", "b", " \t"}), (Answers{{0}, {2}, {}}))
        << text;
  EXPECT_THAT(
      [] {
        RuleSet::compile_lines(
            {"\xFF\xFE"
             "a\0",
             4});
      },
      fails_with("UTF-16"));
  EXPECT_THAT([] { RuleSet::compile_lines("caf\xE9\n"); }, fails_with("not UTF-8"));
}

TEST(RuleSet, TakesBothKindsOfNamedGroup) {
  EXPECT_EQ(answers_on_cpu(RuleSet::compile({"(?P<n>a)(?<m>b)"}), {"ab", "a"}), (Answers{{0}, {}}));
}

TEST(RuleSet, RefusesPatternsPastItsLimits) {
  EXPECT_THAT(compiling(repeated("(", 10'000) + "a" + repeated(")", 10'000)),
              fails_with("more than 1000 deep"));
  EXPECT_THAT(compiling("a" + repeated("*(?i)", 10'000)), fails_with("more than 1000 deep"));
  EXPECT_THAT(compiling("(a{256}){256}"), fails_with("passes 65535"));
  EXPECT_THAT(compiling(repeated("a", (1 << 20) + 1)), fails_with("longer than"));
  EXPECT_THAT(compiling(repeated(".{1000}", 1000)), fails_with("too large"));
}

TEST(RuleSet, HoldsTheDeepestNesting) {
  const RuleSet optional = RuleSet::compile({repeated("(b", 1000) + "a" + repeated(")?", 999) + ")c"});
  EXPECT_EQ(answers_on_cpu(optional, {"bbc", "ac"}), (Answers{{0}, {}}));
  // A repeat, a choice and a sequence for each group, around a stack of repeats: 4,000 levels.
  const RuleSet tallest = RuleSet::compile(
      {"<" + repeated("(apple|b", 1000) + "core" + repeated("+(?i)", 1000) + repeated(")+", 1000) + ">"});
  EXPECT_EQ(answers_on_cpu(tallest, {"<bbapple>", "<" + repeated("b", 1000) + "coree>", "<bbcore>"}),
            (Answers{{0}, {0}, {}}));
}

TEST(RuleSet, HoldsSixtyThousandRules) {
  Strings patterns;
  for (int i = 0; i < 60'000; ++i) patterns.push_back("u" + std::to_string(i) + "\\b");
  EXPECT_EQ(answers_on_cpu(RuleSet::compile(patterns), {"u59999 u7", "u60000"}), (Answers{{7, 59'999}, {}}));
}

TEST(RuleSet, HoldsTwentyThousandWordsInOneRule) {
  std::string list = "end";
  for (int i = 0; i < 20'000; ++i) list += fmt::format("|{:08x}", scramble(i) >> 32);
  const std::string word = list.substr(list.size() - 8);
  EXPECT_EQ(answers_on_cpu(RuleSet::compile({"^(" + list + ")+$"}), {word + "end" + word, word + "e"}),
            (Answers{{0}, {}}));
}

TEST(RuleSet, LeavesToTheNfaWhatTakesTooLongToDeterminise) {
  const match::RuleSetData rules = match::compile_rules({{"x" + repeated("a?", 4000) + "y"}});
  EXPECT_EQ(rules.program.nfas.size(), 1);
  EXPECT_EQ(answers_on_cpu(RuleSet::load(match::save_rules(rules)),
                           {"xy", "x" + repeated("a", 400) + "y", "x" + repeated("a", 2500) + "by"}),
            (Answers{{0}, {0}, {}}));
}

TEST(RuleSet, GivesTheRightAnswerOrAnErrorInAnyMemory) {
  int answered = 0;
  for (std::int64_t memory = 1; memory < 100'000'000; memory += memory / 2 + 1) {
    try {
      const RuleSet rules =
          RuleSet::compile_lines(sample_rules, {.ignore_case = true, .skip_invalid = true, .memory = memory});
      Matcher matcher(Context({.device = "cpu"}), rules, {.memory = memory});
      EXPECT_EQ(scan(matcher, sample_records), sample_answers) << memory;
      ++answered;
    } catch (const InputError& error) {
      EXPECT_THAT(error.what(), HasSubstr("memory"));
    }
  }
  EXPECT_GT(answered, 10);
}

TEST(RuleSet, NamesAValidRuleThatIsTooLargeForTheMemory) {
  const auto compiling_in = [](std::int64_t memory) {
    return RuleSet::compile_lines("a\n^\\pL{50}$", {.skip_invalid = true, .memory = memory});
  };
  EXPECT_THAT([&] { compiling_in(1 << 20); }, fails_with("the rule on line 2 needs"));
  EXPECT_EQ(answers_on_cpu(compiling_in(32 << 20), {repeated("é", 50), "é"}), (Answers{{1}, {}}));
}

TEST(RuleSet, SpellsOutFewerLiteralsInLessMemory) {
  Strings patterns;
  for (int i = 0; i < 2000; ++i) patterns.push_back(fmt::format("{:x}\\d\\dz{}", i, i));
  const RuleSet rules = RuleSet::compile(patterns, {.memory = 16 << 20});
  EXPECT_EQ(answers_on_cpu(rules, {"7cf00z1999", "7cf0z1999"}), (Answers{{1999}, {}}));
}

TEST(RuleSet, IsTheSameOnAnyThreads) {
  const Strings patterns = {"\\d\\s", "a.{20}b", "one|two", "\\W$", "[a-f]x", "two.*one"};
  EXPECT_EQ(RuleSet::compile(patterns, {.threads = 1}).save(),
            RuleSet::compile(patterns, {.threads = 5}).save());
}

TEST(RuleSet, RefusesMalformedTables) {
  const std::vector<std::int32_t> zeros(256);
  const std::vector<std::int32_t> ones(256, 1);
  const auto importing = [](DfaTable table) { return [=] { RuleSet::from_tables({table}); }; };
  EXPECT_THAT(importing({std::span(zeros).first(255)}), fails_with("256 for each state"));
  EXPECT_THAT(importing({ones}), fails_with("an entry cannot be 1"));
  EXPECT_THAT(importing({zeros, -1}), fails_with("its start cannot be -1"));
  EXPECT_THAT(importing({zeros, 0, ones}), fails_with("an accepting state cannot be 1"));
}

// Accepts an odd number of bytes.
RuleSet odd_length() {
  std::vector<std::int32_t> next(512);
  std::fill_n(next.begin(), 256, 1);
  return RuleSet::from_tables({{next, 1, std::vector{0}}});
}

TEST(SavedSet, LoadsAsItWas) {
  expect_sample_set(RuleSet::load(sample_set().save()));
  EXPECT_EQ(answers_on_cpu(RuleSet::load(odd_length().save()), {"", "a", "ab"}), (Answers{{}, {0}, {}}));
  EXPECT_FALSE(RuleSet::load(RuleSet::compile({"a"}, {.bytes = true}).save()).is_utf8());
}

// These files must never change.
TEST(SavedSet, OfFormatOneLoads) {
  expect_sample_set(RuleSet::load(read_file(HEADRACE_SAVED_SETS "/patterns-1.hrdb")));
  EXPECT_EQ(answers_on_cpu(RuleSet::load(read_file(HEADRACE_SAVED_SETS "/tables-1.hrdb")), {"", "a"}),
            (Answers{{}, {0}}));
}

void expect_named_set(const RuleSet& rules) {
  EXPECT_EQ(rules.name(0), "pair");
  EXPECT_EQ(rules.name(2), "");
  EXPECT_EQ(rules.group_names(0), (Strings{"key", ""}));
  EXPECT_FALSE(rules.is_compiled(1));
  Matcher matcher(Context({.device = "cpu"}), rules, {.locate = Locate::all});
  const Packed packed({"-", "a=b\nxy\nx", "éx"});
  const Matches matches = matcher.scan(packed.bytes, packed.offsets);
  EXPECT_EQ(answers_of(matches), (Answers{{}, {0, 2}, {}}));
  EXPECT_THAT(matches.span_offsets, ::testing::ElementsAre(0, 3, 4));
  EXPECT_THAT(matches.spans, ::testing::ElementsAre(Span{0, 3}, Span{0, 1}, Span{2, 3}, Span{7, 8}));
}

TEST(SavedSet, KeepsItsNamesAndOptions) {
  const RuleSet rules =
      RuleSet::compile_named({{"pair", "(?P<key>\\w)=(\\w)"}, {"gap", std::nullopt}, {"", "x$"}},
                             {.whole_words = true, .multi_line = true});
  expect_named_set(rules);
  expect_named_set(RuleSet::load(rules.save()));
  expect_named_set(RuleSet::load(read_file(HEADRACE_SAVED_SETS "/named-2.hrdb")));
}

TEST(RuleSet, TellsWhichRulesNeedALineBreak) {
  const RuleSet rules = RuleSet::compile(
      {"a\\nb", "a$\\nb", "(?m)a$\\s^b", "(\\n|\\r\\n)+", "a\\sb", "a\\n?", "a$b.", "a|\\n", "[^\\n]"});
  for (int rule = 0; rule < rules.size(); ++rule) EXPECT_EQ(rules.needs_byte(rule, '\n'), rule < 4) << rule;
}

TEST(RuleSet, GivesBytesNoCasesPastAscii) {
  const Strings patterns = {"\\xe9", "[\\xe0-\\xef]", "[^\\xc9]", "k", "\\p{Lu}"};
  const Strings records = {"\xe9", "\xc9", "K"};
  const Answers expected = {{0, 1, 2}, {4}, {2, 3, 4}};
  EXPECT_EQ(answers_on_cpu(RuleSet::compile(patterns, {.ignore_case = true, .bytes = true}), records),
            expected);
  // The automata in this file give them cases.
  const RuleSet saved = RuleSet::load(read_file(HEADRACE_SAVED_SETS "/bytes-1.hrdb"));
  EXPECT_EQ(saved.patterns(), patterns);
  EXPECT_EQ(answers_on_cpu(saved, records), expected);
}

TEST(SavedSet, IsCompiledAgainWhereItsAutomataAreOfAnotherVersion) {
  std::string saved = sample_set().save();
  const std::size_t program = saved.find("ba{,3}") + 6 + 2 * sizeof(std::int64_t);
  saved.resize(program);
  saved += repeated("\x7F", 100);
  expect_sample_set(RuleSet::load(resealed_rule_set(saved)));
}

TEST(SavedSet, IsRefusedWhereItIsDamagedOrNewer) {
  const std::string saved = sample_set().save();
  const auto loading = [](const std::string& bytes) { return [=] { RuleSet::load(bytes); }; };
  EXPECT_THAT(loading(sample_rules), fails_with("not a saved rule set"));
  for (std::size_t at = 16; at < saved.size(); at += 97) {
    std::string changed = saved;
    changed[at] ^= 1;
    EXPECT_THAT(loading(changed), fails_with("damaged"));
    EXPECT_THAT(loading(saved.substr(0, at)), fails_with("cut short"));
  }
  std::string newer = saved;
  newer[16] = 3;
  EXPECT_THAT(loading(resealed_rule_set(newer)), fails_with("format 3"));
}

TEST(SavedSet, StaysWithinItsArraysWhateverItHolds) {
  const std::string saved = sample_set().save();
  const Context context({.device = "cpu", .threads = 1});
  int refused = 0;
  for (std::uint64_t i = 0; i < 1000; ++i) {
    std::string changed = saved;
    changed[24 + scramble(i) % (saved.size() - 32)] = static_cast<char>(scramble(~i));
    try {
      Matcher matcher(context, RuleSet::load(resealed_rule_set(changed)));
      EXPECT_EQ(scan(matcher, sample_records).size(), sample_records.size());
    } catch (const InputError&) {
      ++refused;
    }
  }
  EXPECT_GT(refused, 100);
}

}  // namespace
}  // namespace headrace::testing
