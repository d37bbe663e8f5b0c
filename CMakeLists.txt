cmake_minimum_required(VERSION 3.25)
project(Headrace VERSION 0.1.0 LANGUAGES CXX)

set(HEADRACE_CUDA AUTO CACHE STRING "Build the CUDA back end: ON, OFF, or AUTO for wherever a toolkit is found")
option(HEADRACE_BUILD_CLI "Build the headrace command" ${PROJECT_IS_TOP_LEVEL})
option(HEADRACE_BUILD_TESTS "Build the tests and examples" ${PROJECT_IS_TOP_LEVEL})
option(HEADRACE_BUILD_BENCH "Build the benchmark program" OFF)
option(HEADRACE_SANITIZE "Build with AddressSanitizer and UndefinedBehaviorSanitizer" OFF)
option(HEADRACE_WERROR "Treat compiler warnings as errors" OFF)

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

include(cmake/Cuda.cmake)
include(cmake/Targets.cmake)

find_package(OpenMP REQUIRED COMPONENTS CXX)
find_package(fmt REQUIRED)

add_subdirectory(src/base)
add_subdirectory(src/io)
add_subdirectory(src/gallery)
add_subdirectory(src/runtime)
add_subdirectory(src/sparse)
add_subdirectory(src/solve)

# Everything, for programs that do not mind linking what they do not use.
add_library(headrace_all INTERFACE)
add_library(Headrace::headrace ALIAS headrace_all)
target_link_libraries(headrace_all INTERFACE headrace_solve headrace_io headrace_gallery)

if(HEADRACE_BUILD_CLI)
  add_subdirectory(cli)
endif()
if(HEADRACE_BUILD_BENCH)
  add_subdirectory(bench)
endif()
if(HEADRACE_BUILD_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
