find_package(CLI11 REQUIRED)
find_package(nlohmann_json REQUIRED)

add_executable(headrace console.cpp convert.cpp grammar.cpp info.cpp job.cpp launch.cpp main.cpp
  matrix_grammar.cpp multiply.cpp row_shares.cpp solve.cpp solve_inputs.cpp solve_report.cpp)
add_subdirectory(match)
add_subdirectory(probe)
add_subdirectory(queens)
add_subdirectory(report)
add_subdirectory(view)
headrace_configure(headrace)
target_compile_definitions(headrace PRIVATE HEADRACE_WITH_OPENGL=$<BOOL:${HEADRACE_WITH_OPENGL}>)
target_link_libraries(headrace PRIVATE Headrace::headrace CLI11::CLI11 nlohmann_json::nlohmann_json)
if(HEADRACE_WITH_MPI)
  target_link_libraries(headrace PRIVATE Headrace::mpi)
endif()
# Nothing here is hot, and the header-only libraries take long to optimise.
target_compile_options(headrace PRIVATE -O1)
