# It holds its own copy of the engines and shows only the C functions, so its interface outlives changes to
# theirs, and a C or Fortran compiler can link it.
add_library(headrace_c SHARED)
add_library(Headrace::c ALIAS headrace_c)
headrace_configure(headrace_c)
headrace_batches(headrace_c host arguments.cpp context.cpp doubles.cpp errors.cpp matrix.cpp modes_and_fits.cpp
  options.cpp ranks.cpp refusals.cpp results.cpp solver.cpp)
headrace_batches(headrace_c portable one_based.cpp)
headrace_export_only(headrace_c "headrace_*")
target_link_libraries(headrace_c PRIVATE headrace_solve)
target_include_directories(headrace_c PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
set_target_properties(headrace_c PROPERTIES EXPORT_NAME c SOVERSION 1)
set(c_libraries headrace_c)

# Only what calls MPI, so that other programs start without it. The engines are those of the library above.
if(HEADRACE_WITH_MPI)
  add_library(headrace_c_mpi SHARED mpi.cpp)
  add_library(Headrace::c_mpi ALIAS headrace_c_mpi)
  headrace_configure(headrace_c_mpi)
  headrace_export_only(headrace_c_mpi "headrace_*")
  target_link_libraries(headrace_c_mpi PUBLIC headrace_c PRIVATE headrace_mpi)
  set_target_properties(headrace_c_mpi PROPERTIES EXPORT_NAME c_mpi SOVERSION 1)
  list(APPEND c_libraries headrace_c_mpi)
endif()
if(NOT HEADRACE_INSTALL)
  set_target_properties(${c_libraries} PROPERTIES EXCLUDE_FROM_ALL ON)
endif()

set(Headrace_FORTRAN_MODULE ${PROJECT_SOURCE_DIR}/include/headrace/headrace.f90 CACHE INTERNAL "")
