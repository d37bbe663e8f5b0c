#include "view/draw/program.hpp"

#include <fmt/format.h>

#include "headrace/error.hpp"
#include "runtime/descriptions.hpp"

namespace headrace::view {

Program::Program(std::string_view common, std::string_view vertex, std::string_view fragment)
    : program_(glCreateProgram()) {
  std::array<char, 1000> log{};
  std::string messages;
  for (const auto& [stage, body] :
       {std::pair(GL_VERTEX_SHADER, vertex), std::pair(GL_FRAGMENT_SHADER, fragment)}) {
    const std::string source = fmt::format("#version 400 core\n{}{}", common, body);
    const char* text = source.c_str();
    const GlObject<GlKind::shader> shader(glCreateShader(stage));
    glShaderSource(shader, 1, &text, nullptr);
    glCompileShader(shader);
    glGetShaderInfoLog(shader, log.size(), nullptr, log.data());
    messages += log.data();
    glAttachShader(program_, shader);
  }
  glLinkProgram(program_);
  GLint is_linked = GL_FALSE;
  glGetProgramiv(program_, GL_LINK_STATUS, &is_linked);
  if (is_linked == GL_TRUE) return;
  glGetProgramInfoLog(program_, log.size(), nullptr, log.data());
  throw DeviceError(fmt::format("OpenGL failed to compile shaders on {}: {}", renderer_name(),
                                printable(messages + log.data())));
}

}  // namespace headrace::view
