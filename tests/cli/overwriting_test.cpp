// No command writes over an input, or over a file that is not of its output's kind.
#include "shell.hpp"

namespace headrace::testing {
namespace {

class Overwriting : public Cli {
 protected:
  Overwriting() {
    write("server.log", "foo\n");
    write("starts.txt", "1 -1 -1 -1\n");
    write("p.param", "letting n = 6\n");
    create_hard_link(path_of("b.txt"), path_of("hard.txt"));
    create_symlink(std::filesystem::path("b.txt"), path_of("soft.txt"));
  }

  void expect_kept(const std::string& name, const std::string& arguments, const std::string& cause,
                   const std::string& launcher = "") const {
    const std::string before = text_of(name);
    const Ran ran = run(arguments, launcher);
    EXPECT_EQ(ran.status, 2) << arguments;
    EXPECT_THAT(ran.err, HasSubstr(cause)) << arguments;
    EXPECT_EQ(text_of(name), before) << arguments;
  }
};

TEST_F(Overwriting, SparesAnInputHoweverItWasOpened) {
  for (const auto& [name, arguments] : std::vector<std::pair<std::string, std::string>>{
           {"a.mtx", "solve - -o a.mtx <a.mtx"},
           {"a.mtx", "solve /dev/stdin -o a.mtx <a.mtx"},
           {"a.mtx", "solve /dev/fd/3 -o a.mtx 3<a.mtx"},
           {"a.mtx", "solve a.mtx >>a.mtx"},
           {"a.mtx", "info a.mtx >>a.mtx"},
           {"a.mtx", "convert - a.mtx <a.mtx"},
           {"a.mtx", "convert a.mtx - >>a.mtx"},
           {"b.txt", "solve a.mtx -b - -o soft.txt <hard.txt"},
           {"b.txt", "solve a.mtx -b b.txt -o /dev/fd/3 3>>b.txt"},
           {"b.txt", "solve a.mtx --x0 b.txt -o /dev/fd/3 3>>b.txt"},
           {"b.txt", "solve a.mtx --x0 - --report b.txt <b.txt"},
           {"b.txt", "multiply a.mtx -x b.txt -o b.txt"},
           {"b.txt", "multiply a.mtx -x soft.txt -o hard.txt"},
           {"b.txt", "multiply a.mtx -x b.txt >>b.txt"},
           {"server.log", "match -f - --save server.log <server.log"},
           {"server.log", "match -f server.log b.txt >>server.log"},
           {"starts.txt", "queens solve --starts - -o starts.txt <starts.txt"},
           {"starts.txt", "queens solve --starts starts.txt >>starts.txt"},
           {"starts.txt", "queens check starts.txt >>starts.txt"},
           {"p.param", "queens count --given - --checkpoint p.param <p.param"}}) {
    expect_kept(name, arguments, "would overwrite");
  }
  expect_kept("server.log", "match -c -e foo server.log >>server.log", "also the output");
  if (HEADRACE_WITH_MPI)
    expect_kept("b.txt", "solve a.mtx -b - -o b.txt <b.txt", "would overwrite", HEADRACE_MPIRUN " 2");
}

TEST_F(Overwriting, ReplacesX0Whole) {
  write("x.txt", "0\n0\n");
  EXPECT_EQ(run("solve a.mtx -b b.txt --x0 x.txt -o x.txt").status, 0);
  expect_vectors("x.txt", {1, 2});
}

TEST_F(Overwriting, SparesAFileOfAnotherKind) {
  write("index.html", "<!DOCTYPE html>\n<html lang=\"en\">\n<p>Mine</p>\n");
  expect_kept("server.log", "match -e foo --save server.log", "not a saved rule set");
  expect_kept("b.txt", "match -e foo --save soft.txt", "not a saved rule set");
  expect_kept("server.log", "solve a.mtx --report server.log", "not a report");
  expect_kept("index.html", "probe --device cpu --report index.html", "not a report");
}

TEST_F(Overwriting, ReplacesAnEmptyFileAndOneOfItsOwnKind) {
  write("empty", "");
  for (const char* arguments :
       {"match -e foo --save empty", "match -e bar --save empty", "solve a.mtx --report page.html.gz",
        "probe --device cpu --report page.html.gz"})
    EXPECT_EQ(run(arguments).status, 0) << arguments;
  EXPECT_EQ(run("match --db empty server.log").status, 1);
  expect_kept("empty", "match --db empty --save empty", "would overwrite");
}

TEST_F(Overwriting, WritesNoFormatUnderAnothersName) {
  for (const std::string arguments :
       {"solve a.mtx -o x.vtu", "solve a.mtx -o x.VTK.gz", "multiply a.mtx -x b.txt -o y.parquet",
        "convert b.txt b.xls --vectors", "solve a.mtx -o x.txt.lz4", "queens solve 8 -o boards.json",
        "solve a.mtx --report page.pdf", "match -e a --save rules.json"}) {
    expect_failure(arguments, 2, "does not write");
  }
  EXPECT_EQ(run("solve a.mtx -b b.txt -o x.step3").status, 0);
  run("convert b.txt b.mm --vectors");
  EXPECT_THAT(text_of("b.mm"), HasSubstr("%%MatrixMarket"));
  run("queens solve --starts starts.txt -o boards.csv");
  EXPECT_EQ(text_of("boards.csv"), "1,3,0,2\n");
}

}  // namespace
}  // namespace headrace::testing
