find_package(CLI11 REQUIRED)
find_package(nlohmann_json REQUIRED)

add_executable(headrace)
headrace_batches(headrace host account.cpp console.cpp convert.cpp eigs.cpp grammar.cpp info.cpp job.cpp launch.cpp
  lstsq.cpp main.cpp matrix_grammar.cpp multiply.cpp overwriting.cpp row_shares.cpp solve.cpp solve_inputs.cpp
  solve_progress.cpp solve_report.cpp spin_count.cpp start.cpp system_mesh.cpp)
add_subdirectory(help)
add_subdirectory(match)
add_subdirectory(probe)
add_subdirectory(queens)
add_subdirectory(report)
add_subdirectory(view)
# For spin_count.cpp. A second, shared runtime would bind the first thread under OMP_PROC_BIND.
string(REGEX REPLACE "\\.so$" .a static_openmp "${OpenMP_gomp_LIBRARY}")
if(EXISTS "${static_openmp}")
  target_link_libraries(headrace PRIVATE $<LINK_LIBRARY:WHOLE_ARCHIVE,${static_openmp}>)
  target_link_options(headrace PRIVATE LINKER:--as-needed)
endif()
headrace_configure(headrace)
target_compile_definitions(headrace PRIVATE HEADRACE_WITH_OPENGL=$<BOOL:${HEADRACE_WITH_OPENGL}>)
target_link_libraries(headrace PRIVATE Headrace::headrace headrace_mesh CLI11::CLI11 nlohmann_json::nlohmann_json)
if(HEADRACE_WITH_MPI)
  target_link_libraries(headrace PRIVATE Headrace::mpi)
endif()
# Nothing here is hot, and the header-only libraries take long to optimise.
target_compile_options(headrace PRIVATE -O1)
