// `headrace match`, as a shell runs it.
#include <fmt/format.h>

#include "cli/match_shell.hpp"

namespace headrace::testing {
namespace {

using namespace std::string_literals;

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

TEST_F(MatchCli, PrintsEachMatchWithItsPlaceAndGroups) {
  expect_output("-e 'a(n)' -e '^b' --output matches text.txt",
                "text.txt\t2\t0\t1\t2\tb\ntext.txt\t2\t1\t3\t1\tan\ntext.txt\t2\t3\t5\t1\tan\n"
                "text.txt\t4\t0\t1\t2\tb\ntext.txt\t4\t2\t4\t1\tan\n");
  expect_output("-e 'a(n)' -e '^b' --output matches --first -m1 <text.txt",
                "(standard input)\t2\t1\t3\t1\tan\n");
  EXPECT_EQ(run("match -e '(x)?(?P<n>z)?(?P<n>e)(.)' --output matches --json text.txt").object()["matches"],
            json::parse(R"([{"file":"text.txt","line":4,"start":1,"end":3,"rule":1,"text":"ea",
                             "groups":[null,null,"e","a"],"named":{"n":"e"}}])"));
}

TEST_F(MatchCli, MatchesAcrossLines) {
  write("key.pem", "x\r\nso BEGIN\r\nab\r\nEND it\r\ny");
  const std::string rule = R"(-e 'BEGIN$\n(\w+)\nEND' )";
  expect_output(rule + "-Un key.pem", "2:so BEGIN\r\n3:ab\r\n4:END it\r\n");
  expect_output(rule + "-Uo key.pem", "BEGIN\nab\nEND\n");
  expect_output(rule + "-Uv key.pem", "x\r\ny\n");
  expect_output(rule + "-e ^y -U --output rules key.pem", "2\t1\n5\t2\n");
  expect_output(rule + "-U --output matches text.txt key.pem", "key.pem\t2\t3\t17\t1\tBEGIN\\nab\\nEND\n");
  EXPECT_EQ(run("match -U --output matches --json key.pem " + rule).object()["matches"][0]["groups"],
            json({"ab"}));
  expect_output("-Uc -e '^' -e 'e\n' text.txt", "4\n");
  expect_output("-Uc -e '^$' b.txt", "0\n", 1);
  expect_failure("match -e x key.pem " + rule, 2,
                 "across a line break; -U lets them, and --skip-invalid goes on without them\n  rule 2");
  expect_output("--skip-invalid -e y key.pem " + rule, "y\n");
  expect_output("-U --save wide.hrdb " + rule, "");
  expect_output("--db wide.hrdb -c key.pem", "3\n");
}

TEST_F(MatchCli, PrintsWhatGrepPrints) {
  write("one", "foo\nbar foo_\n\nbaz\nqux\nquux\nfoobar foo\n-\nfoo");
  write("two", "bar\n");
  write("none", "");
  write("raw", "foo\0\0\0\nfoo\n"s);
  for (const std::string flags :
       {"", "-o -n", "-l", "-L", "-w", "-x -h", "-q", "-c -m2", "-m1 -A2", "-n -B1", "-C1 -A0", "-vn -C1",
        "-ow", "-a", "-I -c", "--color=always -n -A1", "--color=always -v -B1"}) {
    const std::string arguments = flags + " -e foo -e foobar one none two raw one";
    const Ran ran = run("match " + arguments, "grep " + arguments + " >expected 2>/dev/null;");
    EXPECT_EQ(ran.out, text_of("expected")) << flags;
    EXPECT_EQ(ran.status, 0) << flags;
  }
  expect_output("-H -e bar two", "two:bar\n");
  EXPECT_THAT(run("match -e foo raw").err, HasSubstr("raw: binary file matches"));
  expect_output("-e zebra raw", "", 1);
  expect_output("-q -e bar missing two", "");
}

TEST_F(MatchCli, ReadsDirectories) {
  const std::string tree =
      "mkdir -p t/b t/.git && echo x1 >t/b/z.py && echo x2 >t/a.txt && echo x3 | gzip >t/c.gz && echo x4 "
      ">t/.git/d && ln -sf a.txt t/link &&";
  EXPECT_EQ(run("match -e x -r t/", tree).out, "t/.git/d:x4\nt/a.txt:x2\nt/b/z.py:x1\nt/c.gz:x3\n");
  expect_output("-e x -r t --exclude-dir .git --exclude '*.gz' -h", "x2\nx1\n");
  expect_output("-e x -r --include '*.py'", "t/b/z.py:x1\n");
  expect_failure("match -e x t", 2, "t: it is a directory; -r reads");
}

TEST_F(MatchCli, KeepsSmallFilesApartAndInOrder) {
  std::string names;
  std::string expected;
  for (int file = 0; file < 120; ++file) {
    const int lines = file == 60 ? 90'000 : file * 38 % 900;
    std::string text;
    for (int line = 1; line <= lines; ++line)
      text += (line == 1 ? "" : "\n") + (line == 1 || line == lines ? "hit"s : "no such thing");
    const std::string name = "f" + std::to_string(file);
    write(name, text + (file % 3 == 0 && lines > 0 ? "\n" : ""));
    names += ' ' + name;
    if (lines > 0) expected += fmt::format("{0}:1:hit\n{0}:{1}:hit\n", name, lines);
  }
  for (const std::string flags : {"", "--memory 1M", "--threads 1", "-U"})
    expect_output(fmt::format("-n -e '^hit$' {}{}", flags, names), expected);
}

TEST_F(MatchCli, LeavesAnOpenPipeOnceItHasItsAnswer) {
  const std::string writer =
      "rm -f slow; mkfifo slow && exec 7<>slow && printf 'a\\nb\\na\\n' >&7 && timeout 60";
  EXPECT_EQ(run("match -q -e b <slow", writer).status, 0);
  const Ran ran = run("match -m1 -e a <slow", writer);
  EXPECT_EQ(ran.out, "a\n");
  EXPECT_EQ(ran.status, 0);
}

TEST_F(MatchCli, EscapesAnyBytesForJson) {
  std::string ascii;
  for (char byte = 0; byte < 127; ++byte) ascii += byte == '\n' ? "plain text between" : std::string(1, byte);
  write("odd.txt", ascii + "é\xFF\xED\xA0\x80\xC0\xAF€\xE2\x82");
  const std::string text = run("match -e é --json odd.txt").object()["matches"][0]["text"];
  EXPECT_EQ(text, ascii + "é\uFFFD\uFFFD\uFFFD\uFFFD\uFFFD\uFFFD€\uFFFD\uFFFD");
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
  expect_failure("match -e a --db rules.txt", 2, "in one way");
  expect_failure("match -e a --first", 2, "only with --output matches");
  EXPECT_THAT(run("match -e a -C 1 --json").err, HasSubstr("do not go with --json"));
  expect_failure("match -e a --color=maybe", 2, "auto, always, never");
  expect_failure("match -e a -Uz text.txt", 2, "does not go with -z");
  expect_failure("match -e a -v --output rules", 2, "only with --output lines");
  expect_failure("match -f -", 2, "both the rules and the text");
  expect_failure("match -e a out", 2, "also the output");
  expect_failure("match -f rules.txt --memory 2K text.txt", 2, "memory");
  expect_failure("match -e a --device cuda:99", 3, HEADRACE_WITH_CUDA ? "cuda" : "no CUDA back end");
  expect_failure("match -e a text.txt >/dev/full", 3, "standard output");
}

}  // namespace
}  // namespace headrace::testing
