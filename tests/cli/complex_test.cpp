// The command on complex values, and on files in single precision.
#include <complex>

#include <fmt/format.h>

#include "io/numpy_files.hpp"
#include "shell.hpp"

namespace headrace::testing {
namespace {

class CliComplex : public Cli {
 protected:
  // h.mtx times z.mtx is hz.mtx.
  CliComplex() {
    write("h.mtx", "%%MatrixMarket matrix coordinate complex hermitian\n2 2 3\n1 1 4 0\n2 1 1 -2\n2 2 3 0\n");
    write("z.mtx", array("2 1\n1 1\n0 2\n"));
    write("hz.mtx", array("2 1\n0 6\n3 5\n"));
  }

  static std::string array(const std::string& body) {
    return "%%MatrixMarket matrix array complex general\n" + body;
  }

  json report(const std::string& arguments, const std::string& launcher = "") const {
    const Ran ran = run(arguments + " --json", launcher);
    EXPECT_EQ(ran.status, 0) << arguments << '\n' << ran.out << ran.err;
    return ran.object();
  }

  // A damped wave on a path whose nodes are far apart, with two right-hand sides. Returns their solutions.
  std::vector<double> write_wave() const {
    constexpr int nodes = 50;
    const std::complex<double> diagonal(2, 1);
    const auto name = [](int node) { return node * 37 % nodes; };
    std::string a = fmt::format("%%MatrixMarket matrix coordinate complex symmetric\n{0} {0} {1}\n", nodes,
                                2 * nodes - 1);
    std::vector<std::complex<double>> x(std::size_t{2} * nodes), b(x.size());
    for (int i = 0; i < 2 * nodes; ++i) x[i] = std::polar(1.0, 0.1 * i * i);
    for (int node = 0; node < nodes; ++node) {
      a += fmt::format("{0} {0} 2 1\n", name(node) + 1);
      if (node > 0) a += fmt::format("{} {} -1 0\n", name(node) + 1, name(node - 1) + 1);
      for (const int first : {0, nodes}) {
        const auto at = [&](int other) { return other < 0 || other == nodes ? 0 : x[first + name(other)]; };
        b[first + name(node)] = diagonal * at(node) - at(node - 1) - at(node + 1);
      }
    }
    write("wave.mtx", a);
    write("wave_b.npy", npy("<c16", "50, 2", bytes_of(b), true));
    const auto* parts = reinterpret_cast<const double*>(x.data());
    return {parts, parts + 2 * x.size()};
  }
};

TEST_F(CliComplex, SolveGivesAComplexXWhereAnyInputIs) {
  EXPECT_EQ(report("solve h.mtx -b hz.mtx -o x.npy").at("complex"), true);
  expect_vectors("x.npy", {1, 1, 0, 2});
  report("solve h.mtx -b b.txt --x0 b.txt -o x.mtx");
  expect_vectors("x.mtx", {11.0 / 7, -2, 22.0 / 7, 12.0 / 7});
  write("az.mtx", array("1 2\n4 6\n1 7\n"));
  EXPECT_THAT(run("solve a.mtx -b az.mtx -o x.mtx").out, HasSubstr("4 non-zeros, real; x is complex"));
  expect_vectors("x.mtx", {1, 1, 0, 2});
  report("solve a.mtx -b b.txt --x0 z.mtx -o x.mtx");
  expect_vectors("x.mtx", {1, 0, 2, 0});
  EXPECT_EQ(report("solve h.mtx -b hz.mtx --x0 z.mtx").at("iterations"), 0);
  EXPECT_EQ(report("solve a.mtx").at("complex"), false);
}

TEST_F(CliComplex, TheDefaultBHasAKnownSolution) {
  for (const std::string arguments : {"h.mtx", "a.mtx --x0 z.mtx"})
    EXPECT_LT(report("solve " + arguments).at("solution_error"), 1e-12) << arguments;
  report("solve h.mtx -o x.npy --report page.html");
  EXPECT_GT(read_vectors(path_of("x.npy"), {.allow_complex = true}).values[1], 1e-3);
  EXPECT_THAT(text_of("page.html"), HasSubstr("4 complex non-zeros"));
}

TEST_F(CliComplex, DevicesAndRanksGiveTheSameX) {
  const std::vector<double> x = write_wave();
  std::vector<std::pair<std::string, std::string>> ways = {{"--device cpu", ""}, {"--device cpu:0,0,0", ""}};
  if (HEADRACE_WITH_MPI) ways.emplace_back("--device cpu", HEADRACE_MPIRUN " 3");
  if (HEADRACE_WITH_MPI && HEADRACE_WITH_METIS)
    ways.emplace_back("--device cpu --partition metis", HEADRACE_MPIRUN " 2");
  for (const auto& [options, launcher] : ways) {
    SCOPED_TRACE(options + launcher);
    report("solve wave.mtx -b wave_b.npy --x0 wave_b.npy --rtol 1e-14 -o x.npy " + options, launcher);
    expect_vectors("x.npy", x);
    EXPECT_LT(report("solve wave.mtx " + options, launcher).at("solution_error"), 1e-6);
  }
}

TEST_F(CliComplex, WhatCannotHoldThemIsRefusedBeforeTheSolve) {
  // The solver would refuse this matrix.
  write("wide.mtx", array("1 2\n1 1\n2 2\n"));
  expect_failure("solve wide.mtx -o x.csv", 2, "x.csv: Headrace does not write complex vectors as .csv");
  expect_failure("multiply a.mtx -x z.mtx -o y.txt", 2, "does not write complex vectors");
  expect_failure("convert z.mtx z.tsv --vectors", 2, "does not write complex vectors");
  expect_failure("solve a.mtx --coords z.mtx", 2, "the coordinates are complex");
}

TEST_F(CliComplex, MultiplyTakesEitherFactorComplex) {
  EXPECT_EQ(run("multiply h.mtx -x z.mtx").out, text_of("hz.mtx"));
  EXPECT_EQ(run("multiply a.mtx -x h.mtx").out, array("2 2\n17 -2\n7 -6\n7 8\n10 2\n"));
  EXPECT_EQ(report("multiply h.mtx -x b.txt -o y.npy").at("complex"), true);
  expect_vectors("y.npy", {31, 14, 27, -12});
  write("huge.mtx", array("2 1\n0 0\n0 8e307\n"));
  expect_failure("multiply a.mtx -x huge.mtx", 2, "row 2 of the product overflows");
}

TEST_F(CliComplex, InfoTellsSymmetricFromHermitian) {
  write("half.mtx", "%%MatrixMarket matrix coordinate complex general\n2 2 2\n1 1 4 0\n2 1 1 -2\n");
  for (const bool is_hermitian : {false, true}) {
    const json info =
        report(std::string("info half.mtx --triangle ") + (is_hermitian ? "hermitian" : "mirror"));
    EXPECT_EQ(info.at("complex"), true);
    EXPECT_EQ(info.at("nonzeros"), 3);
    EXPECT_EQ(info.at("symmetric"), !is_hermitian);
    EXPECT_EQ(info.at("hermitian"), is_hermitian);
    EXPECT_EQ(info.at("sum"), 6);
    EXPECT_EQ(info.at("imaginary_sum"), is_hermitian ? 0 : -4);
  }
  EXPECT_THAT(run("info half.mtx").out, HasSubstr("sum 5-2i"));
  EXPECT_EQ(report("info a.mtx").at("complex"), false);
  expect_failure("solve half.mtx", 2, "--triangle hermitian");
}

TEST_F(CliComplex, ConvertLosesNothing) {
  EXPECT_EQ(report("convert h.mtx h.npz").at("complex"), true);
  EXPECT_EQ(run("convert h.npz -").out, text_of("h.mtx"));
  EXPECT_EQ(report("convert z.mtx z.npy --vectors").at("complex"), true);
  EXPECT_EQ(run("convert z.npy - --vectors").out, text_of("z.mtx"));
}

TEST_F(CliComplex, FilesInSinglePrecisionServeAsEveryInput) {
  write("a.npz", savez({{"format.npy", npy("|S3", "", "csr")},
                        {"shape.npy", longs({2, 2})},
                        {"indptr.npy", ints({0, 2, 4})},
                        {"indices.npy", ints({0, 1, 0, 1})},
                        {"data.npy", flat<float>("<f4", {4, 1, 1, 3})}}));
  write("b.npy", flat<float>("<f4", {6, 7}));
  report("solve a.npz -b b.npy --x0 b.npy --coords b.npy -o x.npy");
  expect_vectors("x.npy", {1, 2});
  write("z.npy", npy("<c8", "2,", bytes_of<float>({1, 1, 0, 2})));
  report("multiply a.npz -x z.npy -o y.npy");
  expect_vectors("y.npy", {4, 6, 1, 7});
}

TEST_F(CliComplex, SolvesAPublicMatrixWithNoOptions) {
  SKIP_WITHOUT_TEST_DATA();
  const json solved = report("solve \"$DATA\"/hard-matrices/young1c.mtx.gz");
  EXPECT_EQ(solved.at("nonzeros"), 4089);
  EXPECT_LT(solved.at("solution_error"), 1e-6);
}

}  // namespace
}  // namespace headrace::testing
