#include "figures.hpp"

#include <fmt/format.h>

#include "frames.hpp"
#include "mesh/base64.hpp"
#include "view/mesh/snapshot.hpp"

namespace headrace::cli {

std::vector<Figure> mesh_figures(const Context& context, const mesh::Mesh& mesh,
                                 std::span<const mesh::Array> arrays) try {
  // The solve's may be the joint one of several devices or ranks.
  const Context own = context.parts() == 1 ? context : Context({.device = "cpu"});
  std::vector<Figure> figures;
  for (const mesh::Array& array : arrays) {
    if (array.name.ends_with(" rotation")) continue;
    const view::Look look = {
        .width = 1080, .height = 720, .is_warped = array.components == 2 || array.components == 3};
    const view::Snapshot snapshot =
        view::take_snapshot(own, mesh, mesh::Placement::of_array(array), array.values, look, "");
    figures.push_back(
        {array.name,
         array.components == 1 ? "On the mesh."
         : look.is_warped      ? "Its length, on the warped mesh."
                               : "Its length.",
         Picture{fmt::format(R"(<img alt="{}" src="data:image/png;base64,{}">)",
                             escaped(array.name + " on the mesh"),
                             mesh::to_base64(png_of(look.width, look.height, snapshot.pixels)))}});
  }
  return figures;
} catch (const Error& error) {
  return {{"The mesh", fmt::format("It was not drawn: {}.", error.what()), {}}};
}

}  // namespace headrace::cli
