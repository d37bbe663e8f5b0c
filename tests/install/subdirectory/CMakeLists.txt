# A user's project that builds Headrace, from the folder CHECKOUT, as part of itself.
cmake_minimum_required(VERSION 3.25)
project(Consumer LANGUAGES C CXX)

add_subdirectory(${CHECKOUT} headrace)
add_executable(solve_cpp solve.cpp)
target_link_libraries(solve_cpp PRIVATE Headrace::headrace)
add_executable(solve_c solve.c)
target_link_libraries(solve_c PRIVATE Headrace::c)
