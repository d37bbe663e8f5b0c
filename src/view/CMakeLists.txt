headrace_library(opengl
  SOURCES gl.cpp headless_gl.cpp share/copying_link.cpp share/link.cpp share/shared_buffer.cpp share/shared_texture.cpp
  CUDA share/sharing_link.cpp
  LINKS headrace_runtime)
target_link_libraries(headrace_opengl PRIVATE ${HEADRACE_EPOXY_LIBRARY} ${CMAKE_DL_LIBS})

# What the command and the Python package draw and measure with. It is not installed.
if(TARGET headrace_mesh)
  headrace_library(view
    SOURCES draw/colours.cpp draw/font.cpp draw/geometry.cpp draw/grid_scene.cpp draw/legend.cpp draw/program.cpp
      draw/renderer.cpp draw/scene.cpp mesh/cell_tables.cpp mesh/framing.cpp mesh/look.cpp mesh/mesh_scene.cpp
      mesh/snapshot.cpp share/measure.cpp
    PORTABLE field.cpp mesh/device_mesh.cpp
    LINKS headrace_opengl headrace_mesh ${HEADRACE_EPOXY_LIBRARY})
endif()
