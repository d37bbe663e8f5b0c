#include "mesh/files.hpp"
#include "shell.hpp"

namespace headrace::testing {
namespace {

class MeshCli : public Cli {
 protected:
  MeshCli() {
    write("m.obj", "v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n");
    write("kept.txt", "2\n0\n");
  }

  HostArray<double> array_in(const std::string& file, const std::string& name) const {
    const mesh::Mesh mesh = mesh::read_mesh(path_of(file));
    return mesh.find(name) == nullptr ? HostArray<double>() : mesh.find(name)->values;
  }

  void expect_refused(const std::string& arguments, const std::string& message) const {
    const Ran ran = run(arguments);
    EXPECT_EQ(ran.status, 2) << arguments;
    EXPECT_THAT(ran.err, HasSubstr(message));
  }
};

TEST_F(MeshCli, TheAnswerGoesOntoTheMeshWithZerosAtItsSupports) {
  EXPECT_EQ(run("solve a.mtx -b b.txt --mesh m.obj --kept kept.txt -o x.vtu --report page.html").status, 0);
  EXPECT_THAT(array_in("x.vtu", "x"), Pointwise(DoubleNear(1e-9), {2.0, 0.0, 1.0}));
  EXPECT_EQ(text_of("page.html").find("data:image/png;base64,iVBOR") != std::string::npos,
            HEADRACE_WITH_OPENGL);

  // One node of two unknowns, which ParaView wants as three.
  write("node.txt", "4 5");
  EXPECT_EQ(run("solve a.mtx -b b.txt --mesh x.vtu --kept node.txt -o y.vtu").status, 0);
  EXPECT_THAT(array_in("y.vtu", "x"),
              Pointwise(DoubleNear(1e-9), std::vector<double>{0, 0, 0, 0, 0, 0, 1, 2, 0}));

  EXPECT_EQ(run("eigs a.mtx -k 2 --mesh m.obj --kept kept.txt -o modes.vtu").status, 0);
  const HostArray<double> mode = array_in("modes.vtu", "mode 2");
  ASSERT_EQ(mode.size(), 3);
  EXPECT_NEAR(mode[2] / mode[0], (1 + std::sqrt(5)) / 2, 1e-7);
}

TEST_F(MeshCli, WhatDoesNotFitIsNamed) {
  write("three.txt", "0\n1\n2\n");
  expect_refused("solve a.mtx --mesh m.obj", "a.mtx: its 2 rows do not fit the mesh's 3 nodes");
  expect_refused("eigs a.mtx --mesh m.obj --kept three.txt", "a.mtx: it has 2 rows, and 3 unknowns are kept");
  expect_refused("solve a.mtx -o x.vtu", "give --mesh");
  expect_refused("solve a.mtx --kept kept.txt", "--kept goes with --mesh");
  expect_refused("solve a.mtx --mesh m.obj --kept kept.txt -o kept.txt", "kept.txt");
  EXPECT_EQ(text_of("kept.txt"), "2\n0\n");
}

#if HEADRACE_WITH_OPENGL
TEST_F(MeshCli, ViewDrawsAFileAnArrayOrASolve) {
  const auto view = [&](const std::string& arguments) {
    return run("view --width 200 --height 120 --frames . --json " + arguments).object();
  };
  const auto range = [&](const std::string& arguments) {
    return view(arguments).at("range").get<std::vector<double>>();
  };
  const auto is_near = [](double low, double high) { return Pointwise(DoubleNear(1e-7), {low, high}); };
  write("table.csv", "ux,uy\n3,4\n0,1\n6,8\n");
  EXPECT_TRUE(view("m.obj").at("field").is_null());
  EXPECT_THAT(range("m.obj --field table.csv"), is_near(1, 10));
  EXPECT_THAT(range("m.obj --field table.csv --column 2"), is_near(1, 8));
  EXPECT_THAT(range("m.obj --field b.txt --kept kept.txt"), is_near(0, 7));
  EXPECT_THAT(range("a.mtx -b b.txt --mesh m.obj --kept kept.txt --edges"), is_near(0, 2));
  run("solve a.mtx -b b.txt --mesh m.obj --kept kept.txt -o x.vtu");
  EXPECT_THAT(range("x.vtu"), is_near(0, 2));

  EXPECT_EQ(view("x.vtu --field X --warp auto --steps 4").at("warp"), 0.04);
  EXPECT_NE(text_of("frame-0001.png"), text_of("frame-0003.png"));
  expect_refused("view x.vtu --frames . --field y", "no array of x.vtu, which has 'x'");
  expect_refused("view x.vtu --frames . --clip x=2", "whose x runs from 0 to 1");
  expect_refused("view m.obj --frames . --warp 2", "a warp needs a field");
  expect_refused("view gallery:poisson2d:9 --frames . --clip x", "need a mesh");
}
#endif

}  // namespace
}  // namespace headrace::testing
