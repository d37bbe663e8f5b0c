#include "view/mesh/snapshot.hpp"

#include <fmt/format.h>

namespace headrace::view {
namespace {

Range hand_over(const Context& context, const mesh::Placement& placement, std::span<const double> values,
                SharedBuffer& buffer) {
  if (values.empty()) return {};
  SharedBuffer::Mapping mapping = buffer.map();
  spread(context, values, placement.kept, placement.filler(), mapping.as<double>());
  const Range range = range_of(context, mapping.as<double>(), placement.components);
  mapping.release();
  return range;
}

}  // namespace

MeshPicture::MeshPicture(const Context& context, const mesh::Mesh& mesh, const mesh::Placement& placement,
                         std::span<const double> values, const Framing& framing, SharingPath path)
    : field_(mesh_buffer(context, sizeof(double) * std::max<std::int64_t>(placement.size, 1), path)),
      range_(hand_over(context, placement, values, field_)),
      warp_scale_(framing.warp_scale(range_)),
      renderer_(std::make_unique<MeshScene>(context, mesh, placement, framing, path), field_.name()) {}

void MeshPicture::draw(const Sight& sight, const std::string& caption) {
  renderer_.draw(sight, range_,
                 warp_scale_ == 0
                     ? caption
                     : fmt::format("{}{}warp {:g}", caption, caption.empty() ? "" : ", ", warp_scale_));
}

Snapshot take_snapshot(const Context& context, const mesh::Mesh& mesh, const mesh::Placement& placement,
                       std::span<const double> values, const Look& look, const std::string& caption) {
  const Framing framing(mesh, placement, look);
  const HeadlessGl gl(context);
  MeshPicture picture(context, mesh, placement, values, framing);
  picture.draw(framing.first_sight, caption);
  return {picture.renderer().pixels(), picture.range()};
}

}  // namespace headrace::view
