#include "summary.hpp"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "../report/facts.hpp"
#include "../report/traffic.hpp"
#include "../start.hpp"
#include "base/format.hpp"
#include "view/gl.hpp"

namespace headrace::cli {

void print_view_summary(const CommonArguments& common, const Context& context, const Simulation& simulation,
                        const ViewTimes& times) {
  const FrameTotals& totals = simulation.totals();
  const Result& last = simulation.last_result();
  const Sharing& sharing = simulation.field().sharing();
  const int frames = std::max(totals.frames, 1);
  const double solve = totals.solve_seconds / frames;
  const double hand_over = totals.hand_over_seconds / frames;
  const double draw = times.draw / frames;
  Traffic traffic = {totals.traffic_bytes, totals.solve_seconds, ceilings_of(context).bandwidth};
  drop_exceeded_ceiling(traffic, static_cast<double>(last.bytes_per_iteration), context);
  const std::optional<double> dt = simulation.dt();

  if (common.json) {
    return print_json(with_start(
        {{"status", to_string(last.status)},
         {"message", last.message},
         {"warnings", last.warnings},
         {"notes", last.notes},
         {"frames", totals.frames},
         {"dt", dt ? Json(*dt) : Json()},
         {"iterations", totals.iterations},
         {"range", {simulation.range().low, simulation.range().high}},
         {"device", context.device_id()},
         {"renderer", view::renderer_name()},
         {"path", to_string(sharing.path)},
         {"path_reason", sharing.reason},
         {"host_bytes_per_frame", totals.host_bytes / frames},
         {"seconds", {{"setup", times.setup}}},
         {"seconds_per_frame",
          {{"solve", solve}, {"hand_over", hand_over}, {"draw", draw}, {"write", times.write / frames}}},
         {"traffic", traffic_json(traffic)}}));
  }
  print_result(to_text(
      {{"frames", fmt::format("{}{}, with {} iterations", format_count(totals.frames),
                              dt ? fmt::format(" steps of {:g}", *dt) : "", format_count(totals.iterations))},
       {"field", fmt::format("{:.6g} to {:.6g}", simulation.range().low, simulation.range().high)},
       {"device", describe_device(context)},
       {"renderer", view::renderer_name()},
       {"path", sharing.reason.empty() ? "shared" : "copy, since " + sharing.reason},
       {"host", format_bytes(static_cast<double>(totals.host_bytes) / frames) + " of the field a frame"},
       {"a frame", fmt::format("solve {}, hand-over {}, draw {}", format_seconds(solve),
                               format_seconds(hand_over), format_seconds(draw))},
       {"traffic", traffic_text(traffic)}}));
  if (!last.converged()) print_message(last.message);
  if (common.quiet) return;
  for (const std::string& note : last.notes) print_message("note: " + note);
  for (const std::string& warning : last.warnings) print_message("warning: " + warning);
}

}  // namespace headrace::cli
