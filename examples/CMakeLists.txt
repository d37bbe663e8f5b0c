add_executable(example_solve solve.cpp)
headrace_configure(example_solve)
target_link_libraries(example_solve PRIVATE Headrace::solve)
add_test(NAME Examples.Solve COMMAND example_solve)
set_tests_properties(Examples.Solve PROPERTIES PASS_REGULAR_EXPRESSION "^u\\(0.5\\) = 0.125000 on ")

add_executable(example_match match.cpp)
headrace_configure(example_match)
target_link_libraries(example_match PRIVATE Headrace::match)
add_test(NAME Examples.Match COMMAND example_match)
set_tests_properties(Examples.Match PROPERTIES PASS_REGULAR_EXPRESSION "^message 0:\nmessage 1: 0 1 2\n")

set(solved "^u\\(0.5\\) = 0.125000 after [0-9]+ iterations")

add_executable(example_solve_eigen solve_eigen.cpp)
headrace_configure(example_solve_eigen)
target_link_libraries(example_solve_eigen PRIVATE Headrace::solve Eigen3::Eigen)
add_test(NAME Examples.SolveEigen COMMAND example_solve_eigen)

add_executable(example_solve_c solve.c)
set_target_properties(example_solve_c PROPERTIES C_STANDARD 99 C_EXTENSIONS OFF)
target_compile_options(example_solve_c PRIVATE -Wall -Wextra -pedantic-errors)
target_link_libraries(example_solve_c PRIVATE Headrace::c)
add_test(NAME Examples.SolveC COMMAND example_solve_c)
set_tests_properties(Examples.SolveEigen Examples.SolveC PROPERTIES PASS_REGULAR_EXPRESSION ${solved})

headrace_fortran_test(Examples.SolveFortran example_solve_fortran solve.f90 PROPERTIES PASS_REGULAR_EXPRESSION ${solved})

if(HEADRACE_WITH_MPI)
  add_executable(example_solve_mpi solve_mpi.cpp)
  headrace_configure(example_solve_mpi)
  target_link_libraries(example_solve_mpi PRIVATE Headrace::solve Headrace::mpi)
  add_test(NAME Examples.SolveMpi COMMAND ${headrace_mpirun} 3 $<TARGET_FILE:example_solve_mpi>)

  add_executable(example_solve_mpi_c solve_mpi.c)
  set_target_properties(example_solve_mpi_c PROPERTIES C_STANDARD 99 C_EXTENSIONS OFF)
  target_compile_options(example_solve_mpi_c PRIVATE -Wall -Wextra -pedantic-errors)
  target_link_libraries(example_solve_mpi_c PRIVATE Headrace::c_mpi MPI::MPI_C)
  add_test(NAME Examples.SolveMpiC COMMAND ${headrace_mpirun} 3 $<TARGET_FILE:example_solve_mpi_c>)

  set(solved_on_ranks "u\\(0.5\\) = 0.125000 on rank 1 of 3")
  set_tests_properties(Examples.SolveMpi Examples.SolveMpiC PROPERTIES PASS_REGULAR_EXPRESSION ${solved_on_ranks})
  headrace_fortran_test(Examples.SolveMpiFortran example_solve_mpi_fortran solve_mpi.f90 RANKS 3
    PROPERTIES PASS_REGULAR_EXPRESSION ${solved_on_ranks})
endif()

find_package(glfw3 QUIET)
if(HEADRACE_WITH_OPENGL AND glfw3_FOUND)
  add_executable(example_opengl opengl.cpp)
  headrace_configure(example_opengl)
  target_link_libraries(example_opengl PRIVATE Headrace::headrace glfw ${HEADRACE_EPOXY_LIBRARY})
  add_test(NAME Examples.OpenGl COMMAND xvfb-run --auto-servernum $<TARGET_FILE:example_opengl>)
  set_tests_properties(Examples.OpenGl PROPERTIES PASS_REGULAR_EXPRESSION "u = 0.42 near the source")
endif()
