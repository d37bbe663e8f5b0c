#include "view/draw/scene.hpp"

#include <fmt/format.h>

#include "headrace/error.hpp"

namespace headrace::view {

void use_for_field(const Program& program, const Camera& camera, Range range, int components) {
  program.use();
  glUniform1i(program["field"], 0);
  glUniform1i(program["colours"], 1);
  glUniform1i(program["components"], components);
  // An even field takes the middle colour.
  const double scale = 0.5 / (range.high / 2 - range.low / 2);
  const bool is_even = !std::isfinite(scale);
  glUniform1d(program["low"], range.low);
  glUniform1d(program["scale"], is_even ? 0 : scale);
  glUniform1f(program["offset"], is_even ? 0.5F : 0);
  glUniformMatrix3fv(program["axes"], 1, GL_FALSE, camera.axes()[0].data());
}

void require_texels(std::int64_t count, std::string_view things) {
  if (const GLint most = gl_limit(GL_MAX_TEXTURE_BUFFER_SIZE); count > most)
    throw InputError(
        fmt::format("there are {} {}, and {} can draw {}", count, things, renderer_name(), most));
}

GLint gl_limit(GLenum name) {
  GLint value = 0;
  glGetIntegerv(name, &value);
  return value;
}

}  // namespace headrace::view
