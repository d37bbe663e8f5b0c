// A program with a window of its own draws a solution that the solver has written into an OpenGL buffer. The
// lines that Headrace adds are marked. It closes after 60 frames.
#include <cstdio>
#include <vector>

#include <epoxy/gl.h>
// After OpenGL's header.
#include <GLFW/glfw3.h>

#include "headrace/headrace.hpp"

namespace {

constexpr int side = 256;

// A dot for each unknown. OpenGL turns the doubles into floats as it reads them.
GLuint make_program() {
  const char* vertex = R"(#version 330
    layout(location = 0) in float value;
    out float heat;
    void main() {
      gl_Position = vec4((vec2(gl_VertexID % 256, gl_VertexID / 256) + 0.5) / 128 - 1, 0, 1);
      heat = value;
    })";
  const char* fragment = R"(#version 330
    in float heat;
    out vec4 colour;
    void main() { colour = vec4(heat, heat * heat, 0.2, 1); })";
  const GLuint program = glCreateProgram();
  for (const auto& [stage, text] :
       {std::pair(GL_VERTEX_SHADER, vertex), std::pair(GL_FRAGMENT_SHADER, fragment)}) {
    const GLuint shader = glCreateShader(stage);
    glShaderSource(shader, 1, &text, nullptr);
    glCompileShader(shader);
    glAttachShader(program, shader);
  }
  glLinkProgram(program);
  return program;
}

void animate(GLFWwindow* window) {
  const headrace::Context context;
  headrace::Solver solver(headrace::consume_matrix(context, headrace::gallery_matrix("poisson2d", side)));
  std::vector<double> b(std::size_t{side} * side);
  headrace::SharedBuffer x(context, sizeof(double) * b.size());  // Headrace: in place of glGenBuffers

  GLuint vertices = 0;
  glGenVertexArrays(1, &vertices);
  glBindVertexArray(vertices);
  glBindBuffer(GL_ARRAY_BUFFER, x.name());  // Headrace: it is an ordinary buffer
  glVertexAttribPointer(0, 1, GL_DOUBLE, GL_FALSE, 0, nullptr);
  glEnableVertexAttribArray(0);
  glUseProgram(make_program());

  unsigned char red = 0;
  for (int frame = 1; frame <= 60 && glfwWindowShouldClose(window) == GLFW_FALSE; ++frame) {
    b[side / 2 * side + side / 2] = frame / 60.0;
    solver.solve(b, x.map().as<double>());  // Headrace: it is the device's until the end of this line
    glDrawArrays(GL_POINTS, 0, side * side);
    glReadPixels(side / 2 + 10, side / 2, 1, 1, GL_RED, GL_UNSIGNED_BYTE, &red);
    glfwSwapBuffers(window);
    glfwPollEvents();
  }
  std::printf("u = %.2f near the source, by the %s path\n", red / 255.0,
              std::string(to_string(x.sharing().path)).c_str());
}

}  // namespace

int main() try {
  GLFWwindow* window =
      glfwInit() == GLFW_TRUE ? glfwCreateWindow(side, side, "example", nullptr, nullptr) : nullptr;
  if (window == nullptr) throw headrace::Error("there is no display");
  glfwMakeContextCurrent(window);
  animate(window);
  glfwTerminate();
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
