#include "view/gl.hpp"

#include <dlfcn.h>
#include <fmt/format.h>

#include "headrace/error.hpp"
#include "runtime/descriptions.hpp"

namespace headrace::view {
namespace {

std::string text_of(GLenum name) { return printable(reinterpret_cast<const char*>(glGetString(name))); }

}  // namespace

void require_gl_libraries() {
  static const bool is_there =
      dlopen("libOpenGL.so.0", RTLD_LAZY) != nullptr || dlopen("libGL.so.1", RTLD_LAZY) != nullptr;
  if (!is_there) throw DeviceError("OpenGL cannot be loaded: install libopengl0");
}

void require_gl_context() {
  require_gl_libraries();
  if (glGetString(GL_VERSION) == nullptr) throw InputError("no OpenGL context is current on this thread");
  const bool has_extensions = epoxy_gl_version() >= 32 &&
                              epoxy_has_gl_extension("GL_ARB_direct_state_access") &&
                              epoxy_has_gl_extension("GL_ARB_buffer_storage");
  if (!epoxy_is_desktop_gl() || (epoxy_gl_version() < 45 && !has_extensions)) {
    throw DeviceError(
        fmt::format("Headrace needs OpenGL 4.5, or direct state access and buffer storage; {} has {}",
                    renderer_name(), text_of(GL_VERSION)));
  }
}

std::string renderer_name() { return text_of(GL_RENDERER); }

void check_gl(std::string_view action) {
  const GLenum error = glGetError();
  if (error == GL_OUT_OF_MEMORY) throw OutOfMemory(fmt::format("OpenGL failed to {}: out of memory", action));
  if (error != GL_NO_ERROR)
    throw DeviceError(fmt::format("OpenGL failed to {}: error {:#06x}", action, error));
}

void delete_gl_object(GlKind kind, GLuint name) noexcept {
  switch (kind) {
    case GlKind::buffer:
      return glDeleteBuffers(1, &name);
    case GlKind::texture:
      return glDeleteTextures(1, &name);
    case GlKind::framebuffer:
      return glDeleteFramebuffers(1, &name);
    case GlKind::renderbuffer:
      return glDeleteRenderbuffers(1, &name);
    case GlKind::vertex_array:
      return glDeleteVertexArrays(1, &name);
    case GlKind::shader:
      return glDeleteShader(name);
    case GlKind::program:
      return glDeleteProgram(name);
  }
}

// It asks for the size, since glGetError would take an error that the user's program has yet to see.
GlBuffer make_buffer(std::size_t bytes, const void* content, GLbitfield flags) {
  auto buffer = GlBuffer::made_by(glCreateBuffers);
  glNamedBufferStorage(buffer, static_cast<GLsizeiptr>(bytes), content, flags);
  GLint64 size = 0;
  glGetNamedBufferParameteri64v(buffer, GL_BUFFER_SIZE, &size);
  if (std::cmp_not_equal(size, bytes)) {
    glGetError();
    throw OutOfMemory(fmt::format("out of memory: OpenGL has no room for a buffer of {} bytes", bytes));
  }
  return buffer;
}

}  // namespace headrace::view
