// The command on one device.
#include <cmath>

#include "shell.hpp"

namespace headrace::testing {
namespace {

TEST_F(Cli, SolvesFromFilesToAFile) {
  for (const std::string name : {"x.mtx", "x.npy", "x.txt.gz"}) {
    const Ran ran = run("solve a.mtx -b b.txt -o " + name);
    EXPECT_EQ(ran.status, 0);
    EXPECT_THAT(ran.out, HasSubstr("converged after 2 iterations"));
    EXPECT_EQ(ran.err, "");
    expect_vectors(name, {1, 2});
  }
}

TEST_F(Cli, UsesStandardInputAndOutput) {
  const Ran ran = run("solve - -b b.txt -o - <a.mtx");
  EXPECT_THAT(ran.err, HasSubstr("converged"));
  expect_vectors("out", {1, 2});
  EXPECT_EQ(run("solve a.mtx -b - -o - --quiet <b.txt").err, "");
  expect_failure("solve - -b -", 2, "only one input");
  expect_failure("solve a.mtx >/dev/full", 3, "standard output");
}

TEST_F(Cli, ReportsInJson) {
  const Ran ran =
      run("--json solve gallery:poisson3d:12 --device cpu --threads 2 --layout ELLR-T --precond none "
          "--method cg --rtol 1e-10 --repeat 2");
  const json report = ran.object();
  EXPECT_EQ(ran.err, "");
  const json expected = {{"status", "converged"}, {"rows", 1728},       {"nonzeros", 11232}, {"method", "cg"},
                         {"precond", "none"},     {"layout", "ellr-t"}, {"device", "cpu"},   {"ranks", 1}};
  for (const auto& [key, value] : expected.items()) EXPECT_EQ(report.at(key), value) << key;
  EXPECT_LE(report.at("relative_residual"), 1e-10);
  EXPECT_LE(report.at("solution_error"), 1e-8);
  for (const char* part : {"read", "upload", "setup", "solve"}) EXPECT_GE(report.at("seconds").at(part), 0);
}

TEST_F(Cli, AccountsForTheWholeProcess) {
  for (const std::string command :
       {"solve a.mtx", "multiply a.mtx -x b.txt -o y.txt", "info a.mtx", "convert a.mtx a.npz",
        "match -e 6 b.txt", "queens solve 8", "queens count 8"}) {
    const json seconds = run(command + " --json").object().at("seconds");
    double parts = 0;
    for (const auto& [name, value] : seconds.items()) parts += name == "total" ? 0 : value.get<double>();
    EXPECT_GE(seconds.at("start"), 0) << command;
    EXPECT_GT(seconds.at("total"), parts) << command;
  }
}

TEST_F(Cli, AsksWhatOneTriangleMeans) {
  write("lower.mtx",
        "%%MatrixMarket matrix coordinate real general\n3 3 5\n1 1 2\n2 1 -1\n2 2 2\n3 2 -1\n3 3 2\n");
  write("b.txt", "1\n0\n1\n");
  run("convert lower.mtx lower.npz");
  for (const std::string name : {"lower.mtx", "lower.npz"}) {
    for (const char* word : {"--triangle mirror", "--triangle keep"}) {
      expect_failure("solve " + name + " -b b.txt", 2, word);
      expect_failure("multiply " + name + " -x b.txt", 2, word);
    }
    run("solve " + name + " -b b.txt --triangle mirror --rtol 1e-14 -o x.txt");
    expect_vectors("x.txt", {1, 1, 1});
    run("solve " + name + " -b b.txt --triangle keep --rtol 1e-14 -o x.txt");
    expect_vectors("x.txt", {0.5, 0.25, 0.625});
  }
  EXPECT_EQ(run("multiply lower.mtx -x b.txt --triangle mirror").out, "2\n-2\n2\n");
  EXPECT_EQ(run("info lower.mtx --json").object().at("triangle"), "lower");
  EXPECT_EQ(run("info lower.mtx --triangle mirror --json").object().at("symmetric"), true);
  EXPECT_THAT(run("convert lower.mtx - --triangle mirror").out, HasSubstr("real symmetric"));
}

TEST_F(Cli, TakesAFormatForEachDoubt) {
  write("a.csv", "1,1,2\n2,2,4\n3,3,5\n");
  write("b.csv", "Last, kN\n1,5\n0,5\n1,25\n");
  expect_failure("solve a.csv -b b.csv", 2, "--format triplets");
  expect_failure("solve a.csv -b b.csv --format triplets", 2, "--format decimal-comma");
  EXPECT_EQ(run("solve --format triplets a.csv -b b.csv --format decimal-comma -o x.txt").status, 0);
  expect_vectors("x.txt", {0.75, 0.125, 0.25});
  expect_failure("solve gallery:poisson2d:3 --format csv", 2, "--format takes dense");
  write("series.csv", "0\n6.0\n7.0\n");
  run("solve a.mtx -b series.csv -o x.txt");
  expect_vectors("x.txt", {1, 2});
}

TEST_F(Cli, SolvesSeveralRightSides) {
  write("two.csv", "load,heat\n6,4\n7,1\n");
  EXPECT_EQ(run("solve a.mtx -b two.csv -o x.npy --json").object().at("results").size(), 2);
  expect_vectors("x.npy", {1, 2, 1, 0});
  EXPECT_EQ(run("solve a.mtx -b two.csv --x0 x.npy --json").object().at("iterations"), 0);
  expect_failure("solve a.mtx -b b.txt --x0 x.npy", 2, "x0 has 2 columns, but b has 1");
}

TEST_F(Cli, TakesAVectorSavedAsOneRow) {
  write("row.txt", "6 7\n");
  run("solve a.mtx -b row.txt -o x.txt");
  expect_vectors("x.txt", {1, 2});
}

TEST_F(Cli, StillWritesXWhenNotConverged) {
  const Ran ran = run("solve a.mtx -b b.txt -o x.txt --max-iter 1");
  EXPECT_EQ(ran.status, 1);
  EXPECT_THAT(ran.err, HasSubstr("raise the limit"));
  // One step along D^-1 b, of length 76/97.
  expect_vectors("x.txt", {76.0 / 97 * 6 / 4, 76.0 / 97 * 7 / 3});
}

TEST_F(Cli, SolvesAnEmptySystem) {
  write("empty.mtx", "%%MatrixMarket matrix coordinate real general\n0 0 0\n");
  EXPECT_EQ(run("solve empty.mtx -o x.mtx --json").object().at("status"), "converged");
  EXPECT_EQ(run("solve empty.mtx -b x.mtx").status, 0);
}

TEST_F(Cli, Multiplies) {
  write("wide.mtx", "%%MatrixMarket matrix array integer general\n1 2\n10\n100\n");
  EXPECT_EQ(run("multiply wide.mtx -x b.txt").out, "760\n");
  EXPECT_EQ(run("multiply a.mtx -x b.txt -o y.mtx --layout packed --json").object().at("layout"), "packed");
  expect_vectors("y.mtx", {31, 27});
  write("huge.txt", "1\n1e307\n");
  expect_failure("multiply wide.mtx -x huge.txt", 2, "overflows");
}

TEST_F(Cli, Describes) {
  const json info = run("info a.mtx --json").object();
  EXPECT_EQ(info.at("nonzeros"), 4);
  EXPECT_EQ(info.at("sum"), 9);
  EXPECT_DOUBLE_EQ(info.at("frobenius_norm"), std::sqrt(27));
  EXPECT_EQ(info.at("symmetric"), true);
  EXPECT_THAT(run("info gallery:poisson2d:100").out, HasSubstr("10,000 x 10,000, 49,600 non-zeros"));
}

TEST_F(Cli, Converts) {
  const json report = run("convert a.mtx a.npz --json").object();
  EXPECT_EQ(report.at("rows"), 2);
  EXPECT_EQ(report.at("nonzeros"), 4);
  EXPECT_THAT(run("convert - c.mtx.gz <a.npz").out, HasSubstr("2 x 2, 4 non-zeros"));
  EXPECT_EQ(run("convert c.mtx.gz -").out, text_of("a.mtx"));
  EXPECT_EQ(run("convert gallery:poisson2d:3 g.npz --json").object().at("nonzeros"), 33);

  expect_failure("convert a.mtx", 2, "OUT is required");
  expect_failure("convert absent.mtx a.csv", 2, "it writes .mtx and .npz");
  expect_failure("convert a.mtx ./a.mtx", 2, "would overwrite");
  expect_failure("convert b.txt a.npz", 2, "b.txt: not a format");
  EXPECT_EQ(read_matrix(path_of("a.npz")).nonzeros(), 4);
  EXPECT_EQ(run("convert a.mtx - --json").object().at("status"), "error");
}

TEST_F(Cli, TakesBFromTheFileOfTheMatrix) {
  const std::string header = "title\n4 1 1 1 1\nRSA 2 2 3 0\n(3I1) (3I1) (3F2.0) (2F2.0)\n";
  write("system.rsa", header + "F 1\n134\n122\n4.1.3.\n6.7.\n");
  EXPECT_EQ(run("solve system.rsa -b system.rsa -o x.txt").status, 0);
  expect_vectors("x.txt", {1, 2});
  EXPECT_EQ(run("convert system.rsa - --vectors").out, text_of("b.txt"));
  expect_failure("solve system.rsa --x0 system.rsa", 2, "no starting guess");
  expect_failure("solve system.rsa --coords system.rsa", 2, "no coordinates");
  write("alone.rsa", header + "134\n122\n4.1.3.\n");
  expect_failure("solve alone.rsa -b alone.rsa", 2, "no right-hand side");
}

TEST_F(Cli, HelpsAndTellsItsVersion) {
  EXPECT_THAT(run("--help").out, HasSubstr("Examples:"));
  EXPECT_THAT(run("multiply --help").out, HasSubstr("headrace multiply matrix.npz"));
  EXPECT_THAT(run("--version").out, ::testing::MatchesRegex("headrace [0-9.]+\n"));
}

TEST_F(Cli, SuggestsTheNearestWord) {
  expect_failure("slove a.mtx --tol 1e-3", 2, "headrace has no command 'slove'; did you mean solve?");
  expect_failure("queens cuont 8", 2, "queens has no command 'cuont'; did you mean count?");
  expect_failure("solve a.mtx --ouput=x.txt", 2, "solve has no option '--ouput'; did you mean --output?");
  // Each also has another fault: a file in the place of N, and no file at all.
  expect_failure("queens solve --strats b.txt", 2, "did you mean --starts?");
  expect_failure("info --JSON", 2, "did you mean --json?");
  expect_failure("plan --reg 32", 2, "did you mean --registers or --register-granule?");
  expect_failure("solve a.mtx --precond jacobbi", 2, "did you mean jacobi?");
  expect_failure("solve a.mtx --device cdua:0", 2, "did you mean cuda?");
  expect_failure("probe --banana", 2, "no option '--banana'; see --help");
}

TEST_F(Cli, NamesBadArguments) {
  expect_failure("", 2, "name a command");
  expect_failure("solve", 2, "MATRIX is required");
  expect_failure("solve a.mtx --tolerance 1", 2, "--tolerance");
  expect_failure("solve a.mtx --layout coo", 2, "one of auto, csr, ellr-t, packed; got 'coo'");
  for (const std::string value : {"1,5", "nan", "-1", "''"})
    expect_failure("solve a.mtx --rtol " + value, 2, "--rtol");
  expect_failure("solve a.mtx --max-iter 1.5", 2, "whole number");
  expect_failure("solve a.mtx --repeat 0", 2, "1 or more");
  expect_failure("solve a.mtx --device tpu", 2, "unknown device");
  expect_failure("solve a.mtx --device cuda:4096", 3, "device");
}

TEST_F(Cli, NamesBadInput) {
  write("three.txt", "1\n2\n3\n");
  write("lower.mtx", "%%MatrixMarket matrix coordinate real general\n2 2 3\n1 1 4\n2 1 1\n2 2 3\n");
  write("nan.mtx", "%%MatrixMarket matrix coordinate real general\n1 1 1\n1 1 nan\n");
  write("zero.mtx", "%%MatrixMarket matrix coordinate real general\n2 2 2\n0 0 1\n1 1 1\n");
  write("huge.mtx", "%%MatrixMarket matrix array real symmetric\n2 2\n1.79e308\n1.78e308\n1.79e308\n");
  expect_failure("solve huge.mtx", 2, "the default b = A x* overflows");
  expect_failure("solve absent.mtx", 2, "absent.mtx");
  expect_failure("solve a.mtx -b three.txt", 2,
                 "three.txt: b has the wrong length: 3 rows, but the matrix has 2");
  expect_failure("solve lower.mtx --method cg --triangle keep", 2,
                 "lower.mtx: the matrix is not symmetric: it has only its lower triangle");
  expect_failure("solve nan.mtx", 2, "nan.mtx: the matrix has a value that is not finite");
  expect_failure("solve zero.mtx", 2, "zero.mtx, line 3");
  EXPECT_EQ(run("solve lower.mtx --method cg --json").object().at("status"), "error");
}

TEST_F(Cli, FactorsTellTheInertiaAndTheDeterminant) {
  write("saddle.mtx", "%%MatrixMarket matrix coordinate real symmetric\n3 3 3\n1 1 2\n2 2 3\n3 1 5\n");
  const json saddle = run("solve saddle.mtx --method direct --logdet --json").object();
  EXPECT_EQ(saddle.at("method"), "direct");
  EXPECT_EQ(saddle.at("precond"), "ldlt");
  EXPECT_EQ(saddle.at("factor_entries"), 4);
  EXPECT_EQ(saddle.at("inertia"), json::array({2, 1, 0}));
  EXPECT_EQ(saddle.at("logdet").at("sign"), -1);
  EXPECT_NEAR(saddle.at("logdet").at("log").get<double>(), std::log(75), 1e-14);
  EXPECT_THAT(run("solve saddle.mtx --method direct --logdet").out,
              HasSubstr("2 positive, 1 negative, 0 zero"));

  write("singular.mtx", "%%MatrixMarket matrix coordinate real general\n2 2 4\n1 1 1\n1 2 2\n2 1 3\n2 2 6\n");
  const json singular = run("solve singular.mtx --logdet --json").object();
  EXPECT_EQ(singular.at("logdet"), json({{"sign", 0}, {"log", nullptr}}));
  EXPECT_TRUE(singular.at("inertia").is_null());
}

TEST_F(Cli, SolvesWithTheTranspose) {
  write("turning.mtx", "%%MatrixMarket matrix coordinate real general\n2 2 2\n1 2 2\n2 1 4\n");
  write("turned.txt", "8\n2\n");
  EXPECT_EQ(run("solve turning.mtx -b turned.txt --method direct --transpose --quiet -o -").out, "1\n2\n");
  EXPECT_FALSE(run("solve turning.mtx --transpose --json").object().contains("solution_error"));
}

TEST_F(Cli, SaysWhatItChoseAndWhy) {
  const json mesh = run("solve gallery:diffusion3d:32 --device cpu --json").object();
  EXPECT_EQ(mesh.at("precond"), "amg");
  EXPECT_THAT(mesh.at("precond_detail").get<std::string>(), HasSubstr("levels of 32768, "));
  EXPECT_EQ(run("solve gallery:convection3d:6 --json").object().at("method"), "bicgstab");
  EXPECT_EQ(run("solve a.mtx --method GMRES --precond cholesky --json").object().at("precond"), "cholesky");

  write("indefinite.mtx", "%%MatrixMarket matrix coordinate real symmetric\n2 2 3\n1 1 1\n2 1 3\n2 2 2\n");
  const Ran moved = run("solve indefinite.mtx -b b.txt");
  EXPECT_EQ(moved.status, 0);
  EXPECT_THAT(moved.err, HasSubstr("note: cg with jacobi found the matrix indefinite"));
  EXPECT_EQ(run("solve indefinite.mtx -b b.txt --quiet").err, "");
}

TEST_F(Cli, TakesCoordinates) {
  std::string points = "x,y,z\n";
  for (int node = 0; node < 16 * 48; ++node)
    points += std::to_string(node % 4) + "," + std::to_string(node / 4 % 4) + "," +
              std::to_string(node / 16) + "\n";
  write("points.csv", points);
  const std::string beam = "solve gallery:beam3d:3 --precond amg --json";
  const json without = run(beam).object();
  EXPECT_THAT(without.at("precond_detail").dump(), HasSubstr("rotations from the matrix"));
  EXPECT_LT(run(beam + " --coords points.csv").object().at("iterations").get<int>(),
            without.at("iterations").get<int>());

  write("numbered.txt", "1 0 0 0\n2 1 0 0\n");
  expect_failure("solve a.mtx --coords numbered.txt", 2,
                 "numbered.txt: the coordinates have 2 rows and 4 columns");
  expect_failure("solve a.mtx --coords points.csv", 2, "768 points, but the matrix has 2 rows");
  expect_failure("solve a.mtx --block-size 3", 2, "does not divide");
  expect_failure("solve a.mtx --coords b.txt -o b.txt", 2, "would overwrite");
}

TEST_F(Cli, TakesFieldsAndSaysWhatItChose) {
  write("flow.mtx",
        "%%MatrixMarket matrix coordinate real symmetric\n3 3 5\n1 1 4\n2 2 5\n3 1 1\n3 2 1\n3 3 9\n");
  write("fields.csv", "field\n0\n0\n1\n");
  expect_failure("solve flow.mtx --precond block", 2, "block needs");
  const json split = run("solve flow.mtx --precond block --fields fields.csv --json").object();
  EXPECT_EQ(split.at("status"), "converged");
  EXPECT_THAT(split.at("reason").dump(), HasSubstr("chose gmres with block, since that was asked for"));
  EXPECT_THAT(run("solve flow.mtx --verbose").err, HasSubstr("the matrix is self-adjoint"));

  write("halves.txt", "0\n0.5\n1\n");
  expect_failure("solve flow.mtx --fields halves.txt", 2,
                 "halves.txt: the fields must be one column of whole numbers");
  expect_failure("solve a.mtx --fields fields.csv", 2, "wrong length");
  expect_failure("solve flow.mtx --fields fields.csv -o fields.csv", 2, "would overwrite");
}

TEST_F(Cli, LosesNoFile) {
  expect_failure("solve a.mtx -b b.txt -o ./b.txt", 2, "would overwrite");
  expect_failure("solve absent.mtx -o b.txt", 2, "absent.mtx");
  expect_failure("solve a.mtx -o nowhere/x.mtx", 2, "nowhere");
  EXPECT_EQ(text_of("b.txt"), "6\n7\n");
}

TEST_F(Cli, WaitingThreadsSpinBrieflyUnlessTheUserChooses) {
#ifdef __clang__
  GTEST_SKIP() << "the setting is of GCC's OpenMP";
#endif
  for (const auto& [chosen, spins] :
       {std::pair{"", "30000"}, {"OMP_WAIT_POLICY=passive", "0"}, {"GOMP_SPINCOUNT=7", "7"}}) {
    const std::string launcher = "env -u OMP_WAIT_POLICY -u GOMP_SPINCOUNT OMP_DISPLAY_ENV=verbose ";
    EXPECT_THAT(run("--version", launcher + chosen).err,
                HasSubstr(std::string("GOMP_SPINCOUNT = '") + spins + "'"));
  }
}

TEST_F(Cli, InfoMatchesThePublicManifest) {
  SKIP_WITHOUT_TEST_DATA();
  for (const ManifestRow& row : read_manifest(test_data() / "matrix-market")) {
    SCOPED_TRACE(row.at("file"));
    const Ran ran = run("info --json \"$DATA\"/matrix-market/" + row.at("file"));
    const bool breaks_symmetry = row.at("note").find("non-real diagonal") != std::string::npos;
    ASSERT_EQ(ran.status, row.at("verdict") == "invalid" || breaks_symmetry ? 2 : 0) << ran.err;
    if (ran.status != 0) continue;
    const json info = ran.object();
    EXPECT_EQ(info.at("rows"), std::stoi(row.at("rows")));
    EXPECT_EQ(info.at("columns"), std::stoi(row.at("cols")));
    EXPECT_EQ(info.at("nonzeros"), std::stoi(row.at("nonzeros_full")));
    const double norm = std::stod(row.at("frobenius"));
    ASSERT_EQ(info.at("finite"), std::isfinite(norm));
    if (!std::isfinite(norm)) continue;
    EXPECT_NEAR(info.at("frobenius_norm"), norm, 1e-13 * norm);
    EXPECT_NEAR(info.at("sum"), std::stod(row.at("sum")), 1e-13 * norm);
  }
}

}  // namespace
}  // namespace headrace::testing
