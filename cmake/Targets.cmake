# How every target of the project is compiled.

function(headrace_configure target)
  set_target_properties(${target} PROPERTIES
    CXX_STANDARD 20 CXX_STANDARD_REQUIRED ON CXX_EXTENSIONS OFF POSITION_INDEPENDENT_CODE ON)
  target_include_directories(${target} PRIVATE ${PROJECT_SOURCE_DIR}/src)
  target_compile_definitions(${target} PRIVATE HEADRACE_WITH_CUDA=$<BOOL:${HEADRACE_WITH_CUDA}>
    HEADRACE_WITH_MPI=$<BOOL:${HEADRACE_WITH_MPI}> HEADRACE_WITH_METIS=$<BOOL:${HEADRACE_WITH_METIS}>
    HEADRACE_WITH_OPENCL=$<BOOL:${HEADRACE_WITH_OPENCL}>)
  if(HEADRACE_WITH_OPENCL)
    target_include_directories(${target} SYSTEM PRIVATE $<$<COMPILE_LANGUAGE:CXX>:${HEADRACE_OPENCL_INCLUDE_DIR}>)
  endif()
  if(HEADRACE_WITH_OPENGL)
    target_include_directories(${target} SYSTEM PRIVATE $<$<COMPILE_LANGUAGE:CXX>:${HEADRACE_OPENGL_INCLUDE_DIRS}>)
  endif()
  # Options are given by designated initializers, which leave fields out on purpose. GCC takes a file of a batch for
  # a header, whose types may not be local.
  target_compile_options(${target} PRIVATE
    $<$<COMPILE_LANGUAGE:CXX>:-Wall -Wextra -Wshadow -Wno-missing-field-initializers>
    $<$<COMPILE_LANG_AND_ID:CXX,GNU>:-Wno-subobject-linkage>)
  target_link_libraries(${target} PRIVATE OpenMP::OpenMP_CXX fmt::fmt)

  if(HEADRACE_WITH_CUDA)
    set_target_properties(${target} PROPERTIES CUDA_STANDARD 20 CUDA_STANDARD_REQUIRED ON)
    target_compile_options(${target} PRIVATE
      $<$<COMPILE_LANGUAGE:CUDA>:--extended-lambda --expt-relaxed-constexpr -Xcompiler=-fopenmp>)
  endif()
  if(HEADRACE_WERROR)
    target_compile_options(${target} PRIVATE
      $<$<COMPILE_LANGUAGE:CXX>:-Werror> $<$<COMPILE_LANGUAGE:CUDA>:-Werror=all-warnings>)
  endif()
  if(HEADRACE_SANITIZE)
    target_compile_options(${target} PRIVATE
      $<$<COMPILE_LANGUAGE:CXX>:-fsanitize=address,undefined -fno-sanitize-recover=all>)
    target_link_options(${target} PUBLIC -fsanitize=address,undefined)
  endif()
endfunction()

# headrace_library(name SOURCES ... [ALONE ...] [PORTABLE ...] [CUDA ...] [OPENCL ...] [LINKS ...])
#   SOURCES   plain C++
#   ALONE     C++ that is not batched, such as hot loops, where no other file should sway what is inlined
#   PORTABLE  C++ whose loops run on either device, which nvcc compiles where there is one
#   CUDA      left out where there is no toolkit; a .cu file has its own tuning constants, and is not batched
#   OPENCL    C++ that is left out where there are no OpenCL headers
function(headrace_library name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;ALONE;PORTABLE;CUDA;OPENCL;LINKS")
  set(target headrace_${name})
  add_library(${target} STATIC ${arg_ALONE})
  add_library(Headrace::${name} ALIAS ${target})
  headrace_configure(${target})
  target_include_directories(${target} PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
  target_compile_features(${target} INTERFACE cxx_std_20)
  target_link_libraries(${target} PUBLIC ${arg_LINKS})
  headrace_batches(${target} host ${arg_SOURCES})
  headrace_batches(${target} portable ${arg_PORTABLE})
  if(HEADRACE_WITH_CUDA AND arg_CUDA)
    set(kernels ${arg_CUDA})
    list(FILTER kernels INCLUDE REGEX "\\.cu$")
    set(host_code ${arg_CUDA})
    list(FILTER host_code EXCLUDE REGEX "\\.cu$")
    target_sources(${target} PRIVATE ${kernels})
    headrace_batches(${target} cuda ${host_code})
    target_link_libraries(${target} PRIVATE CUDA::cudart_static)
  endif()
  if(HEADRACE_WITH_OPENCL)
    headrace_batches(${target} opencl ${arg_OPENCL})
  endif()
  # The test of the planner goes through the kernels of all these.
  if(arg_PORTABLE OR arg_CUDA)
    set_property(GLOBAL APPEND PROPERTY HEADRACE_LIBRARIES_WITH_KERNELS ${target})
  endif()
endfunction()

# Defines `extern const char headrace::<variable>[]` as the text of the files that follow, which OpenCL compiles at
# run time. runtime/dialect.hpp comes first.
function(headrace_opencl_source target variable)
  if(NOT HEADRACE_WITH_OPENCL)
    return()
  endif()
  set(text "")
  foreach(path ${PROJECT_SOURCE_DIR}/src/runtime/dialect.hpp ${ARGN})
    cmake_path(ABSOLUTE_PATH path)
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${path})
    file(READ ${path} part)
    string(APPEND text "${part}")
  endforeach()
  string(REGEX REPLACE "#(pragma once|include)[^\n]*" "" text "${text}")
  set(output ${CMAKE_CURRENT_BINARY_DIR}/${variable}.cpp)
  file(CONFIGURE OUTPUT ${output} @ONLY
    CONTENT "namespace headrace {\nextern const char @variable@[] = R\"source(@text@)source\";\n}\n")
  target_sources(${target} PRIVATE ${output})
endfunction()

# A shared library shows only the symbols that match `pattern`. Its copies of Eigen's templates and of CUDA's
# runtime then cannot be mixed up with a program's own.
function(headrace_export_only target pattern)
  set(script ${CMAKE_CURRENT_BINARY_DIR}/${target}.map)
  file(CONFIGURE OUTPUT ${script} CONTENT "{ global: ${pattern}; local: *; };\n")
  target_link_options(${target} PRIVATE LINKER:--version-script=${script} LINKER:--as-needed)
  set_target_properties(${target} PROPERTIES LINK_DEPENDS ${script}
    LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
endfunction()
