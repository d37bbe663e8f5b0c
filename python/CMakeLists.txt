find_package(Python 3.11 COMPONENTS Interpreter Development.Module ${SKBUILD_SABI_COMPONENT})
if(NOT Python_FOUND)
  message(FATAL_ERROR "The Python module needs Python 3.11 or later and its headers: install python3-dev")
endif()
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir
  OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
find_package(nanobind CONFIG REQUIRED)

nanobind_add_module(_core STABLE_ABI NOMINSIZE NB_SUPPRESS_WARNINGS)
headrace_configure(_core)
headrace_batches(_core host src/files.cpp src/jax.cpp src/kept_solvers.cpp src/match.cpp src/modes_and_fits.cpp
  src/module.cpp src/queens.cpp)
# Its namespace `view` would clash with a function of the batch.
target_sources(_core PRIVATE src/view.cpp)
headrace_batches(_core portable src/fingerprint.cpp src/foreign_stream.cpp src/triplets.cpp)
target_link_libraries(_core PRIVATE headrace_solve headrace_io headrace_gallery headrace_match headrace_mesh
  headrace_queens $<TARGET_NAME_IF_EXISTS:headrace_view>)
target_compile_definitions(_core PRIVATE HEADRACE_WITH_OPENGL=$<BOOL:${HEADRACE_WITH_OPENGL}>)
headrace_export_only(_core PyInit__core)
install(TARGETS _core LIBRARY DESTINATION headrace COMPONENT python EXCLUDE_FROM_ALL)

# A wheel needs no library but C's.
if(SKBUILD)
  set_property(TARGET fmt::fmt APPEND PROPERTY INTERFACE_COMPILE_DEFINITIONS FMT_HEADER_ONLY)
  target_link_options(_core PRIVATE -static-libstdc++ -static-libgcc)

  set_target_properties(_core PROPERTIES INSTALL_RPATH $ORIGIN BUILD_WITH_INSTALL_RPATH ON)
  find_program(HEADRACE_PATCHELF patchelf REQUIRED)

  # For a library that cannot be linked statically. Under its usual name, this copy would displace the one that
  # another package needs, or be displaced by it.
  function(headrace_carry soname file)
    string(REPLACE ".so" "-headrace.so" copy ${soname})
    add_custom_command(TARGET _core POST_BUILD
      COMMAND ${HEADRACE_PATCHELF} --set-soname ${copy} --output ${copy} ${file}
      COMMAND ${HEADRACE_PATCHELF} --replace-needed ${soname} ${copy} $<TARGET_FILE:_core>
      VERBATIM)
    install(FILES ${CMAKE_CURRENT_BINARY_DIR}/${copy} DESTINATION headrace COMPONENT python EXCLUDE_FROM_ALL)
  endfunction()
  headrace_carry(libgomp.so.1 ${OpenMP_gomp_LIBRARY})
  headrace_carry(libexpat.so.1 ${EXPAT_LIBRARIES})
  if(HEADRACE_WITH_OPENGL)
    headrace_carry(libepoxy.so.0 ${HEADRACE_EPOXY_LIBRARY})
  endif()

  # The shared libarchive would bring libxml2 and ICU, which are many times the size of the rest.
  option(HEADRACE_CARRY_CODECS "Put libarchive and its codecs into the wheel, as Debian and Ubuntu build them" ON)
  if(HEADRACE_CARRY_CODECS)
    find_library(HEADRACE_STATIC_LIBARCHIVE libarchive.a REQUIRED)
    set_target_properties(LibArchive::LibArchive PROPERTIES IMPORTED_LOCATION ${HEADRACE_STATIC_LIBARCHIVE})
    foreach(soname libz.so.1 libzstd.so.1 liblzma.so.5 libbz2.so.1.0 liblz4.so.1 libnettle.so.8)
      find_library(HEADRACE_${soname} ${soname} REQUIRED)
      set_property(TARGET LibArchive::LibArchive APPEND PROPERTY INTERFACE_LINK_LIBRARIES ${HEADRACE_${soname}})
      headrace_carry(${soname} ${HEADRACE_${soname}})
    endforeach()
  endif()
endif()
