// The commands eigs and lstsq.
#include <numbers>

#include "shell.hpp"

namespace headrace::testing {
namespace {

using CliEigs = Cli;
using CliLstsq = Cli;

void expect_values(const Ran& ran, const std::vector<double>& expected) {
  ASSERT_EQ(ran.status, 0) << ran.out << ran.err;
  EXPECT_EQ(ran.object().at("status"), "converged");
  EXPECT_THAT(ran.object().at("values").get<std::vector<double>>(), Pointwise(DoubleNear(1e-10), expected));
  EXPECT_EQ(ran.object().at("residuals").size(), expected.size());
}

TEST_F(CliEigs, FindsTheSmallestTheNearestOrTheLargest) {
  write("k.mtx", "%%MatrixMarket matrix coordinate real symmetric\n3 3 4\n1 1 2\n2 1 1\n2 2 2\n3 3 -5\n");
  expect_values(run("eigs k.mtx -k 2 --json"), {-5, 1});
  expect_values(run("eigs k.mtx -k 2 --largest --json"), {1, 3});
  expect_values(run("eigs k.mtx -k 1 --near -1.5 -o v.npy --json"), {1});
  const HostDense v = read_vectors(path_of("v.npy"));
  EXPECT_NEAR(v.values.at(0) * v.values.at(1), -0.5, 1e-12);

  const double lowest = 4 - 4 * std::cos(std::numbers::pi / 21);
  const Ran ran = run("eigs gallery:poisson2d:20 -k 1 --json");
  expect_values(ran, {lowest});
  EXPECT_EQ(ran.object().at("count_proven"), true);
}

TEST_F(CliEigs, TakesAMassMatrixOrItsDiagonal) {
  write("k.txt", "8 0\n0 3\n");
  write("m.mtx", "%%MatrixMarket matrix coordinate real general\n2 2 2\n1 1 4\n2 2 1\n");
  write("m.txt", "4\n1\n");
  for (const std::string mass : {"m.mtx", "m.txt"})
    expect_values(run("eigs k.txt -k 2 --json --mass " + mass), {2, 3});
  const Ran ran = run("eigs k.txt -k 1 --mass m.txt --report page.html --verbose");
  EXPECT_THAT(ran.out, HasSubstr("2.0000000000e+00"));
  EXPECT_THAT(ran.out, HasSubstr("no eigenvalue was missed"));
  EXPECT_THAT(ran.err, HasSubstr("shift-invert"));
  EXPECT_THAT(text_of("page.html"), HasSubstr("<svg"));
}

TEST_F(CliEigs, NamesWhatIsWrong) {
  write("u.txt", "1 2\n3 4\n");
  expect_failure("eigs u.txt -k 1", 2, "not symmetric");
  expect_failure("eigs a.mtx -o v.npy", 2, "k is 6, but a matrix of 2 rows");
  expect_failure("eigs a.mtx -k 1 --near 1 --largest", 2, "not both");
  expect_failure("eigs gallery:poisson2d:3 --mass a.mtx", 2, "a.mtx: M is 2 x 2");
  expect_failure("eigs gallery:poisson2d:3 --mass a.mtx -o a.mtx", 2, "a.mtx");
  EXPECT_EQ(run("eigs gallery:poisson2d:40 --max-iter 1").status, 1);
}

TEST_F(CliLstsq, FitsALineWithAndWithoutDamping) {
  write("line.csv", "one,t\n1,0.5\n1,1.5\n1,-2\n");
  write("y.txt", "2\n4\n-3\n");
  const Ran ran = run("lstsq line.csv -b y.txt -o x.txt --json --report page.html");
  ASSERT_EQ(ran.status, 0) << ran.out;
  expect_vectors("x.txt", {1, 2});
  EXPECT_EQ(ran.object().at("rank_deficient"), false);
  EXPECT_THAT(text_of("page.html"), HasSubstr("<svg"));
  EXPECT_THAT(run("lstsq line.csv -b y.txt --damp 1 -o x.txt").out, HasSubstr("converged"));
  expect_vectors("x.txt", {0.75, 13 / 7.5});

  expect_failure("lstsq line.csv -b b.txt", 2, "b has the wrong length");
  expect_failure("lstsq line.csv -b y.txt -o y.txt", 2, "y.txt");
  expect_failure("solve line.csv -b y.txt", 2, "lstsq");
}

}  // namespace
}  // namespace headrace::testing
