// `headrace view MESH`: a field that is already there, into files or a window.
#include "mesh_view.hpp"

#include <cmath>
#include <numbers>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "../report/facts.hpp"
#include "../start.hpp"
#include "base/format.hpp"
#include "base/stopwatch.hpp"
#include "mesh_inputs.hpp"
#include "runtime/descriptions.hpp"
#include "view/mesh/snapshot.hpp"
#include "window.hpp"

namespace headrace::cli {
namespace {

constexpr double seconds_of_a_swing = 2.5;

double swing_after(double periods) { return std::cos(2 * std::numbers::pi * periods); }

class MeshRun {
 public:
  // An OpenGL context must be current.
  MeshRun(const CommonArguments& common, const ViewArguments& arguments, const Context& context,
          const MeshInputs& inputs, const view::Framing& framing)
      : common_(common),
        arguments_(arguments),
        context_(context),
        inputs_(inputs),
        framing_(framing),
        picture_(context, inputs.mesh, mesh::Placement::of_array(inputs.field), inputs.field.values, framing,
                 arguments.path) {}

  void write_to(const FrameFolder& folder) {
    const int steps = arguments_.steps.value_or(1);
    // Drivers compile and allocate at the first use.
    picture_.draw(framing_.first_sight, inputs_.field.name);
    glFinish();
    setup_seconds_ = stopwatch_.lap();
    for (ProgressBar bar("drawing", common_.quiet); frames_ < steps;) {
      const view::Sight sight = sight_after(static_cast<double>(frames_) / steps, steps);
      draw(sight);
      folder.write(frames_, sight.width, sight.height, picture_.renderer().pixels());
      write_seconds_ += stopwatch_.lap();
      bar.update(static_cast<double>(frames_) / steps);
    }
    print();
  }

  void show_in(Window& window) {
    setup_seconds_ = stopwatch_.lap();
    Controls& controls = window.controls();
    const auto swings = [&] { return framing_.look.is_warped && !controls.is_paused; };
    Stopwatch clock;
    for (double periods = 0; window.listen(!swings() && frames_ > 0);) {
      // The time of a pause does not count.
      const double seconds = std::min(clock.lap(), 0.2);
      periods +=
          (swings() ? seconds / seconds_of_a_swing : 0) + std::exchange(controls.single_steps, 0) / 24.0;
      controls.sight.swing = swing_after(periods);
      draw(controls.sight);
      picture_.renderer().show_in_window();
      window.present("headrace: " + printable(name_of(arguments_.matrix)));
    }
    print();
  }

 private:
  // The warp swings; or else the plane crosses the mesh; or else the eye goes round it.
  view::Sight sight_after(double share, int steps) const {
    view::Sight sight = framing_.first_sight;
    if (framing_.look.is_warped) {
      sight.swing = swing_after(share);
    } else if (sight.clip_axis && !framing_.look.clip_at) {
      sight.cut.at(*sight.clip_axis) = static_cast<float>(share + 0.5 / steps);
    } else {
      sight.camera.turn(360 * share, 0);
    }
    return sight;
  }

  void draw(const view::Sight& sight) {
    stopwatch_.lap();
    picture_.draw(sight, inputs_.field.name);
    glFinish();
    draw_seconds_ += stopwatch_.lap();
    ++frames_;
  }

  void print() const {
    const mesh::Mesh& mesh = inputs_.mesh;
    const view::Range range = picture_.range();
    const Sharing& sharing = picture_.sharing();
    const bool has_field = inputs_.field.components > 0;
    const double frames = std::max(frames_, 1);
    if (common_.json) {
      std::vector<std::string> names(mesh.arrays.size());
      std::ranges::transform(mesh.arrays, names.begin(), &mesh::Array::name);
      return print_json(with_start(
          {{"notes", inputs_.notes},
           {"nodes", mesh.node_count()},
           {"cells", mesh.cell_count()},
           {"arrays", names},
           {"field", has_field ? Json(inputs_.field.name) : Json()},
           {"range", has_field ? Json({range.low, range.high}) : Json()},
           {"warp", picture_.warp_scale()},
           {"frames", frames_},
           {"device", context_.device_id()},
           {"renderer", view::renderer_name()},
           {"path", to_string(sharing.path)},
           {"path_reason", sharing.reason},
           {"seconds", {{"setup", setup_seconds_}}},
           {"seconds_per_frame", {{"draw", draw_seconds_ / frames}, {"write", write_seconds_ / frames}}}}));
    }
    print_result(
        to_text({{"mesh", fmt::format("{} nodes, {} cells", format_count(mesh.node_count()),
                                      format_count(mesh.cell_count()))},
                 {"arrays", mesh.array_names()},
                 {"field", has_field ? fmt::format("{}, from {:.6g} to {:.6g}", printable(inputs_.field.name),
                                                   range.low, range.high)
                                     : "none; give --field"},
                 {"device", describe_device(context_)},
                 {"renderer", view::renderer_name()},
                 {"path", sharing.reason.empty() ? "shared" : "copy, since " + sharing.reason},
                 {"frames", fmt::format("{}, drawn in {} each", format_count(frames_),
                                        format_seconds(draw_seconds_ / frames))}}));
    for (const std::string& note : inputs_.notes) {
      if (!common_.quiet) print_message("note: " + note);
    }
  }

  Stopwatch stopwatch_;
  const CommonArguments& common_;
  const ViewArguments& arguments_;
  const Context& context_;
  const MeshInputs& inputs_;
  const view::Framing& framing_;
  view::MeshPicture picture_;
  int frames_ = 0;
  double setup_seconds_ = 0;
  double draw_seconds_ = 0;
  double write_seconds_ = 0;
};

}  // namespace

void view_mesh(Job& job, const CommonArguments& common, const ViewArguments& arguments,
               const FrameFolder* folder) {
  const MeshInputs inputs(job, arguments);
  const view::Framing framing = blaming(arguments.matrix, [&] {
    return view::Framing(inputs.mesh, mesh::Placement::of_array(inputs.field), arguments.look);
  });
  // The bytes that a CPU streams in the time of a cell's faces, which lie in no order, and of its cut. A
  // window draws many frames.
  const double frames = folder == nullptr ? 1000 : arguments.steps.value_or(1);
  const double traffic = (15'000 + 400 * frames) * static_cast<double>(inputs.mesh.cell_count());
  const Context& context = job.context(arguments.path == SharingPath::shared ? INFINITY : traffic);
  if (folder == nullptr) {
    Window window(framing.first_sight);
    return MeshRun(common, arguments, context, inputs, framing).show_in(window);
  }
  const HeadlessGl gl(context);
  MeshRun(common, arguments, context, inputs, framing).write_to(*folder);
}

}  // namespace headrace::cli
