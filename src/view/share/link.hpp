// The two ways between a device and one of OpenGL's objects, and the choice between them.
#pragma once

#include <functional>
#include <memory>
#include <optional>

#include "headrace/opengl.hpp"
#include "runtime/device.hpp"
#include "view/gl.hpp"

namespace headrace::view {

using Access = SharedBuffer::Access;

struct TextureShape {
  int width = 0;
  int height = 0;
  // As glGetTextureImage takes them.
  GLenum format = 0;
  GLenum type = 0;
  int texel_bytes = 0;

  std::size_t row_bytes() const { return static_cast<std::size_t>(width) * texel_bytes; }
  std::size_t bytes() const { return row_bytes() * height; }
};

// Its device must be current for each call, and for its end.
class Link {
 public:
  Link() = default;
  Link(const Link&) = delete;
  Link& operator=(const Link&) = delete;
  virtual ~Link() = default;

  // Of a buffer.
  virtual void* map(Access access) = 0;
  virtual void unmap(Access access) = 0;
  // Of a texture.
  virtual void read(const TextureShape& shape, void* texels) = 0;
};

// A buffer or a texture.
struct GlResource {
  GLuint name;
  std::size_t bytes;
  bool is_texture = false;
};

std::unique_ptr<Link> copying_link(Device& device, const GlResource& resource);

// Only in a build with CUDA.
namespace cuda {
std::unique_ptr<Link> sharing_link(Device& device, const GlResource& resource);
bool drives_the_current_gl(Device& device);
// Lets DMA reach the memory while the result lives. Null where CUDA refuses.
std::shared_ptr<void> pin_in_place(void* memory, std::size_t bytes);
}  // namespace cuda

// Empty where nothing is known to prevent it.
std::string why_sharing_is_impossible(Device& device);

// Returns the seconds of one hand-over by a path.
using TimePath = std::function<double(SharingPath path)>;

// Fills in `sharing`. Throws DeviceError where `wanted` is `shared` and that is impossible.
std::unique_ptr<Link> choose_link(Device& device, const GlResource& resource, SharingPath wanted,
                                  const TimePath& time, Sharing& sharing);

// Of a few runs after a first, from when both sides are idle until they are again. The fastest comes first.
std::vector<double> time_hand_over(Device& device, const std::function<void()>& hand_over);

}  // namespace headrace::view
