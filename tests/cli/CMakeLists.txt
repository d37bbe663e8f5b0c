find_package(nlohmann_json REQUIRED)
find_package(ZLIB REQUIRED)

headrace_tests(cli SOURCES cli_test.cpp complex_test.cpp faults_test.cpp match_rules_test.cpp match_test.cpp
  mesh_test.cpp modes_and_fits_test.cpp overwriting_test.cpp probe_test.cpp queens_test.cpp ranks_test.cpp
  LINKS headrace_mesh headrace_probe nlohmann_json::nlohmann_json ZLIB::ZLIB)
add_dependencies(test_cli headrace)
list(JOIN headrace_mpirun " " mpirun)
target_compile_definitions(test_cli PRIVATE HEADRACE_PROGRAM="$<TARGET_FILE:headrace>" HEADRACE_MPIRUN="${mpirun}"
  HEADRACE_WITH_OPENGL=$<BOOL:${HEADRACE_WITH_OPENGL}> HEADRACE_SCRIPTS="${PROJECT_SOURCE_DIR}/scripts")

if(HEADRACE_WITH_OPENCL)
  add_library(fake_opencl MODULE fake_opencl.cpp)
  headrace_configure(fake_opencl)
  add_dependencies(test_cli fake_opencl)
  target_sources(test_cli PRIVATE drivers_test.cpp)
  set_source_files_properties(drivers_test.cpp PROPERTIES
    COMPILE_DEFINITIONS HEADRACE_FAKE_OPENCL="$<TARGET_FILE:fake_opencl>")
endif()
if(HEADRACE_WITH_CUDA)
  add_library(old_driver MODULE old_driver.cpp)
  headrace_configure(old_driver)
  add_dependencies(test_cli old_driver)
  target_sources(test_cli PRIVATE unused_gpu_test.cpp)
  set_source_files_properties(unused_gpu_test.cpp PROPERTIES
    COMPILE_DEFINITIONS HEADRACE_OLD_DRIVER="$<TARGET_FILE:old_driver>")
endif()
if(HEADRACE_WITH_OPENGL)
  target_sources(test_cli PRIVATE view_test.cpp)
  target_link_libraries(test_cli PRIVATE headrace_view PNG::PNG)
endif()
