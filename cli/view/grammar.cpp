// The arguments and help of `headrace view`.
#include "../grammar.hpp"

#include <memory>

#include "arguments.hpp"
#include "headrace/error.hpp"

namespace headrace::cli {

void declare_view_command(const Grammar& program) {
  const auto arguments = std::make_shared<ViewArguments>();
  const Grammar command = program.command(
      "view", "Draw the solution of A x = b, or animate diffusion",
      "In the window, drag or press the arrows to orbit, and scroll or press + and - to zoom. Space pauses, "
      "N takes\n"
      "one step, X, Y and Z move the slices (back with Shift), R resets the view, and Q closes.\n\n"
      "Examples:\n"
      "  headrace view gallery:poisson2d:500\n"
      "  headrace view gallery:diffusion3d:128 --steps 200\n"
      "  headrace view mesh.mtx --coords nodes.csv -b heat.txt --frames pictures");
  command.text("MATRIX", "", arguments->matrix, "A matrix file, with --coords; or gallery:NAME:SIDE",
               Grammar::Use::required);
  command.file("--coords", arguments->coordinates, "A point for each node, one a row");
  command.file("-b", arguments->b, "The right-hand side (default: all ones)");
  add_reading_options(command, "stop and ask");
  command.number<int>("--steps", arguments->steps, 1,
                      "Animate du/dt = b - A u from zero, one implicit step a frame");
  command.number<double>("--dt", arguments->dt, 0,
                         "The time of a step (default: so that the last nears the solution)");
  command.number("--rtol", arguments->rtol, 0.0, "Tolerance of each solve (default: 1e-8)");
  command.option("--frames", "DIR", "Write PNG files here, and open no window",
                 [&frames = arguments->frames](const std::string& path) { frames = path; });
  command.choice("--path", arguments->path, {SharingPath::automatic, SharingPath::shared, SharingPath::copy},
                 "How the field gets to OpenGL");
  command.number("--width", arguments->width, 16, "Of the picture, in pixels (default: 1280)");
  command.number("--height", arguments->height, 16, "Likewise (default: 720)");
  command.number<double>("--azimuth", arguments->azimuth, -360,
                         "Where the eye is around z, in degrees (default: 35)");
  command.number<double>("--elevation", arguments->elevation, -90, "And above the horizon (default: 28)");
  command.runs([&common = program.common(), arguments]() -> ExitStatus {
    if constexpr (with_opengl) return run_view(common, *arguments);
    throw DeviceError(
        "this build of Headrace cannot draw: install libepoxy-dev, libglfw3-dev and libpng-dev, and build "
        "again");
  });
}

}  // namespace headrace::cli
