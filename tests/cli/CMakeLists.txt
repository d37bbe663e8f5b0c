find_package(nlohmann_json REQUIRED)

headrace_tests(cli SOURCES cli_test.cpp match_test.cpp ranks_test.cpp LINKS headrace_io nlohmann_json::nlohmann_json)
add_dependencies(test_cli headrace)
list(JOIN headrace_mpirun " " mpirun)
target_compile_definitions(test_cli PRIVATE HEADRACE_PROGRAM="$<TARGET_FILE:headrace>" HEADRACE_MPIRUN="${mpirun}"
  HEADRACE_SCRIPTS="${PROJECT_SOURCE_DIR}/scripts")
