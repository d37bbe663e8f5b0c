#include <algorithm>
#include <array>

#include <fmt/format.h>

#include "runtime/buffer.hpp"
#include "runtime/host_memory.hpp"
#include "view/share/linked.hpp"

namespace headrace {
namespace {

struct TexelFormats {
  // With 1, 2 and 4 channels.
  std::array<GLint, 3> names;
  GLenum type;
  bool is_integer;
};

constexpr std::array texel_formats = {
    TexelFormats{{GL_R8, GL_RG8, GL_RGBA8}, GL_UNSIGNED_BYTE, false},
    TexelFormats{{GL_RED, GL_RG, GL_RGBA}, GL_UNSIGNED_BYTE, false},
    TexelFormats{{GL_R32F, GL_RG32F, GL_RGBA32F}, GL_FLOAT, false},
    TexelFormats{{GL_R32I, GL_RG32I, GL_RGBA32I}, GL_INT, true},
    TexelFormats{{GL_R32UI, GL_RG32UI, GL_RGBA32UI}, GL_UNSIGNED_INT, true}};

view::TextureShape shape_of(GLuint texture) {
  const auto property = [&](GLenum name) {
    GLint value = 0;
    glGetTextureLevelParameteriv(texture, 0, name, &value);
    return value;
  };
  GLint target = 0;
  if (glIsTexture(texture) == GL_TRUE) glGetTextureParameteriv(texture, GL_TEXTURE_TARGET, &target);
  if (target != GL_TEXTURE_2D || property(GL_TEXTURE_WIDTH) == 0)
    throw InputError(fmt::format("{} is not a GL_TEXTURE_2D that has storage", texture));
  const GLint stored = property(GL_TEXTURE_INTERNAL_FORMAT);
  for (const auto& [names, type, is_integer] : texel_formats) {
    const auto index = std::ranges::find(names, stored) - names.begin();
    if (index == std::ssize(names)) continue;
    const std::array<GLenum, 3> plain = {GL_RED, GL_RG, GL_RGBA};
    const std::array<GLenum, 3> integer = {GL_RED_INTEGER, GL_RG_INTEGER, GL_RGBA_INTEGER};
    const view::TextureShape shape = {property(GL_TEXTURE_WIDTH), property(GL_TEXTURE_HEIGHT),
                                      (is_integer ? integer : plain).at(index), type,
                                      (type == GL_UNSIGNED_BYTE ? 1 : 4) << index};
    if (!std::in_range<GLsizei>(shape.bytes()))
      throw InputError("a shared texture must have less than 2 GiB");
    return shape;
  }
  throw InputError(fmt::format(
      "the texture's format is {:#06x}; it needs 1, 2 or 4 channels, as in GL_R8, GL_RG32F or GL_RGBA32UI",
      stored));
}

view::TimePath trial_of(const Context& context, GLuint texture) {
  return [&context, texture](SharingPath path) {
    SharedTexture trial(context, texture, path);
    const Buffer<std::byte> texels(*device_of(context), static_cast<Count>(trial.bytes()));
    const std::vector<double> seconds =
        view::time_hand_over(*device_of(context), [&] { trial.read(texels.span()); });
    return seconds[seconds.size() / 2];
  };
}

}  // namespace

struct SharedTexture::Impl {
  Impl(const Context& its_context, GLuint texture, SharingPath path)
      : context(its_context),
        shape(shape_of(texture)),
        linked(context, {texture, shape.bytes(), true}, path, trial_of(context, texture)) {}

  Context context;
  view::TextureShape shape;
  view::Linked linked;
};

SharedTexture::SharedTexture(const Context& context, unsigned texture, SharingPath path) {
  view::require_gl_context();
  impl_ = std::make_unique<Impl>(context, texture, path);
}

SharedTexture::SharedTexture(SharedTexture&& other) noexcept = default;
SharedTexture& SharedTexture::operator=(SharedTexture&& other) noexcept = default;
SharedTexture::~SharedTexture() = default;

void SharedTexture::read(std::span<std::byte> texels) {
  if (texels.size() != bytes())
    throw InputError(
        fmt::format("the texture has {} bytes, but there is room for {}", bytes(), texels.size()));
  require_reachable(impl_->context, texels, "the room for the texels");
  impl_->linked.with_link(1, [&](view::Link& link) { link.read(impl_->shape, texels.data()); });
}

int SharedTexture::width() const { return impl_->shape.width; }
int SharedTexture::height() const { return impl_->shape.height; }
std::size_t SharedTexture::bytes() const { return impl_->shape.bytes(); }
const Sharing& SharedTexture::sharing() const { return impl_->linked.sharing; }

}  // namespace headrace
