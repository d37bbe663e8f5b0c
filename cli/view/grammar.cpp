// The arguments and help of `headrace view`.
#include "../grammar.hpp"

#include <memory>

#include "arguments.hpp"
#include "headrace/error.hpp"

namespace headrace::cli {

void declare_view_command(const Grammar& program) {
  const auto arguments = std::make_shared<ViewArguments>();
  const Grammar command = program.command(
      "view", "Draw a field on a mesh, or the solution of A x = b",
      "In the window, drag or press the arrows to orbit, and scroll or press + and - to zoom. Space pauses,\n"
      "and N takes one step. X, Y and Z move the cut (back with Shift), C ends it, and E shows the edges.\n"
      "R resets the view, and Q closes.\n\n"
      "Examples:\n"
      "  headrace view part.msh --field x.npy --warp auto --edges\n"
      "  headrace view result.vtu --field temperature --clip y --frames pictures\n"
      "  headrace view stiffness.mtx -b loads.txt --mesh part.msh --kept free.txt\n"
      "  headrace view gallery:diffusion3d:128 --steps 200");
  view::Look& look = arguments->look;
  command.text("INPUT", "", arguments->matrix,
               "A .msh, .vtu or .obj; a matrix file, with --mesh or --coords; or gallery:NAME:SIDE",
               Grammar::Use::required);
  command.option("--field", "FILE|NAME", "A vector file, or an array of the mesh (default: its first)",
                 [&field = arguments->field](const std::string& text) { field = text; });
  command.number<int>("--column", arguments->column, 1,
                      "Draw this column of the file, or component of the array");
  command.option("--warp", "SCALE|auto", "Displace the mesh by the field times this",
                 [&look](const std::string& text) {
                   if constexpr (with_opengl) look.set_warp(text);
                 });
  command.option("--clip", "AXIS[=AT]", "Cut the mesh open across x, y or z (default: in the middle)",
                 [&look](const std::string& text) {
                   if constexpr (with_opengl) look.set_clip(text);
                 });
  command.flag("--edges", look.has_edges, "Show the edges of the mesh's cells");
  command.file("--mesh", arguments->mesh.file, "The mesh of a matrix");
  command.file("--kept", arguments->mesh.kept, "The mesh's unknowns that were not eliminated, from 0");
  command.number("--block-size", arguments->block_size, 1,
                 "Unknowns of a node (default: the fewest that fit)");
  command.file("--coords", arguments->coordinates, "A point for each node, one a row");
  command.file("-b", arguments->b, "The right-hand side (default: all ones)");
  add_reading_options(command, "stop and ask");
  command.number<int>("--steps", arguments->steps, 1,
                      "Frames of du/dt = b - A u from zero; or of a mesh's swing, moving cut or turn");
  command.number<double>("--dt", arguments->dt, 0,
                         "The time of a step (default: so that the last nears the solution)");
  command.number("--rtol", arguments->rtol, 0.0, "Tolerance of each solve (default: 1e-8)");
  command.option("--frames", "DIR", "Write PNG files here, and open no window",
                 [&frames = arguments->frames](const std::string& path) { frames = path; });
  command.choice("--path", arguments->path, {SharingPath::automatic, SharingPath::shared, SharingPath::copy},
                 "How the field gets to OpenGL");
  command.number("--width", look.width, 16, "Of the picture, in pixels (default: 1280)");
  command.number("--height", look.height, 16, "Likewise (default: 720)");
  command.number<double>("--azimuth", look.azimuth, -360, "Where the eye is around z, in degrees");
  command.number<double>("--elevation", look.elevation, -90,
                         "And above the horizon (default: both suit the shape)");
  command.runs([&common = program.common(), arguments]() -> ExitStatus {
    if constexpr (with_opengl) return run_view(common, *arguments);
    throw DeviceError(
        "this build of Headrace cannot draw: install libepoxy-dev, libglfw3-dev and libpng-dev, and build "
        "again");
  });
}

}  // namespace headrace::cli
