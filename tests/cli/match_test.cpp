// `headrace match`, as a shell runs it.
#include "cli/shell.hpp"

namespace headrace::testing {
namespace {

using namespace std::string_literals;

class MatchCli : public Cli {
 protected:
  MatchCli() {
    write("rules.txt", "an\n\n^b\nzebra\n");
    write("text.txt", "apple\nbanana\r\n\nbean");
  }

  void expect_output(const std::string& arguments, const std::string& output, int status = 0) const {
    const Ran ran = run("match " + arguments);
    EXPECT_EQ(ran.out, output) << arguments;
    EXPECT_EQ(ran.status, status) << arguments << ran.err;
  }
};

TEST_F(MatchCli, PrintsEachKindOfOutput) {
  expect_output("-f rules.txt text.txt", "banana\r\nbean\n");
  expect_output("-f rules.txt --output rules <text.txt", "2\t1,3\n4\t1,3\n");
  expect_output("-e zebra -e 'a$' -e e --output first text.txt", "1\t3\n2\t2\n4\t3\n");
  expect_output("-f rules.txt --output counts text.txt text.txt", "1\t4\n3\t4\n4\t0\n");
  expect_output("-e zebra text.txt", "", 1);
}

TEST_F(MatchCli, TakesGrepsFlags) {
  expect_output("-vn -f rules.txt text.txt", "1:apple\n3:\n");
  expect_output("-v -e nana text.txt", "apple\n\nbean\n");
  expect_output("-ic -e '^B' text.txt", "2\n");
  expect_output("-Fc -e . text.txt", "0\n", 1);
  expect_output("-cv -e '' text.txt", "0\n", 1);
  expect_output("-n -e pp text.txt - <text.txt", "text.txt:1:apple\n(standard input):1:apple\n");
  expect_output("-c -e pp text.txt b.txt", "text.txt:1\nb.txt:0\n");
  expect_output("--output first -e pp text.txt b.txt", "text.txt\t1\t1\n");
  expect_output("--bytes -e 'a.$' text.txt", "banana\r\nbean\n");
  write("nul.txt", "a\nb\0c\0b"s);
  expect_output("-z -e 'b$' nul.txt", "a\nb\0b\0"s);
}

TEST_F(MatchCli, TakesAnyTextAsAPattern) {
  write("[a,b]", "-x\n{}\n,\n%%\n--\n");
  expect_output("-e -x -e '{}' -e '[a,b]' -e %% -e -- --output rules '[a,b]'",
                "1\t1\n2\t2\n3\t3\n4\t4\n5\t5\n");
}

TEST_F(MatchCli, ReadsTextAsItIsSaved) {
  write("marked.txt",
        "\xEF\xBB\xBF"
        "b\n");
  expect_output("-e '^b' marked.txt", "b\n");
  write("cr.txt", "a\rb\r");
  expect_output("-n -e '^b$' cr.txt", "2:b\n");
  write("odd.txt", "BZh9 is no archive\n");
  expect_output("-c -e BZ odd.txt", "1\n");
  write("wide.txt", "\xFF\xFE\x2F\x04\r\0\n\0"s);
  expect_output("-e '^Я$' wide.txt", "Я\r\n");
  expect_output("-c -f wide.txt wide.txt", "1\n");
  EXPECT_EQ(run("match -c -f rules.txt.gz text.gz", "gzip -k rules.txt && gzip <text.txt >text.gz &&").out,
            "2\n");
  write("cut.gz", text_of("text.gz").substr(0, 20));
  expect_failure("match -c -e a cut.gz", 2, "cut.gz");
  write("joined.gz", text_of("text.gz") + "zebra\n");
  expect_failure("match -e zebra joined.gz", 2, "other data follows the gzip data");
}

TEST_F(MatchCli, NamesTheMembersOfAnArchive) {
  EXPECT_EQ(run("match -n -e '^b' -e 7 all.tgz", "tar czf all.tgz text.txt b.txt &&").out,
            "all.tgz:text.txt:2:banana\r\nall.tgz:text.txt:4:bean\nall.tgz:b.txt:2:7\n");
}

TEST_F(MatchCli, DoesNotDenyAMatchInAnUnknownEncoding) {
  write("wide.txt", "a\0n\0\n\0"s);
  expect_failure("match -e an wide.txt", 2, "wide.txt: it has NUL bytes, so it is binary or unmarked UTF-16");
  expect_failure("match -e an --quiet wide.txt", 2, "unmarked UTF-16");
  expect_output("--bytes -e an wide.txt", "", 1);
  expect_output("-z -e an wide.txt", "", 1);
  const Ran ran = run("match --json -e an text.txt wide.txt");
  EXPECT_EQ(ran.status, 0);
  EXPECT_THAT(ran.err, HasSubstr("wide.txt: it has NUL bytes"));
  EXPECT_EQ(ran.object().at("files").at(1).at("binary"), true);
}

// The writer goes on only once it has seen its first line's match.
TEST_F(MatchCli, AnswersASlowPipeAtOnce) {
  const Ran ran = run(
      "match -e a <slow",
      "mkfifo slow && { (echo a; until test -s out; do sleep 0.01; done; echo ba) >slow & } && timeout 60");
  EXPECT_EQ(ran.out, "a\nba\n");
}

TEST_F(MatchCli, NamesEveryBadRuleOrSkipsThem) {
  write("bad.txt", "(a)\\1\npp\nb(?!x)\nba{,3}\n");
  expect_failure("match -f bad.txt text.txt", 2, "bad.txt, line 1, character 4: back-references");
  expect_failure("match -f bad.txt text.txt", 2, "bad.txt, line 3, character 2: look-around");
  const Ran ran = run("match -f bad.txt --skip-invalid --output counts text.txt");
  EXPECT_EQ(ran.out, "2\t1\n4\t0\n");
  EXPECT_THAT(ran.err,
              ::testing::AllOf(HasSubstr("skipped bad.txt, line 3"), HasSubstr("warning: bad.txt, line 4")));
  EXPECT_EQ(run("match -f bad.txt --skip-invalid --quiet text.txt").err, "");
}

TEST_F(MatchCli, SavesItsRules) {
  expect_output("-i -f rules.txt --save rules.hrdb <text.txt", "");
  write("upper.txt", "BAN\n");
  expect_output("--db rules.hrdb --output rules upper.txt", "1\t1,3\n");
  expect_failure("match --db rules.txt text.txt", 2, "rules.txt: this is not a saved rule set");
  expect_failure("match -f rules.hrdb text.txt", 2, "rules.hrdb: this is a saved rule set");
  expect_failure("match --db rules.hrdb --bytes text.txt", 2, "saved without --bytes");
  expect_failure("match -f rules.txt --save ./rules.txt", 2, "would overwrite rules.txt");
}

TEST_F(MatchCli, PrintsOneJsonObject) {
  const json lines = run("match -f rules.txt --json text.txt").object();
  EXPECT_EQ(
      lines["matches"],
      json::parse(
          R"([{"file":"text.txt","line":2,"text":"banana"}, {"file":"text.txt","line":4,"text":"bean"}])"));
  EXPECT_EQ(lines["status"], "matched");
  EXPECT_EQ(lines["lines"], 4);
  EXPECT_EQ(lines["matching_lines"], 2);
  EXPECT_EQ(lines["rules"], 3);
  EXPECT_EQ(run("match -f rules.txt --json --output rules text.txt").object()["matches"][0]["rules"],
            json({1, 3}));
  EXPECT_EQ(run("match -f rules.txt --json --output counts text.txt").object()["counts"][1],
            json({{"rule", 3}, {"lines", 2}}));
  EXPECT_EQ(run("match -e zebra --json text.txt").object()["matches"], json::array());
  const json failed = run("match -e pp --json text.txt missing.txt").object();
  EXPECT_EQ(failed["status"], "error");
  EXPECT_EQ(failed["matches"].size(), 1);
}

TEST_F(MatchCli, KeepsALongLineWholeInJson) {
  std::string line;
  while (line.size() < 400'000) line += "😀\"€\t";
  write("long.txt", line);
  EXPECT_TRUE(run("match -e '^' --json long.txt").object()["matches"][0]["text"] == line);
}

TEST_F(MatchCli, GoesOnAfterAFileThatItCannotRead) {
  write("long.txt", "a\n" + std::string(1 << 20, 'a'));
  const Ran ran = run("match -e '^a' --memory 1M missing.txt . long.txt text.txt");
  EXPECT_EQ(ran.status, 2);
  EXPECT_EQ(ran.out, "long.txt:a\ntext.txt:apple\n");
  EXPECT_THAT(ran.err,
              ::testing::AllOf(HasSubstr("missing.txt"), HasSubstr("long.txt, line 2: a record is longer")));
}

TEST_F(MatchCli, RefusesArgumentsThatMakeNoSense) {
  expect_failure("match -F -e 'apple\nbean' text.txt", 2, "line break");
  expect_failure("match an text.txt", 2, "-e PATTERN");
  expect_failure("match -e a -f rules.txt", 2, "in one way");
  expect_failure("match -e a -v --output rules", 2, "only with --output lines");
  expect_failure("match -f -", 2, "both the rules and the text");
  expect_failure("match -e a out", 2, "also the output");
  expect_failure("match -f rules.txt --memory 2K text.txt", 2, "memory");
  expect_failure("match -e a --device cuda:99", 3, HEADRACE_WITH_CUDA ? "cuda" : "no CUDA back end");
  expect_failure("match -e a text.txt >/dev/full", 3, "standard output");
}

}  // namespace
}  // namespace headrace::testing
