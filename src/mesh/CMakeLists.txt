# What the command and the Python package read meshes with. It is not installed.
headrace_library(mesh
  SOURCES base64.cpp gmsh.cpp mesh.cpp obj.cpp placement.cpp read.cpp vtk_arrays.cpp vtu.cpp write_vtu.cpp
  LINKS headrace_io)
target_link_libraries(headrace_mesh PRIVATE EXPAT::EXPAT ZLIB::ZLIB)
