add_library(test_parsers OBJECT parsers.cpp samples.cpp)
headrace_configure(test_parsers)
target_link_libraries(test_parsers PUBLIC test_files test_meshes headrace_match headrace_queens PkgConfig::RE2)
set_source_files_properties(samples.cpp PROPERTIES COMPILE_OPTIONS -O0)

headrace_tests(mutations SOURCES mutations_test.cpp LINKS test_parsers test_allocations)

# The preset `fuzz` builds this.
if(CMAKE_CXX_FLAGS MATCHES "-fsanitize=fuzzer-no-link")
  add_executable(fuzz libfuzzer.cpp)
  headrace_configure(fuzz)
  target_link_libraries(fuzz PRIVATE test_parsers test_allocations)
  target_link_options(fuzz PRIVATE -fsanitize=fuzzer)
endif()
