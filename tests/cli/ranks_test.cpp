// The command under mpirun, on one host and on several.
#include <sstream>

#include "shell.hpp"

namespace headrace::testing {
namespace {

constexpr int cannot_make_hosts = 77;

int count_of(const std::string& word, const std::string& text) {
  int count = 0;
  for (auto place = text.find(word); place != std::string::npos; place = text.find(word, place + 1)) ++count;
  return count;
}

class CliRanks : public Cli {
 protected:
  void SetUp() override {
    if (!HEADRACE_WITH_MPI) GTEST_SKIP() << "this build has no MPI";
  }

  static std::string mpirun(int ranks) { return HEADRACE_MPIRUN " " + std::to_string(ranks); }

  json solved(const std::string& arguments, const std::string& launcher) const {
    const Ran ran = run("solve --json --device cpu " + arguments, launcher);
    EXPECT_EQ(ran.status, 0) << arguments << '\n' << ran.out << ran.err;
    return ran.object();
  }

  void expect_one_message(const std::string& arguments, int status, const std::string& cause) const {
    const Ran ran = run(arguments, mpirun(3));
    EXPECT_EQ(ran.status, status) << arguments;
    EXPECT_EQ(count_of(cause, ran.err), 1) << arguments << '\n' << ran.err;
    EXPECT_EQ(ran.out, "") << arguments;
  }

  // A path's Laplacian with its nodes far apart, and this much more on the diagonal.
  void write_path(int nodes, int shift) const {
    std::ostringstream text;
    text << "%%MatrixMarket matrix coordinate real symmetric\n"
         << nodes << ' ' << nodes << ' ' << 2 * nodes - 1 << '\n';
    const auto name = [&](int node) { return node * 37 % nodes + 1; };
    for (int node = 0; node < nodes; ++node) {
      text << name(node) << ' ' << name(node) << ' ' << shift + (node == 0 || node == nodes - 1 ? 1 : 2)
           << '\n';
      if (node > 0)
        text << std::max(name(node), name(node - 1)) << ' ' << std::min(name(node), name(node - 1))
             << " -1\n";
    }
    write("path.mtx", text.str());
  }
};

TEST_F(CliRanks, TakeTheIterationsOfOne) {
  for (const auto& [precond, share] : {std::pair{"jacobi", 0.03}, {"amg", 0.25}}) {
    const std::string arguments = std::string("gallery:diffusion3d:32 --precond ") + precond;
    const double alone = solved(arguments, "").at("iterations");
    for (const int ranks : {1, 2, 3, 4, 8}) {
      const json report = solved(arguments, mpirun(ranks));
      EXPECT_EQ(report.at("ranks"), ranks);
      EXPECT_EQ(report.at("rows"), 32768);
      EXPECT_NEAR(report.at("iterations"), alone, share * alone) << precond << " on " << ranks;
      EXPECT_LE(report.at("solution_error"), 1e-4);
    }
  }
}

TEST_F(CliRanks, ReportWhatTheySend) {
  const std::string arguments = "gallery:poisson3d:24 --precond jacobi --layout ellr-t";
  const json report = solved(arguments, mpirun(2));
  EXPECT_EQ(report.at("transport"), "mpi");
  EXPECT_EQ(report.at("method"), "cg");
  const json& sent = report.at("communication");
  EXPECT_EQ(sent.at("halo_bytes_per_product"), 2 * 24 * 24 * 8);
  EXPECT_EQ(sent.at("messages_per_iteration"), 6);
  EXPECT_LT(sent.at("imbalance"), 1.02);
  EXPECT_EQ(count_of("transport mpi", run("solve --device cpu " + arguments, mpirun(2)).out), 1);
}

TEST_F(CliRanks, WriteXInTheUsersOrder) {
  write_path(500, 1);
  std::string b;
  for (int row = 0; row < 500; ++row) b += std::to_string(row) + ", 1\n";
  write("b.csv", b);
  const std::string arguments = "path.mtx -b b.csv --rtol 1e-15 --atol 1e-11 ";
  solved(arguments + "-o one.npy", "");
  const HostArray<double> alone = read_vectors(path_of("one.npy")).values;
  for (const char* partition : {"rows", HEADRACE_WITH_METIS ? "metis" : "rows"}) {
    solved(arguments + "-o x.npy --partition " + partition, mpirun(3));
    EXPECT_THAT(read_vectors(path_of("x.npy")).values, Pointwise(DoubleNear(1e-9), alone));
  }
  EXPECT_EQ(solved("path.mtx -b b.csv --x0 x.npy", mpirun(4)).at("iterations"), 0);
}

TEST_F(CliRanks, MayOutnumberTheRows) {
  write("three.mtx",
        "%%MatrixMarket matrix coordinate real symmetric\n3 3 5\n1 1 4\n2 1 1\n2 2 3\n3 2 1\n3 3 5\n");
  write("b.txt", "6\n10\n17\n");
  for (const std::string precond : {"auto", "amg"}) {
    solved("three.mtx -b b.txt --rtol 1e-14 -o x.txt --precond " + precond, mpirun(4));
    expect_vectors("x.txt", {1, 2, 3});
  }
}

TEST_F(CliRanks, AskOnceWhatOneTriangleMeans) {
  write("lower.csv", "0,0,2\n1,0,-1\n1,1,2\n2,1,-1\n2,2,2\n");
  write("b.txt", "1\n0\n1\n");
  expect_one_message("solve lower.csv -b b.txt", 2, "--triangle mirror");
  const json report = solved("lower.csv -b b.txt --triangle mirror --rtol 1e-14 -o x.txt", mpirun(2));
  expect_vectors("x.txt", {1, 1, 1});
  EXPECT_GT(report.at("seconds").at("start"), 0);
}

TEST_F(CliRanks, KeepTheNodesOfTheCoordinatesWhole) {
  // Two nodes of seven unknowns, which no rank could have guessed.
  std::string matrix = "%%MatrixMarket matrix coordinate real general\n14 14 14\n";
  for (int row = 1; row <= 14; ++row) matrix += std::to_string(row) + " " + std::to_string(row) + " 2\n";
  write("nodes.mtx", matrix);
  write("points.txt", "0 0 0\n1 0 0\n");
  const std::string arguments = "nodes.mtx --coords points.txt --precond amg";
  EXPECT_THAT(solved(arguments, mpirun(3)).at("precond_detail"), HasSubstr("7 unknowns a node"));
  EXPECT_THAT(run("solve --device cpu:0,0,0 " + arguments).out, HasSubstr("7 unknowns a node"));
  expect_one_message("solve nodes.mtx --block-size 3", 2, "the matrix's 14 rows");
}

TEST_F(CliRanks, SolveASingularSystemOrSayWhyNot) {
  write_path(200, 0);
  solved("path.mtx", mpirun(3));
  std::string ones;
  for (int row = 0; row < 200; ++row) ones += row == 0 ? "2\n" : "1\n";
  write("ones.txt", ones);
  const Ran ran = run("solve path.mtx -b ones.txt --device cpu --json", mpirun(3));
  EXPECT_EQ(ran.status, 1);
  EXPECT_EQ(ran.object().at("message"), run("solve path.mtx -b ones.txt --json").object().at("message"));
}

TEST_F(CliRanks, EndWithOneMessageAndItsStatus) {
  const std::string header = "%%MatrixMarket matrix coordinate real general\n3 3 3\n1 1 1\n2 2 1\n";
  write("nan.mtx", header + "3 3 nan\n");
  write("word.mtx", header + "3 3 one\n");
  write("long.txt", "1\n2\n3\n");
  expect_one_message("solve nan.mtx", 2, "row 3");
  expect_one_message("solve word.mtx", 2, "line 5");
  expect_one_message("solve missing.mtx", 2, "missing.mtx");
  expect_one_message("solve a.mtx -b long.txt", 2, "long.txt");
  expect_one_message("solve a.mtx --rtol x", 2, "--rtol");
  expect_one_message("solve a.mtx --device cpu --transport nccl", 2, "is for GPUs");
  expect_one_message("solve a.mtx --device cuda:63", 3, "headrace: ");
  expect_one_message("solve a.mtx -o /dev/full", 3, "/dev/full");
}

TEST_F(CliRanks, EndWhenOneIsKilled) {
  // Rank 1 is killed in a solve that would otherwise outlast the test's limit.
  write("doomed", "if [ $OMPI_COMM_WORLD_RANK = 1 ]; then (sleep 2; kill -KILL $$) & fi\nexec \"$@\"\n");
  const Ran ran = run("solve gallery:poisson3d:40 --device cpu --repeat 100000", mpirun(3) + " sh doomed");
  EXPECT_EQ(ran.status, 128 + 9);
  EXPECT_EQ(ran.out, "");
}

TEST_F(CliRanks, SpanHostsOverTcp) {
  const std::string hosts = "'" HEADRACE_SCRIPTS "/hosts' 2 --ranks-per-host 2 --";
  if (const Ran ran = run("--version", hosts); ran.status == cannot_make_hosts) GTEST_SKIP() << ran.err;
  for (const auto& [precond, share] : {std::pair{"jacobi", 0.03}, {"amg", 0.25}}) {
    const std::string arguments = std::string("gallery:poisson3d:32 --precond ") + precond;
    const double alone = solved(arguments, "").at("iterations");
    const json report = solved(arguments, hosts);
    EXPECT_EQ(report.at("ranks"), 4);
    EXPECT_EQ(report.at("hosts"), 2);
    EXPECT_EQ(report.at("method"), "pipelined-cg");
    EXPECT_NEAR(report.at("iterations"), alone, share * alone);
    EXPECT_LE(report.at("solution_error"), 1e-6);
  }
}

}  // namespace
}  // namespace headrace::testing
