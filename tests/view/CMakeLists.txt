headrace_tests(view SOURCES drawing_test.cpp mesh_test.cpp sharing_test.cpp
  LINKS headrace_view headrace_solve headrace_gallery test_meshes)
