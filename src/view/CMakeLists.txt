headrace_library(opengl
  SOURCES gl.cpp headless_gl.cpp share/copying_link.cpp share/link.cpp share/shared_buffer.cpp share/shared_texture.cpp
  CUDA share/sharing_link.cpp
  LINKS headrace_runtime)
target_link_libraries(headrace_opengl PRIVATE ${HEADRACE_EPOXY_LIBRARY} ${CMAKE_DL_LIBS})

# What the command draws and measures with. It is not installed.
headrace_library(view
  SOURCES draw/colours.cpp draw/geometry.cpp draw/legend.cpp draw/program.cpp draw/renderer.cpp share/measure.cpp
  PORTABLE field.cpp
  LINKS headrace_opengl ${HEADRACE_EPOXY_LIBRARY})
