// `headrace view`: a frame for each solve, into files or a window.
#include <cmath>

#include <fmt/format.h>

#include "../console.hpp"
#include "../system_mesh.hpp"
#include "base/stopwatch.hpp"
#include "mesh/files.hpp"
#include "mesh_view.hpp"
#include "runtime/descriptions.hpp"
#include "runtime/device_names.hpp"
#include "summary.hpp"
#include "view/draw/grid_scene.hpp"
#include "view/mesh/mesh_scene.hpp"
#include "window.hpp"

namespace headrace::cli {
namespace {

// Over the matrix, in a solve.
constexpr double usual_passes = 200;

void require_sense(const ViewArguments& arguments, bool is_mesh) {
  const view::Look& look = arguments.look;
  if (is_mesh && (arguments.b || arguments.coordinates || arguments.dt || arguments.mesh.file))
    throw InputError("-b, --coords, --dt and --mesh go with a matrix: headrace view MATRIX --mesh MESH");
  if (is_mesh && arguments.steps && !arguments.frames)
    throw InputError("with a mesh, --steps goes with --frames");
  if (!is_mesh) check_mesh_arguments(arguments.mesh, arguments.coordinates);
  if (!is_mesh && (arguments.field || arguments.column))
    throw InputError("--field and --column go with a mesh, whose name ends in .msh, .vtu or .obj");
  if (!is_mesh && !arguments.mesh.file && (look.is_warped || look.clip_axis || look.has_edges))
    throw InputError("--warp, --clip and --edges need a mesh");
  if (arguments.dt && !arguments.steps) throw InputError("--dt goes with --steps");
  if (arguments.dt && !std::isnormal(*arguments.dt)) throw InputError("--dt must be above 0");
  if (look.elevation > 90) throw InputError("--elevation runs from -90 to 90");
}

view::Sight sight_for(const view::Look& look, const ViewInputs& inputs) {
  if (inputs.framing) return inputs.framing->first_sight;
  view::Sight sight = {look.width, look.height};
  sight.camera.azimuth = std::remainder(look.azimuth.value_or(sight.camera.azimuth), 360);
  sight.camera.elevation = look.elevation.value_or(sight.camera.elevation);
  return sight;
}

std::unique_ptr<view::Scene> scene_for(const Context& context, ViewInputs& inputs, SharingPath path) {
  if (!inputs.framing) return std::make_unique<view::GridScene>(std::move(inputs.geometry));
  return std::make_unique<view::MeshScene>(context, inputs.mesh, inputs.placement, *inputs.framing, path);
}

class ViewRun {
 public:
  // An OpenGL context must be current.
  ViewRun(const CommonArguments& common, const ViewArguments& arguments, const Context& context,
          ViewInputs& inputs)
      : common_(common),
        arguments_(arguments),
        context_(context),
        simulation_(context, inputs, arguments),
        renderer_(scene_for(context, inputs, arguments.path), simulation_.field().name()) {}

  ExitStatus write_to(const FrameFolder& folder, const view::Sight& sight) {
    // Drivers compile and allocate at the first use.
    renderer_.draw(sight, {}, "");
    glFinish();
    times_.setup = stopwatch_.lap();
    for (ProgressBar bar("drawing", common_.quiet); !simulation_.has_ended();) {
      advance_and_draw(sight);
      const int frame = simulation_.totals().frames;
      folder.write(frame, sight.width, sight.height, renderer_.pixels());
      times_.write += stopwatch_.lap();
      bar.update(static_cast<double>(frame) / simulation_.steps());
    }
    return finish();
  }

  ExitStatus show_in(Window& window) {
    times_.setup = stopwatch_.lap();
    Controls& controls = window.controls();
    const auto goes_on = [&] {
      return !simulation_.has_ended() &&
             (!controls.is_paused || controls.single_steps > 0 || simulation_.totals().frames == 0);
    };
    while (window.listen(!goes_on())) {
      if (goes_on()) {
        controls.single_steps = std::max(controls.single_steps - 1, 0);
        advance_and_draw(controls.sight);
      } else {
        renderer_.draw(controls.sight, simulation_.range(), simulation_.caption());
      }
      renderer_.show_in_window();
      window.present(title(controls.is_paused));
    }
    return finish();
  }

 private:
  void advance_and_draw(const view::Sight& sight) {
    blaming(arguments_.matrix, [&] { simulation_.advance(); });
    stopwatch_.lap();
    renderer_.draw(sight, simulation_.range(), simulation_.caption());
    glFinish();
    times_.draw += stopwatch_.lap();
  }

  std::string title(bool is_paused) const {
    std::string text = "headrace: " + printable(name_of(arguments_.matrix));
    if (simulation_.dt())
      text += fmt::format(", step {} of {}", simulation_.totals().frames, simulation_.steps());
    if (!simulation_.last_result().converged()) return text + ", not converged";
    return is_paused && !simulation_.has_ended() ? text + ", paused" : text;
  }

  ExitStatus finish() const {
    print_view_summary(common_, context_, simulation_, times_);
    return simulation_.last_result().converged() ? success : answer_is_no;
  }

  Stopwatch stopwatch_;
  const CommonArguments& common_;
  const ViewArguments& arguments_;
  const Context& context_;
  Simulation simulation_;
  view::Renderer renderer_;
  ViewTimes times_;
};

}  // namespace

ExitStatus run_view(const CommonArguments& common, const ViewArguments& arguments) {
  const bool is_mesh = mesh::is_named_as_mesh(arguments.matrix);
  require_sense(arguments, is_mesh);
  // --field may name an array.
  Job job(common,
          {arguments.matrix, arguments.b, arguments.coordinates, arguments.mesh.file, arguments.mesh.kept});
  if (parse_device_names({.device = common.device}).ordinals.size() > 1)
    throw InputError("view runs on one device");
  std::optional<FrameFolder> folder;
  if (arguments.frames) folder.emplace(*arguments.frames, arguments.steps.value_or(1));
  if (is_mesh) {
    view_mesh(job, common, arguments, folder ? &*folder : nullptr);
    return success;
  }
  ViewInputs inputs(job, arguments);
  const view::Sight sight = sight_for(arguments.look, inputs);
  const double traffic =
      (12.0 * inputs.a.nonzeros() + 88.0 * inputs.a.rows) * usual_passes * arguments.steps.value_or(1);
  const Context& context = job.context(arguments.path == SharingPath::shared ? INFINITY : traffic);
  if (!folder) {
    Window window(sight);
    return ViewRun(common, arguments, context, inputs).show_in(window);
  }
  const HeadlessGl gl(context);
  return ViewRun(common, arguments, context, inputs).write_to(*folder, sight);
}

}  // namespace headrace::cli
