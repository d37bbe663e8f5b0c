// What matches what, in every way through the matcher. HEADRACE_SEEDS=N tries more generated patterns.
#include <random>

#include <gmock/gmock.h>

#include "match/ways.hpp"

namespace headrace::testing {
namespace {

using namespace std::string_literals;

class Answer : public InEachWay {};
RUN_IN_EACH_WAY(Answer);

class Generator {
 public:
  explicit Generator(int seed) : random_(seed) {}

  int below(int limit) { return static_cast<int>(random_() % limit); }
  const std::string& any_of(const Strings& strings) {
    return strings[below(static_cast<int>(strings.size()))];
  }

  std::string string_of(const Strings& pieces, int most) {
    std::string text;
    for (int left = below(most + 1); left > 0; --left) text += any_of(pieces);
    return text;
  }

  std::string pattern(const Strings& atoms, const Strings& counts, int depth) {
    std::string text;
    for (int left = 1 + below(5); left > 0; --left) {
      if (depth > 0 && below(4) == 0) {
        text += any_of({"(", "(?:", "(?:", "(?i:", "(?s:", "(?m:", "(", "(?U:"});
        text += pattern(atoms, counts, depth - 1);
        while (below(2) == 0) text += '|' + (below(8) == 0 ? "" : pattern(atoms, counts, depth - 1));
        text += ')';
      } else {
        text += any_of(atoms);
      }
      if (below(3) == 0) text += any_of(counts);
    }
    return text;
  }

 private:
  std::mt19937 random_;
};

template <class Make>
Strings many(int count, const Make& make) {
  Strings all(count);
  std::ranges::generate(all, make);
  return all;
}

int seeds() {
  const char* given = std::getenv("HEADRACE_SEEDS");
  return given != nullptr ? std::stoi(given) : 2;
}

const Strings short_counts = {"*",     "+",    "?",   "?",   "*?", "{2}", "{0,2}",
                              "{1,3}", "{2,}", "{0}", "{1}", "+?", "??",  "{1,3}?"};

TEST_P(Answer, IsRe2sForGeneratedPatterns) {
  const Strings atoms = {"a",   "b",   "c",           "k",          "S",     "ab",    " ",      "1",   "é",
                         "€",   "😀",  ".",           ".",          "[a-c]", "[^a]",  "[^é-€]", "\\w", "\\W",
                         "\\d", "\\s", "\\S",         "\\b",        "\\B",   "^",     "$",      "\\A", "\\z",
                         "\\n", "\\C", "[[:upper:]]", "\\p{Greek}", "\\x00", "\\xE9", "σ"};
  const Strings pieces = {"a",
                          "a",
                          "b",
                          "b",
                          "c",
                          "A",
                          "k",
                          "K",
                          "s",
                          " ",
                          "1",
                          "\n",
                          "é",
                          "É",
                          "€",
                          "😀",
                          "ς",
                          "\u212A",
                          "ſ",
                          "\0"s,
                          "\xE9",
                          "\x80",
                          "\xE0\x80\x80",
                          "\xED\xA0\x80",
                          "\xF4\x90\x80\x80"};
  for (int seed = 0; seed < seeds(); ++seed) {
    Generator make(seed);
    Strings patterns = many(300, [&] { return make.pattern(atoms, short_counts, 2); });
    // Versions of RE2 differ on whether a range of bytes past ASCII has cases.
    std::erase_if(patterns, [&](const std::string& text) {
      return seed % 2 == 1 && text.find("(?i") != std::string::npos && text.find("é-€") != std::string::npos;
    });
    expect_as_re2(patterns, many(150, [&] { return make.string_of(pieces, 12); }), {.bytes = seed % 2 == 1});
  }
}

TEST_P(Answer, IsRe2sForPatternsMadeOfWords) {
  const Strings words = {
      "ask", "ASK", "task", "as", "key", "Keys", "sky", "-", "/", "1", "22", "é", "abcdefghijklmnop"};
  Strings atoms = words;
  atoms.insert(atoms.end(), {"[sk]", "[0-2]", ".", "\\b", "[^/]", "^", "$"});
  Strings pieces = words;
  pieces.insert(pieces.end(), {"s", "k", " ", "a\u017F\u212A", "É"});
  for (int seed = 0; seed < seeds(); ++seed) {
    Generator make(seed);
    expect_as_re2(many(300, [&] { return make.pattern(atoms, short_counts, 2); }),
                  many(200, [&] { return make.string_of(pieces, make.below(10) == 0 ? 100 : 10); }),
                  {.ignore_case = seed % 2 == 1});
  }
}

TEST_P(Answer, IsRe2sForListsOfWords) {
  const Strings atoms = {"a", "a", "a", "b", "b", "é", "[ab]", "\\b", "c?", "(b|ca)", "."};
  for (int seed = 0; seed < seeds(); ++seed) {
    Generator make(seed);
    const auto list = [&] {
      std::string text = make.any_of({"^(", "x(", "\\b("}) + make.string_of(atoms, 3);
      for (int left = make.below(80); left > 0; --left)
        text += '|' + make.any_of(atoms) + make.string_of(atoms, 5);
      return text + make.any_of({")$", ")+$", ")x", "){2}$"});
    };
    expect_as_re2(many(40, list),
                  many(300, [&] { return make.string_of({"a", "a", "b", "c", "é", " ", "x"}, 8); }));
  }
}

TEST_P(Answer, IsRe2sWhereTheDfaExplodes) {
  const Strings atoms = {"a", "b", "x", "ab", ".", ".", "[ab]", "[^x]", "\\w", "\\b", "^", "$"};
  const Strings counts = {"{12}", "{0,20}", "{5,40}", "{18,}", "{70}", "{1,6}", "*", "?"};
  for (int seed = 0; seed < seeds(); ++seed) {
    Generator make(seed);
    const auto pattern = [&] {
      return make.any_of({"a", "x", "bx", "^"}) + make.pattern(atoms, counts, make.below(4) / 3) +
             make.any_of({"b", "x", "xa", "$"});
    };
    expect_as_re2(
        many(60, pattern),
        many(80,
             [&] { return make.string_of({"a", "b", "b", "bbbbbbbb", "cccccccccccc", "x", " ", "é"}, 40); }),
        {.bytes = seed % 2 == 1});
  }
}

TEST_P(Answer, AgreesWithRe2OnWhatIsAPattern) {
  const Strings tokens = {"(", ")", "(?", "(?:", "i", "-", ":",   "[",   "]", "[^",     "[:", ":]", "alpha",
                          "^", "$", "\\", "\\",  "{", "}", ",",   "1",   "0", "8",      "*",  "+",  "?",
                          "|", "a", "x",  "p",   "L", "d", "\\Q", "\\E", ".", "(?P<n>", "_",  "é",  "\xFF"};
  for (int seed = 0; seed < seeds(); ++seed) {
    Generator make(seed);
    Strings patterns = many(1500, [&] { return make.string_of(tokens, 7); });
    // Versions of RE2 differ on a name that is used twice.
    std::erase_if(patterns, [](const std::string& text) { return text.find("<n>") != text.rfind("<n>"); });
    expect_as_re2(patterns, many(40, [&] { return make.string_of(tokens, 4); }), {.bytes = seed % 2 == 1});
  }
}

TEST_P(Answer, IsRe2sInCasesThatBrokeOtherEngines) {
  const Strings patterns = {"(3?)+",
                            "x.{73}",
                            "ba{,3}",
                            "",
                            "^$",
                            "\\x00b",
                            "[^\\x00-\\x{10FFFF}]",
                            "a\\b$",
                            "^.$",
                            "(?i)straße",
                            "\\pL\\PL\\p{^Lu}",
                            "(a|ab)(c|bcd)$",
                            "(^|x)*y",
                            "(\\b|a){3}b",
                            "(?i)[^k]x"};
  const Strings records = {"",
                           "A",
                           "x" + repeated("é", 72),
                           "x" + repeated("é", 73),
                           "baa",
                           "ba{,3}",
                           "a\0b"s,
                           "\xFF",
                           "\xC3",
                           "a",
                           "STRA\u1E9EE",
                           "é-é",
                           "abcd",
                           "y",
                           "aab",
                           "\u212Ax"};
  for (const bool bytes : {false, true}) expect_as_re2(patterns, records, {.bytes = bytes});
  expect_as_re2({"a.c", "(", "\\d", "É", ""}, {"abc", "A.C", "(", "\\D", "é", ""},
                {.ignore_case = true, .literal = true});
}

TEST_P(Answer, IsRe2sForAnNfaOfManyWords) {
  const std::string letters = repeated("é", 999);
  expect_as_re2({"a.{1000}b", "a\\pL{30}b"}, {"a" + letters + "xb", "a" + letters + "b", "aa" + letters + "b",
                                              "a" + repeated("ж", 30) + "b", "a" + repeated("ж", 31) + "b"});
}

TEST_P(Answer, OfARuleInASetIsItsAnswerAlone) {
  const Strings patterns = {"ab+c", "b+", "(?i)ABC", "^\\w*$", "a.{20}c", "c$", "abc|bca"};
  const Strings records = {"abc", "", "bca", "a" + repeated("b", 20) + "c", "-"};
  Answers alone(records.size());
  for (int rule = 0; rule < std::ssize(patterns); ++rule) {
    const Answers own = answers(match::compile_rules({{patterns[rule]}}), records);
    for (std::size_t i = 0; i < records.size(); ++i) alone[i].insert(alone[i].end(), own[i].size(), rule);
  }
  EXPECT_EQ(answers(match::compile_rules({patterns}), records), alone);
  for (std::vector<int>& rules : alone) rules.resize(std::min<std::size_t>(rules.size(), 1));
  EXPECT_EQ(answers(match::compile_rules({patterns}), records, {.first_only = true}), alone);
}

TEST_P(Answer, IsRe2sForLongRecordsAmongShortOnes) {
  // Some forget their past at once, some once, and some never.
  const Strings patterns = {"needle",  "start.*end", "^(..)*$", "^(...)*$", "n.{40}q",
                            "n.{41}q", "\\d\\b",     "end$",    "^x",       "t[^!]*!"};
  const int words = is_cramped() ? 500 : 200'000;
  const std::string half = repeated("tin ", words);
  expect_as_re2(patterns, {"short needle", "start" + half + "needle" + repeated("e", 35) + "q" + half + "end",
                           "x", half + "7", ""});
}

TEST_P(Answer, IsRe2sWhereLiteralsLieFarApart) {
  const Strings words = {"alpha", "beta", "gamma", "kiss"};
  Strings atoms = words;
  atoms.insert(atoms.end(), {"alpha", "beta", ".", "[ -]", "\\d", "\\b", "[^x]", "(?i:kiss)"});
  const Strings counts = {"?", "*", "+", "{2}", "{0,20}", "{5,60}", "{30}"};
  Strings pieces = words;
  pieces.insert(pieces.end(), {" ", "-", "7", "x", "é", repeated("-", 25), repeated("x y", 40), "\u212Aiss"});
  for (int seed = 0; seed < seeds(); ++seed) {
    Generator make(seed);
    const auto pattern = [&] {
      return make.pattern(atoms, counts, make.below(2)) + make.any_of(words) + make.pattern(atoms, counts, 0);
    };
    expect_as_re2(many(is_cramped() ? 10 : 150, pattern),
                  many(30, [&] { return make.string_of(pieces, 400); }), {.bytes = seed % 2 == 1});
  }
}

// After `fooxbar`, the loosened DFA is in a state that acts as an idle one does.
TEST_P(Answer, IsFoundWhereALooserBranchHidesIt) {
  Strings records;
  for (int shift = 0; shift < 8; ++shift)
    records.push_back(repeated("-", shift) + "fooooxbar" + repeated("-", 30) + "c");
  expect_as_re2({"(foooo[a-z]bar.{0,40}|[a-z]bar.{0,20})c"}, records);
}

TEST_P(Answer, HasRe2sGroupsWhereBacktrackingWouldNotEnd) {
  const std::string run = repeated("a", 300);
  expect_as_re2(
      {"(a|aa)+b|(a)$", "(a*)*(b)|c", "(a|b|ab)*c", "(.*)(.*)(.*)(.*)x|(a)c", repeated("(a)?", 200) + "c"},
      {run + "c", run + "b", repeated("ab", 200) + "c"});
}

TEST_P(Answer, HasOnlyTheFirstPlaceWhereThatIsAsked) {
  const auto rules = [] { return match::compile_rules({{"x", "(a)(b)?", "a"}}); };
  EXPECT_EQ(places(rules(), {"-aab", "", "x"}, {.locate = Locate::first}),
            (Places{{{0, 1}, {1, 2, 1, 2, -1, -1}}, {{0, 2}, {1, 2}}, {{2, 0}, {0, 1}}}));
  EXPECT_EQ(places(rules(), {"abax", "ab"}, {.first_only = true, .locate = Locate::all}),
            (Places{{{0, 0}, {3, 4}}, {{1, 1}, {0, 2, 0, 1, 1, 2}}}));
}

TEST_P(Answer, IsAWholeWordOrLineWhereThatIsAsked) {
  const auto with = [](const Strings& patterns, const RuleOptions& options) {
    return match::compile_rules({.patterns = patterns, .options = options});
  };
  const Strings records = {"café écaf caf_ caf2", "cafés «caf»", "caf\xE9", "a-b ab", "éé"};
  EXPECT_EQ(places(with({"caf", "a|ab", "-b", "é"}, {.whole_words = true}), records),
            (Places{{{1, 0}, {9, 12}}, {{2, 0}, {0, 3}}, {{3, 1}, {0, 1, 4, 6}}}));
  EXPECT_EQ(answers(with({"caf", "ca.é"}, {.whole_words = true}), {"café", "caf"}, {.first_only = true}),
            (Answers{{1}, {0}}));
  EXPECT_EQ(answers(with({"caf"}, {.bytes = true, .whole_words = true}), {"café", "cafe"}),
            (Answers{{0}, {}}));
  EXPECT_EQ(answers(with({"a|b", ""}, {.whole_lines = true}), {"a", "ab", "a\nb", ""}),
            (Answers{{0}, {}, {}, {1}}));
  EXPECT_EQ(places(with({"a|b"}, {.whole_lines = true, .multi_line = true}), {"a\nab\nb"}),
            (Places{{{0, 0}, {0, 1, 5, 6}}}));
}

TEST_P(Answer, CountsToTheLargestRepeat) {
  const Strings records = {"<" + repeated("a", 65535) + ">", "<" + repeated("a", 65534) + ">",
                           "<" + repeated("é", 2000) + ">", "a\t\u00A0 b\n"};
  EXPECT_EQ(places(match::compile_rules({{"<a{65535}>", "<(.{1001,65534})>", "\\h+\\H[^\\h]"}}), records),
            (Places{{{0, 0}, {0, 65537}},
                    {{1, 1}, {0, 65536, 1, 65535}},
                    {{2, 1}, {0, 4002, 1, 4001}},
                    {{3, 2}, {1, 7}}}));
}

TEST_P(Answer, SplitsLinesAtAnyPlace) {
  Generator make(1);
  const Strings records =
      many(3000, [&] { return make.string_of({"a", "b", "\r", repeated("c", 50)}, make.below(2) * 6); });
  const Strings patterns = {"^$", "a$", "^b", "\\r$"};
  std::string text;
  for (const std::string& record : records)
    text += record + (record.ends_with('\r') || make.below(2) == 0 ? "\r\n" : "\n");
  Answers expected = answers(match::compile_rules({patterns}), records);
  EXPECT_EQ(answers_for_lines(match::compile_rules({patterns}), text), expected);
  expected.push_back({2, 3});
  EXPECT_EQ(answers_for_lines(match::compile_rules({patterns}), text + "b\r"), expected);
  EXPECT_EQ(answers_for_lines(match::compile_rules({patterns}), ""), Answers());
  EXPECT_EQ(answers_for_lines(match::compile_rules({}), "a\n\n"), Answers(2));
}

TEST_P(Answer, OfAUsersTableIsItsLastState) {
  Generator make(2);
  const std::vector<int> sizes = {1, 2, 7, 300, 70'000, 3, 50};
  std::vector<std::vector<std::int32_t>> arrays;
  arrays.reserve(2 * sizes.size());
  std::vector<DfaTable> tables;
  for (const int states : sizes) {
    auto& next = arrays.emplace_back(256 * states);
    // The table of three counts bytes, and so never forgets.
    for (std::size_t i = 0; i < next.size(); ++i)
      next[i] = static_cast<int>((states == 3 ? i / 256 + 1 : scramble(i)) % states);
    auto& accepting = arrays.emplace_back();
    for (int state = 0; state < states; state += 2) accepting.push_back(state);
    tables.push_back({next, states - 1, accepting});
  }
  Strings records = many(200, [&] { return make.string_of({"a", "\0"s, "\xFF", "\n"}, 30); });
  records.push_back(repeated("long\xF0", 5000));

  Answers expected(records.size());
  for (std::size_t i = 0; i < records.size(); ++i) {
    for (int table = 0; table < std::ssize(tables); ++table) {
      int state = tables[table].start;
      for (const unsigned char byte : records[i]) state = tables[table].next[256 * state + byte];
      if (state % 2 == 0) expected[i].push_back(table);
    }
  }
  EXPECT_EQ(answers(match::import_tables(tables), records), expected);
}

}  // namespace
}  // namespace headrace::testing
