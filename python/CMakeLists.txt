find_package(Python 3.11 COMPONENTS Interpreter Development.Module ${SKBUILD_SABI_COMPONENT})
if(NOT Python_FOUND)
  message(FATAL_ERROR "The Python module needs Python 3.11 or later and its headers: install python3-dev")
endif()
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir
  OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
find_package(nanobind CONFIG REQUIRED)

nanobind_add_module(_core STABLE_ABI NOMINSIZE NB_SUPPRESS_WARNINGS)
headrace_configure(_core)
headrace_batches(_core host src/jax.cpp src/kept_solvers.cpp src/match.cpp src/modes_and_fits.cpp src/module.cpp
  src/queens.cpp)
headrace_batches(_core portable src/fingerprint.cpp src/foreign_stream.cpp src/triplets.cpp)
target_link_libraries(_core PRIVATE headrace_solve headrace_match headrace_queens)
headrace_export_only(_core PyInit__core)
install(TARGETS _core LIBRARY DESTINATION headrace COMPONENT python EXCLUDE_FROM_ALL)

# A wheel needs no library but C's.
if(SKBUILD)
  set_property(TARGET fmt::fmt APPEND PROPERTY INTERFACE_COMPILE_DEFINITIONS FMT_HEADER_ONLY)
  target_link_options(_core PRIVATE -static-libstdc++ -static-libgcc)

  # OpenMP's runtime cannot be linked statically. Under its usual name, this copy would displace the one that
  # another package needs, or be displaced by it.
  set(openmp libgomp-headrace.so.1)
  find_program(HEADRACE_PATCHELF patchelf REQUIRED)
  add_custom_command(TARGET _core POST_BUILD
    COMMAND ${HEADRACE_PATCHELF} --set-soname ${openmp} --output ${openmp} ${OpenMP_gomp_LIBRARY}
    COMMAND ${HEADRACE_PATCHELF} --replace-needed libgomp.so.1 ${openmp} $<TARGET_FILE:_core>
    VERBATIM)
  set_target_properties(_core PROPERTIES INSTALL_RPATH $ORIGIN BUILD_WITH_INSTALL_RPATH ON)
  install(FILES ${CMAKE_CURRENT_BINARY_DIR}/${openmp} DESTINATION headrace COMPONENT python EXCLUDE_FROM_ALL)
endif()
