// OpenGL's functions, which libepoxy finds at run time, its errors, and owners of its objects.
#pragma once

#include <string>
#include <string_view>
#include <utility>

#include <epoxy/gl.h>

namespace headrace::view {

// libepoxy ends the process where a library or a function is missing, so these come first. They throw.
void require_gl_libraries();
void require_gl_context();

// Such as "llvmpipe (LLVM 15.0.6, 256 bits)".
std::string renderer_name();

// `action` completes "failed to ...". It takes any error that is pending.
void check_gl(std::string_view action);

enum class GlKind { buffer, texture, framebuffer, renderbuffer, vertex_array, shader, program };

void delete_gl_object(GlKind kind, GLuint name) noexcept;

template <GlKind Kind>
class GlObject {
 public:
  GlObject() = default;
  explicit GlObject(GLuint name) : name_(name) {}
  GlObject(GlObject&& other) noexcept : name_(std::exchange(other.name_, 0)) {}
  GlObject& operator=(GlObject&& other) noexcept {
    std::swap(name_, other.name_);
    return *this;
  }
  ~GlObject() {
    if (name_ != 0) delete_gl_object(Kind, name_);
  }

  // `create` is such as glCreateBuffers.
  template <class Create, class... Target>
  static GlObject made_by(Create create, Target... target) {
    GlObject object;
    create(target..., 1, &object.name_);
    return object;
  }

  operator GLuint() const { return name_; }

 private:
  GLuint name_ = 0;
};

using GlBuffer = GlObject<GlKind::buffer>;
using GlTexture = GlObject<GlKind::texture>;

// `flags` are glBufferStorage's. Throws OutOfMemory.
GlBuffer make_buffer(std::size_t bytes, const void* content, GLbitfield flags);

}  // namespace headrace::view
