add_library(test_meshes INTERFACE)
target_link_libraries(test_meshes INTERFACE headrace_mesh)
target_compile_definitions(test_meshes INTERFACE HEADRACE_MESH_FILES="${CMAKE_CURRENT_SOURCE_DIR}/files")

headrace_tests(mesh SOURCES mesh_test.cpp LINKS test_meshes)
