// Where `headrace match` gets its rules.
#include "cli/match_shell.hpp"
#include "io/npy.hpp"

namespace headrace::testing {
namespace {

TEST_F(MatchCli, NumbersRulesThroughAllTheirSources) {
  write("more.txt", "pp\n(\n");
  expect_output("-e ple -f rules.txt -e '' -f more.txt --skip-invalid --output counts text.txt",
                "1\t1\n2\t2\n4\t2\n5\t0\n6\t4\n7\t1\n");
  expect_failure("match -f rules.txt -f more.txt text.txt", 2, "more.txt, line 2, character 1");
}

TEST_F(MatchCli, TakesNamedRulesInEachSyntax) {
  const std::pair<std::string, std::string> files[] = {
      {"a.toml",
       "title = 'mine'\n[[rule]]\nid = 'fruit'\nregex = '^a'\n\n[[rule]]\nname = 'other'\npattern = 'an$'\n"},
      {"b.TOML", "\xEF\xBB\xBF[rules]\r\nfruit = '^a'\r\nother = 'an$'\r\n"},
      {"c.yaml",
       "# mine\nparsers:\n  - {Name: fruit, Regex: '^A', regex_flag: i}\nmore:\n  - id: other\n    regex: "
       "an$\n"},
      {"d.yml", "patterns:\n  - pattern: {name: fruit, regex: ^a}\n---\nother: {pattern: an$}\n"},
      {"e.json", R"({"fruit": "^a", "other": "an$"})"},
      {"f.json", R"([{"id": "fruit", "regex": "^a", "tags": ["x"]}, {"id": "other", "regex": "an$"}])"},
      {"unmarked", "- id: fruit\n  regex: ^a\n- id: other\n  regex: an$\n"}};
  for (const auto& [name, content] : files) {
    write(name, content);
    const Ran ran = run("match --output rules text.txt -f " + name);
    EXPECT_EQ(ran.out + ran.err, "1\tfruit\n4\tother\n") << name;
  }
  expect_output("-f e.json -e pp --save named.hrdb", "");
  expect_output("--db named.hrdb --output counts text.txt", "fruit\t1\nother\t1\n3\t1\n");
  EXPECT_EQ(run("match --db named.hrdb --output rules --json text.txt").object()["matches"][0]["rules"],
            json({"fruit", 3}));
  write("plain", "regex: pp\nbean\n");
  expect_output("-f plain text.txt", "bean\n");
}

TEST_F(MatchCli, TakesGitleaksFilesForWholeTexts) {
  write("leaks.toml", R"(
[allowlist]
regexes = ['apple']
[[rules]]
id = "key"
regex = '(?i)BEGIN[\s\S]{4,}?END'
keywords = ["begin"]
entropy = 3.5
[[rules]]
id = "by-name"
path = 'p12$'
[[rules]]
id = "token"
regex = 'tok_\d+'
keywords = ["tok"]
)");
  write("key.pem", "tok_1\nBEGIN\nabc\nEND\n");
  const Ran ran = run("match -f leaks.toml --output rules key.pem");
  EXPECT_EQ(ran.out, "1\ttoken\n2\tkey\n");
  EXPECT_THAT(ran.err, ::testing::AllOf(HasSubstr(": allowlist, keywords, entropy, path\n"),
                                        HasSubstr("rule by-name has no regex")));
  expect_output("-f leaks.toml --no-multiline key.pem", "tok_1\n");
}

TEST_F(MatchCli, NamesWhatIsWrongWithAFileOfRules) {
  const std::array<std::string, 3> cases[] = {
      {"a.toml", "x = 1\nregex = 'a\n", "a.toml: it is not TOML: line 2"},
      {"b.yaml", "a: b\n- c\n", "b.yaml: it is not YAML: line 2"},
      {"c.json", "{\n\"a\": \"\\d\"}", "c.json: it is not JSON: parse error at line 2"},
      {"d.json", "{}", "d.json: it holds no rules"},
      {"e.yaml", "- id: a\n  regex: [a-z]\n", "is neither a pattern in quotes"},
      {"f.yaml", "- id: bad\n  regex: (a\n", "rule bad, character 1"},
      {"g.yaml", "&a [*a]", "nested more than 64 deep"},
      {"h.json", std::string(9999, '[') + std::string(9999, ']'), "nested more than 64 deep"}};
  for (const auto& [name, content, message] : cases) {
    write(name, content);
    expect_failure("match text.txt -f " + name, 2, message);
  }
}

// Tables of two states, of which the second is entered on a letter, and accepts.
std::string last_letter_tables(std::string_view letters, int columns) {
  std::string npy = io::npy_header("|u1", fmt::format("{}, 2, {}", letters.size(), columns));
  for (const char letter : letters) {
    for (int entry = 0; entry < 2 * columns; ++entry)
      npy += static_cast<char>(entry % columns == 256 ? entry / columns : entry % columns == letter ? 1 : 0);
  }
  return npy;
}

TEST_F(MatchCli, TakesTablesOfYourOwn) {
  using namespace std::string_literals;
  write("both.npy", last_letter_tables("en", 257));
  expect_output("--tables both.npy --output rules text.txt", "1\t1\n4\t2\n");
  expect_failure("match --tables both.npy -o text.txt", 2, "not where");
  expect_failure("match --tables both.npy -i text.txt", 2, "not for --tables");

  write("next.npy", last_letter_tables("e", 256));
  expect_failure("match --tables next.npy text.txt", 2, "next.npy: give the accepting states once");
  write("accepting.npy", io::npy_header("|u1", "1,") + "\1");
  write("start.npy", io::npy_header("|u1", "") + "\1");
  write("next_n.npy", last_letter_tables("n", 257));
  const std::string zip = "python3 -m zipfile -c all.npz next.npy accepting.npy start.npy next_n.npy &&";
  EXPECT_EQ(run("match --tables all.npz --output rules text.txt", zip).out, "1\t1\n3\t1\n4\t2\n");
  write("accepting.npy", io::npy_header("|u1", "2,") + "\0\1"s);
  EXPECT_THAT(run("match --tables all.npz text.txt", zip).err,
              HasSubstr("could be a list of states or a mask"));
  write("accepting.npy", io::npy_header("|u1", "1,") + "\7");
  EXPECT_THAT(run("match --tables all.npz text.txt", zip).err, HasSubstr("all.npz: table 0 has 2 states"));
}

}  // namespace
}  // namespace headrace::testing
