#include "window.hpp"

#include <cctype>

#include <GLFW/glfw3.h>
#include <dlfcn.h>
#include <fmt/format.h>

#include "headrace/error.hpp"
#include "runtime/descriptions.hpp"

namespace headrace::cli {
namespace {

constexpr double degrees_per_pixel = 0.4;
constexpr double degrees_per_key = 5;
constexpr double zoom_per_notch = 1.15;
constexpr float cut_per_key = 0.025F;

// GLFW needs the X libraries, which a server may lack, so it is loaded only for a window.
void* glfw_symbol(const char* name) {
  static void* const library = dlopen("libglfw.so.3", RTLD_NOW);
  void* const symbol = library == nullptr ? nullptr : dlsym(library, name);
  if (symbol == nullptr)
    throw DeviceError(
        "a window needs GLFW 3.3 or later: install libglfw3, or write pictures with --frames DIR");
  return symbol;
}

#define GLFW(function) reinterpret_cast<decltype(&(function))>(glfw_symbol(#function))

[[noreturn]] void refuse_window() {
  const char* cause = nullptr;
  GLFW(glfwGetError)(&cause);
  const std::string message =
      fmt::format("no window can be opened ({}); --frames DIR writes pictures with no display",
                  printable(cause != nullptr ? cause : ""));
  GLFW(glfwTerminate)();
  throw DeviceError(message);
}

}  // namespace

Window::Window(const view::Sight& sight) : first_sight_(sight), controls_{sight} {
  view::require_gl_libraries();
  if (GLFW(glfwInit)() != GLFW_TRUE) refuse_window();
  GLFW(glfwWindowHint)(GLFW_CONTEXT_VERSION_MAJOR, 4);
  GLFW(glfwWindowHint)(GLFW_OPENGL_PROFILE, GLFW_OPENGL_CORE_PROFILE);
  window_ = GLFW(glfwCreateWindow)(sight.width, sight.height, "headrace", nullptr, nullptr);
  if (window_ == nullptr) refuse_window();
  GLFW(glfwMakeContextCurrent)(window_);
  GLFW(glfwSwapInterval)(1);
  GLFW(glfwSetWindowUserPointer)(window_, this);
  GLFW(glfwSetKeyCallback)(window_,
                           [](GLFWwindow* window, int key, int /*code*/, int action, int /*modifiers*/) {
                             if (action != GLFW_RELEASE) of(window).on_key(key);
                           });
  GLFW(glfwSetCharCallback)(window_,
                            [](GLFWwindow* window, unsigned letter) { of(window).on_letter(letter); });
  GLFW(glfwSetCursorPosCallback)(window_,
                                 [](GLFWwindow* window, double x, double y) { of(window).on_pointer(x, y); });
  GLFW(glfwSetScrollCallback)(window_, [](GLFWwindow* window, double /*x*/, double notches) {
    of(window).controls_.sight.camera.magnify(std::pow(zoom_per_notch, notches));
  });
  GLFW(glfwGetCursorPos)(window_, pointer_.data(), &pointer_[1]);
}

// The symbol was found with the others.
Window::~Window() { GLFW(glfwTerminate)(); }  // NOLINT(bugprone-exception-escape)

Window& Window::of(GLFWwindow* window) {
  return *static_cast<Window*>(GLFW(glfwGetWindowUserPointer)(window));
}

bool Window::listen(bool waits) {
  (waits ? GLFW(glfwWaitEvents) : GLFW(glfwPollEvents))();
  int width = 0;
  int height = 0;
  GLFW(glfwGetFramebufferSize)(window_, &width, &height);
  // A minimised window has none.
  controls_.sight.width = std::max(width, 1);
  controls_.sight.height = std::max(height, 1);
  return GLFW(glfwWindowShouldClose)(window_) == GLFW_FALSE;
}

void Window::present(const std::string& title) {
  GLFW(glfwSwapBuffers)(window_);
  if (title != std::exchange(title_, title)) GLFW(glfwSetWindowTitle)(window_, title.c_str());
}

void Window::on_key(int key) {
  view::Camera& camera = controls_.sight.camera;
  if (key == GLFW_KEY_LEFT || key == GLFW_KEY_RIGHT)
    camera.turn(key == GLFW_KEY_RIGHT ? degrees_per_key : -degrees_per_key, 0);
  if (key == GLFW_KEY_UP || key == GLFW_KEY_DOWN)
    camera.turn(0, key == GLFW_KEY_UP ? degrees_per_key : -degrees_per_key);
  if (key == GLFW_KEY_ESCAPE) on_letter('q');
}

// By letter, since keys lie elsewhere on other keyboards.
void Window::on_letter(unsigned letter) {
  view::Sight& sight = controls_.sight;
  const int lower = letter < 128 ? std::tolower(static_cast<int>(letter)) : 0;
  if (lower == ' ') controls_.is_paused = !controls_.is_paused;
  if (lower == 'n') {
    controls_.is_paused = true;
    ++controls_.single_steps;
  }
  if (lower == '+' || lower == '=' || lower == '-')
    sight.camera.magnify(lower == '-' ? 1 / zoom_per_notch : zoom_per_notch);
  if (lower == 'r') sight = first_sight_;
  if (lower == 'q') GLFW(glfwSetWindowShouldClose)(window_, GLFW_TRUE);
  if (lower == 'e') sight.has_edges = !sight.has_edges;
  if (lower == 'c') sight.clip_axis.reset();
  if (lower >= 'x' && lower <= 'z') {
    sight.clip_axis = lower - 'x';
    float& cut = sight.cut.at(lower - 'x');
    cut = std::clamp(cut + (std::cmp_equal(lower, letter) ? cut_per_key : -cut_per_key), 0.0F, 1.0F);
  }
}

void Window::on_pointer(double x, double y) {
  if (GLFW(glfwGetMouseButton)(window_, GLFW_MOUSE_BUTTON_LEFT) == GLFW_PRESS)
    controls_.sight.camera.turn((pointer_[0] - x) * degrees_per_pixel, (y - pointer_[1]) * degrees_per_pixel);
  pointer_ = {x, y};
}

}  // namespace headrace::cli
