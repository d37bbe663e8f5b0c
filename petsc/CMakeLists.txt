# The plug-in is a project of its own, since it must be built against the PETSc that loads it. See docs/petsc.md.
cmake_minimum_required(VERSION 3.25)
project(headrace-petsc CXX)
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()
option(HEADRACE_PETSC_RANKS "Take matrices of several ranks. Headrace and PETSc must then have the same MPI" ON)

find_package(PkgConfig REQUIRED)
list(PREPEND CMAKE_PREFIX_PATH $ENV{PETSC_DIR}/$ENV{PETSC_ARCH})
pkg_search_module(PETSC REQUIRED IMPORTED_TARGET PETSc>=3.18 petsc>=3.18)
# A PETSc without MPI needs none.
find_package(MPI COMPONENTS CXX)

add_library(headrace-petsc MODULE plugin.cpp arrays.cpp)
# Where PETSc comes with an MPI of its own, that one's header must be found first.
target_link_libraries(headrace-petsc PRIVATE PkgConfig::PETSC)
target_compile_features(headrace-petsc PRIVATE cxx_std_20)
target_compile_definitions(headrace-petsc PRIVATE HEADRACE_WITH_MPI=$<BOOL:${HEADRACE_PETSC_RANKS}>)
if(HEADRACE_PETSC_RANKS)
  find_package(Headrace REQUIRED COMPONENTS solve mpi)
  target_link_libraries(headrace-petsc PRIVATE Headrace::mpi)
else()
  find_package(Headrace REQUIRED COMPONENTS solve)
endif()
target_link_libraries(headrace-petsc PRIVATE Headrace::solve $<TARGET_NAME_IF_EXISTS:MPI::MPI_CXX>)
set_target_properties(headrace-petsc PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)

include(GNUInstallDirs)
install(TARGETS headrace-petsc DESTINATION ${CMAKE_INSTALL_LIBDIR})
