// A vertex and a fragment shader, linked.
#pragma once

#include <array>
#include <string_view>

#include "view/gl.hpp"

namespace headrace::view {

class Program {
 public:
  // `common` starts both. Throws DeviceError with the compiler's messages.
  Program(std::string_view common, std::string_view vertex, std::string_view fragment);

  void use() const { glUseProgram(program_); }
  // OpenGL passes over a uniform that the shaders do not use.
  GLint operator[](const char* uniform) const { return glGetUniformLocation(program_, uniform); }

 private:
  GlObject<GlKind::program> program_;
};

}  // namespace headrace::view
