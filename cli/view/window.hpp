// A window whose OpenGL context is current while it lives, and what its user asks for.
#pragma once

#include <string>

#include "view/draw/renderer.hpp"

struct GLFWwindow;

namespace headrace::cli {

struct Controls {
  view::Sight sight;
  bool is_paused = false;
  // Asked for one by one, and not yet taken.
  int single_steps = 0;
};

class Window {
 public:
  // Throws DeviceError where there is no display.
  explicit Window(const view::Sight& sight);
  Window(const Window&) = delete;
  Window& operator=(const Window&) = delete;
  ~Window();

  Controls& controls() { return controls_; }
  // Takes the user's input, and returns whether the window is still open.
  bool listen(bool waits);
  void present(const std::string& title);

 private:
  static Window& of(GLFWwindow* window);
  void on_key(int key);
  void on_letter(unsigned letter);
  void on_pointer(double x, double y);

  GLFWwindow* window_ = nullptr;
  view::Sight first_sight_;
  Controls controls_;
  std::string title_;
  std::array<double, 2> pointer_{};
};

}  // namespace headrace::cli
