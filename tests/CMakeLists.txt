find_package(GTest REQUIRED)
include(GoogleTest)

# headrace_tests(name SOURCES ... LINKS ...) makes the program bin/test_<name>.
function(headrace_tests name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;LINKS")
  set(target test_${name})
  add_executable(${target} ${arg_SOURCES})
  headrace_configure(${target})
  target_include_directories(${target} PRIVATE ${PROJECT_SOURCE_DIR}/tests)
  target_link_libraries(${target} PRIVATE ${arg_LINKS} GTest::gmock GTest::gtest_main)
  # GoogleTest's macros take long to optimise, and the hot loops are in the library.
  target_compile_options(${target} PRIVATE $<$<COMPILE_LANGUAGE:CXX>:-O0>)
  gtest_discover_tests(${target} DISCOVERY_MODE PRE_TEST NO_PRETTY_VALUES)
endfunction()

add_library(test_support STATIC support/matrices.cpp)
headrace_configure(test_support)
target_include_directories(test_support PRIVATE ${PROJECT_SOURCE_DIR}/tests)
target_link_libraries(test_support PRIVATE headrace_base GTest::gtest)

add_subdirectory(io)
add_subdirectory(gallery)
add_subdirectory(runtime)
add_subdirectory(sparse)
add_subdirectory(solve)
