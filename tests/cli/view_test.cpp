#include <numbers>

#include <fmt/format.h>
#include <png.h>

#include "shell.hpp"
#include "support/devices.hpp"
#include "view/draw/colours.hpp"

namespace headrace::testing {
namespace {

class ViewCli : public Cli {
 protected:
  Ran view(const std::string& arguments) const {
    return run("view --width 320 --height 200 " + arguments, "env -u DISPLAY");
  }

  std::vector<view::Colour> pixels_of(const std::string& name) const {
    png_image image = {.version = PNG_IMAGE_VERSION};
    EXPECT_NE(png_image_begin_read_from_file(&image, path_of(name).c_str()), 0) << image.message;
    EXPECT_EQ(image.width, 320);
    std::vector<view::Colour> pixels(std::size_t{image.width} * image.height);
    image.format = PNG_FORMAT_RGB;
    png_image_finish_read(&image, nullptr, pixels.data(), 0, nullptr);
    return pixels;
  }
};

TEST_F(ViewCli, DrawsTheSolutionOfAUsersMatrixAtItsPoints) {
  write("points.csv", "x,y\n0,0\n1,1\n");
  const json object =
      view("a.mtx -b b.txt --coords points.csv --frames deep/pictures --device cpu --json").object();
  EXPECT_EQ(object.at("status"), "converged");
  EXPECT_THAT(object.at("range").get<std::vector<double>>(), Pointwise(DoubleNear(1e-7), {1.0, 2.0}));
  EXPECT_EQ(object.at("path"), "copy");
  EXPECT_EQ(object.at("host_bytes_per_frame"), 16);
  // The higher value is above the lower, left of the bar.
  const std::vector<view::Colour> pixels = pixels_of("deep/pictures/frame-0001.png");
  const auto row_of = [&](view::Colour colour) {
    for (std::size_t i = 0; i < pixels.size(); ++i) {
      if (i % 320 < 220 && pixels[i] == colour) return static_cast<int>(i / 320);
    }
    return -1;
  };
  EXPECT_GE(row_of(view::colour_map().back()), 0);
  EXPECT_GT(row_of(view::colour_map().front()), row_of(view::colour_map().back()) + 20);
}

// For an eigenvector b, step k of implicit Euler is (1 - (1 + dt λ)^-k) b / λ.
TEST_F(ViewCli, StepsAsImplicitEulerDoes) {
  constexpr int side = 9;
  const double angle = std::numbers::pi / (side + 1);
  std::string b;
  for (int y = 1; y <= side; ++y) {
    for (int x = 1; x <= side; ++x) b += fmt::format("{}\n", std::sin(angle * x) * std::sin(angle * y));
  }
  write("mode.txt", b);
  const double eigenvalue = 4 - 4 * std::cos(angle);
  const json object = view("gallery:poisson2d:9 -b mode.txt --steps 4 --dt 0.5 --frames . --json").object();
  EXPECT_EQ(object.at("frames"), 4);
  EXPECT_NEAR(object.at("range").at(1), (1 - std::pow(1 + 0.5 * eigenvalue, -4)) / eigenvalue, 1e-7);
  EXPECT_NE(pixels_of("frame-0003.png"), pixels_of("frame-0004.png"));
  EXPECT_FALSE(exists(path_of("frame-0005.png")));
  for (const std::string steps : {"1", "20"}) {
    const json settled = view("gallery:poisson2d:9 -b mode.txt --frames . --json --steps " + steps).object();
    EXPECT_NEAR(settled.at("range").at(1), 0.95 / eigenvalue, 0.01 / eigenvalue);
  }
}

TEST_F(ViewCli, AnimatesALaplacianOfEitherSignThatIsSingular) {
  write("x.txt", "0\n1\n2\n");
  write("heat.txt", "1\n0\n0\n");
  write("plus.mtx", "%%MatrixMarket matrix coordinate real symmetric\n3 3 3\n1 1 1\n2 1 -1\n2 2 1\n");
  write("minus.mtx", "%%MatrixMarket matrix coordinate real symmetric\n3 3 3\n1 1 -1\n2 1 1\n2 2 -1\n");
  const auto range_of = [&](const std::string& arguments) {
    return view(arguments + " -b heat.txt --coords x.txt --steps 1 --frames . --json")
        .object()
        .at("range")
        .get<std::vector<double>>();
  };
  EXPECT_THAT(range_of("plus.mtx --dt 1"), Pointwise(DoubleNear(1e-7), {0.0, 2.0 / 3}));
  EXPECT_THAT(range_of("minus.mtx --dt 1"), Pointwise(DoubleNear(1e-7), {-2.0 / 3, 0.0}));
  EXPECT_GT(range_of("plus.mtx")[1], 0);
  const Ran unsolvable = view("plus.mtx -b heat.txt --coords x.txt --frames .");
  EXPECT_EQ(unsolvable.status, 1);
  EXPECT_NE(unsolvable.err, "");
}

TEST_F(ViewCli, DrawsEveryProblemOfTheGallery) {
  for (const std::string problem :
       {"poisson2d:1", "poisson3d:1", "diffusion3d:6", "elasticity3d:1", "beam3d:2", "convection3d:5"}) {
    ASSERT_EQ(view("gallery:" + problem + " --frames .").status, 0) << problem;
    int coloured = 0;
    const std::vector<view::Colour> pixels = pixels_of("frame-0001.png");
    for (std::size_t i = 0; i < pixels.size(); ++i)
      coloured += i % 320 < 220 && pixels[i][0] != pixels[i][2] ? 1 : 0;
    EXPECT_GT(coloured, 500) << problem;
  }
}

TEST_F(ViewCli, GivesTheSamePixelsByEitherPathOnAGpu) {
  std::unique_ptr<Context> gpu;
  require_device("cuda", gpu);
  if (!gpu) return;
  for (const std::string problem : {"poisson2d:300", "elasticity3d:12"}) {
    const auto frames_by = [&](const std::string& path) {
      return view(fmt::format("gallery:{} --steps 3 --device cuda --json --path {} --frames {}", problem,
                              path, path))
          .object();
    };
    EXPECT_EQ(frames_by("shared").at("host_bytes_per_frame"), 0);
    EXPECT_GT(frames_by("copy").at("host_bytes_per_frame"), 0);
    for (const std::string frame : {"/frame-0001.png", "/frame-0003.png"})
      EXPECT_TRUE(pixels_of("shared" + frame) == pixels_of("copy" + frame));
  }
}

TEST_F(ViewCli, HasAWindowToOrbitZoomAndPauseIn) {
  const Ran ran = run("view gallery:poisson3d:12 --steps 100000 --width 320 --height 200 --device cpu --json",
                      "'" HEADRACE_SCRIPTS "/../tests/cli/drive_window'");
  EXPECT_EQ(ran.out, "animates\npauses and steps\norbits, zooms and slices\ngoes on\ncloses\n") << ran.err;
  EXPECT_GT(json::parse(text_of("summary")).at("frames"), 2);
}

TEST_F(ViewCli, SaysWhatItLacks) {
  const auto expect_refusal = [&](const std::string& arguments, int status, const std::string& cause) {
    const Ran ran = view(arguments);
    EXPECT_EQ(ran.status, status) << arguments;
    EXPECT_THAT(ran.err, HasSubstr(cause)) << arguments;
  };
  write("three.txt", "0 0\n1 1\n2 2\n");
  expect_refusal("a.mtx --frames f", 2, "Pass --mesh FILE, or --coords FILE");
  expect_refusal("a.mtx --coords three.txt --frames f", 2, "3 points, but the matrix has 2 rows");
  expect_refusal("gallery:poisson2d:4 --dt 1 --frames f", 2, "--dt goes with --steps");
  expect_refusal("gallery:poisson2d:4 --steps 2 --dt 0 --frames f", 2, "above 0");
  expect_refusal("gallery:poisson2d:4 --frames b.txt", 2, "b.txt");
  expect_refusal("gallery:poisson2d:4 --frames f --device cpu --path shared", 3,
                 "cannot be shared with OpenGL: the work is on the CPU");
  expect_refusal("gallery:poisson2d:4", 3, "--frames DIR");
  const Ran no_driver =
      run("view gallery:poisson2d:4 --frames f", "__EGL_VENDOR_LIBRARY_FILENAMES=none.json");
  EXPECT_EQ(no_driver.status, 3);
  EXPECT_THAT(no_driver.err, HasSubstr("libegl-mesa0"));
}

TEST_F(ViewCli, GivesTheProbeItsHandOver) {
  const json rows = run("probe --measure --device cpu --memory 4M --seconds 0.1 --json")
                        .object()
                        .at("devices")
                        .at(0)
                        .at("measurements")
                        .at("rows");
  std::vector<double> sizes;
  for (const json& row : rows) {
    if (row.at("topic") == "hand_over" && row.at("series") == "copied" && row.at("best") > 0)
      sizes.push_back(row.at("x"));
  }
  EXPECT_EQ(sizes, (std::vector<double>{1 << 16, 1 << 18, 1 << 20}));
}

TEST_F(ViewCli, AsksWhatOneTriangleMeans) {
  write("lower.txt", "4 0\n1 3\n");
  expect_failure("view lower.txt --coords b.txt --frames .", 2, "--triangle mirror");
  write("z.mtx", "%%MatrixMarket matrix array complex general\n2 2\n4 1\n1 0\n1 0\n3 0\n");
  expect_failure("view z.mtx --coords b.txt --frames .", 2, "z.mtx: the values are complex");
  expect_failure("view a.mtx -b z.mtx --coords b.txt --frames .", 2, "z.mtx: the values are complex");
  EXPECT_EQ(
      view("lower.txt --coords b.txt -b b.txt --frames . --triangle mirror --json").object().at("range"),
      view("a.mtx --coords b.txt -b b.txt --frames . --json").object().at("range"));
}

TEST_F(ViewCli, ReplacesOnlyPictures) {
  std::filesystem::create_symlink("b.txt", path_of("frame-0002.png"));
  expect_failure("view gallery:poisson2d:4 --steps 2 --frames .", 2, "not a picture");
  EXPECT_EQ(text_of("b.txt"), "6\n7\n");
}

}  // namespace
}  // namespace headrace::testing
