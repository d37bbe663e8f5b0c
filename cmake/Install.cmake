# What `cmake --install` writes. The libraries are shared there, so that their users need none of the
# development packages that built them, and no CUDA toolkit.

include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

set(headrace_staging ${PROJECT_BINARY_DIR}/packaging)
set(headrace_cmake_dir ${CMAKE_INSTALL_LIBDIR}/cmake/Headrace)

# lib<file>.so, exported as Headrace::<name>, from the objects of the static libraries that follow.
function(headrace_shared_library name file)
  set(target headrace_shared_${name})
  list(TRANSFORM ARGN REPLACE ".+" "$<TARGET_OBJECTS:\\0>" OUTPUT_VARIABLE objects)
  add_library(${target} SHARED ${objects})
  headrace_configure(${target})
  # As the namespace is mangled.
  headrace_export_only(${target} "*8headrace*")
  target_compile_features(${target} INTERFACE cxx_std_20)
  # The C++ interface keeps its source compatible, but its structures grow.
  set_target_properties(${target} PROPERTIES LINKER_LANGUAGE CXX EXPORT_NAME ${name} OUTPUT_NAME ${file}
    VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
endfunction()

function(headrace_pkg_config name description library requires)
  set(folder ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
  file(RELATIVE_PATH to_include ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig ${CMAKE_INSTALL_FULL_INCLUDEDIR})
  configure_file(${PROJECT_SOURCE_DIR}/packaging/library.pc.in ${headrace_staging}/${name}.pc @ONLY)
  install(FILES ${headrace_staging}/${name}.pc DESTINATION ${folder})
endfunction()

set(headrace_engines headrace_base headrace_gallery headrace_runtime headrace_dense headrace_sparse
  headrace_distributed headrace_solve headrace_match headrace_probe headrace_queens)
set(headrace_components c solve gallery match probe queens)
if(HEADRACE_BUILD_IO)
  list(APPEND headrace_engines headrace_io)
  list(APPEND headrace_components io)
endif()
if(HEADRACE_WITH_OPENGL)
  list(APPEND headrace_engines headrace_opengl)
  list(APPEND headrace_components opengl)
endif()
headrace_shared_library(headrace headrace ${headrace_engines})
target_link_libraries(headrace_shared_headrace PRIVATE ${headrace_engines})

install(TARGETS headrace_shared_headrace headrace_c EXPORT HeadraceTargets
  INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(EXPORT HeadraceTargets NAMESPACE Headrace:: DESTINATION ${headrace_cmake_dir})
install(DIRECTORY include/headrace TYPE INCLUDE)
headrace_pkg_config(headrace "Sparse linear solvers and text matching, for C++20 and C" headrace headrace-c)
headrace_pkg_config(headrace-c "Sparse linear solvers, for C and Fortran" headrace_c "")

if(HEADRACE_WITH_MPI)
  headrace_shared_library(mpi headrace_mpi headrace_mpi)
  target_link_libraries(headrace_shared_mpi PUBLIC headrace_shared_headrace MPI::MPI_CXX)
  set_property(TARGET headrace_shared_mpi APPEND PROPERTY INSTALL_RPATH $ORIGIN)
  install(TARGETS headrace_shared_mpi EXPORT HeadraceMpiTargets)
  install(EXPORT HeadraceMpiTargets NAMESPACE Headrace:: DESTINATION ${headrace_cmake_dir})
  headrace_pkg_config(headrace-mpi "Sparse linear solvers across MPI ranks" headrace_mpi headrace)

  set_property(TARGET headrace_c_mpi APPEND PROPERTY INSTALL_RPATH $ORIGIN)
  install(TARGETS headrace_c_mpi EXPORT HeadraceTargets)
  headrace_pkg_config(headrace-c-mpi "Sparse linear solvers across MPI ranks, for C and Fortran" headrace_c_mpi headrace-c)
endif()

configure_package_config_file(packaging/HeadraceConfig.cmake.in ${headrace_staging}/HeadraceConfig.cmake
  INSTALL_DESTINATION ${headrace_cmake_dir} PATH_VARS CMAKE_INSTALL_INCLUDEDIR NO_CHECK_REQUIRED_COMPONENTS_MACRO)
write_basic_package_version_file(${headrace_staging}/HeadraceConfigVersion.cmake COMPATIBILITY AnyNewerVersion)
install(FILES ${headrace_staging}/HeadraceConfig.cmake ${headrace_staging}/HeadraceConfigVersion.cmake
  DESTINATION ${headrace_cmake_dir})
install(DIRECTORY petsc DESTINATION ${CMAKE_INSTALL_DATAROOTDIR}/headrace)
install(DIRECTORY docs examples DESTINATION ${CMAKE_INSTALL_DATAROOTDIR}/doc/headrace
  PATTERN CMakeLists.txt EXCLUDE PATTERN __pycache__ EXCLUDE)

if(HEADRACE_BUILD_CLI)
  include(cmake/InstallCommand.cmake)
endif()
if(PROJECT_IS_TOP_LEVEL)
  include(cmake/Deb.cmake)
endif()
