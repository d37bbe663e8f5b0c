#include <algorithm>

#include <epoxy/egl.h>
#include <fmt/format.h>

#include "headrace/error.hpp"
#include "headrace/opengl.hpp"
#include "runtime/descriptions.hpp"
#include "runtime/device.hpp"
#include "view/gl.hpp"

namespace headrace {
namespace {

[[noreturn]] void refuse(std::string_view cause) {
  throw DeviceError(
      fmt::format("OpenGL cannot start without a display: {}; install libegl1, and your GPU's EGL driver or "
                  "libegl-mesa0 and libgl1-mesa-dri",
                  cause));
}

bool has_extension(EGLDeviceEXT device, const char* name) {
  const char* extensions = eglQueryDeviceStringEXT(device, EGL_EXTENSIONS);
  return extensions != nullptr && epoxy_extension_in_string(extensions, name);
}

// The best first.
std::vector<EGLDeviceEXT> egl_devices(const Context& context) {
  if (!epoxy_has_egl()) refuse("libEGL.so.1 cannot be loaded");
  const auto has = [](const char* name) { return epoxy_has_egl_extension(EGL_NO_DISPLAY, name); };
  if (!has("EGL_EXT_device_base") || !has("EGL_EXT_platform_device"))
    refuse("EGL has no driver that lists devices");
  EGLint count = 0;
  eglQueryDevicesEXT(0, nullptr, &count);
  std::vector<EGLDeviceEXT> devices(count);
  if (count > 0) eglQueryDevicesEXT(count, devices.data(), &count);
  devices.resize(count);

  const int wanted = context.is_gpu() ? describe(*device_of(context)).ordinal : -1;
  std::ranges::stable_sort(devices, {}, [&](EGLDeviceEXT device) {
    EGLAttrib ordinal = 0;
    const bool is_wanted = has_extension(device, "EGL_NV_device_cuda") &&
                           eglQueryDeviceAttribEXT(device, EGL_CUDA_DEVICE_NV, &ordinal) == EGL_TRUE &&
                           ordinal == wanted;
    return is_wanted ? 0 : has_extension(device, "EGL_MESA_device_software") ? 2 : 1;
  });
  return devices;
}

}  // namespace

// The display is not terminated, since EGL gives all of a process the same one.
struct HeadlessGl::Impl {
  Impl() = default;
  Impl(const Impl&) = delete;
  Impl& operator=(const Impl&) = delete;
  ~Impl() {
    if (context == EGL_NO_CONTEXT) return;
    if (eglGetCurrentContext() == context) {
      eglMakeCurrent(earlier == EGL_NO_CONTEXT ? display : earlier_display, earlier_draw, earlier_read,
                     earlier);
    }
    eglDestroyContext(display, context);
  }

  bool open(EGLDeviceEXT device) {
    display = eglGetPlatformDisplayEXT(EGL_PLATFORM_DEVICE_EXT, device, nullptr);
    if (display == EGL_NO_DISPLAY || eglInitialize(display, nullptr, nullptr) != EGL_TRUE ||
        eglBindAPI(EGL_OPENGL_API) != EGL_TRUE)
      return false;
    // Drivers give the newest version that serves for this one.
    constexpr EGLint attributes[] = {EGL_CONTEXT_MAJOR_VERSION, 4, EGL_CONTEXT_OPENGL_PROFILE_MASK,
                                     EGL_CONTEXT_OPENGL_CORE_PROFILE_BIT, EGL_NONE};
    context = eglCreateContext(display, EGL_NO_CONFIG_KHR, EGL_NO_CONTEXT, attributes);
    return context != EGL_NO_CONTEXT &&
           eglMakeCurrent(display, EGL_NO_SURFACE, EGL_NO_SURFACE, context) == EGL_TRUE;
  }

  EGLDisplay display = EGL_NO_DISPLAY;
  EGLContext context = EGL_NO_CONTEXT;
  EGLDisplay earlier_display = eglGetCurrentDisplay();
  EGLContext earlier = eglGetCurrentContext();
  EGLSurface earlier_draw = eglGetCurrentSurface(EGL_DRAW);
  EGLSurface earlier_read = eglGetCurrentSurface(EGL_READ);
};

HeadlessGl::HeadlessGl(const Context& context) {
  view::require_gl_libraries();
  for (EGLDeviceEXT device : egl_devices(context)) {
    impl_.reset();
    impl_ = std::make_unique<Impl>();
    if (impl_->open(device)) return;
  }
  refuse("no EGL device gives a context of OpenGL 4");
}

HeadlessGl::~HeadlessGl() = default;

}  // namespace headrace
