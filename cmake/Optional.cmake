# Sets HEADRACE_WITH_MPI, HEADRACE_WITH_METIS, HEADRACE_WITH_OPENCL and HEADRACE_WITH_OPENGL.

# `wanted` is ON, OFF or AUTO.
function(headrace_decide part wanted is_found package)
  if(wanted AND is_found)
    set(HEADRACE_WITH_${part} ON PARENT_SCOPE)
  elseif(wanted AND NOT wanted STREQUAL "AUTO")
    message(FATAL_ERROR "HEADRACE_${part} is ON, but it was not found: install ${package}")
  else()
    set(HEADRACE_WITH_${part} OFF PARENT_SCOPE)
  endif()
endfunction()

if(HEADRACE_MPI)
  # Only MPI's C functions are used.
  set(MPI_CXX_SKIP_MPICXX ON)
  find_package(MPI QUIET COMPONENTS CXX)
endif()
headrace_decide(MPI ${HEADRACE_MPI} "${MPI_FOUND}" libopenmpi-dev)

set(metis_is_found OFF)
if(HEADRACE_METIS)
  find_path(METIS_INCLUDE_DIR metis.h)
  find_library(METIS_LIBRARY metis)
  if(METIS_INCLUDE_DIR AND METIS_LIBRARY)
    set(metis_is_found ON)
  endif()
endif()
headrace_decide(METIS ${HEADRACE_METIS} ${metis_is_found} libmetis-dev)

# The library is loaded at run time, so a build needs the headers alone.
if(HEADRACE_OPENCL)
  find_path(HEADRACE_OPENCL_INCLUDE_DIR CL/cl_icd.h)
endif()
headrace_decide(OPENCL ${HEADRACE_OPENCL} "${HEADRACE_OPENCL_INCLUDE_DIR}" opencl-c-headers)

# libepoxy loads OpenGL and EGL at run time, as the command does GLFW.
set(opengl_is_found OFF)
if(HEADRACE_OPENGL)
  find_path(HEADRACE_EPOXY_INCLUDE_DIR epoxy/egl.h)
  find_library(HEADRACE_EPOXY_LIBRARY epoxy)
  find_path(HEADRACE_GLFW_INCLUDE_DIR GLFW/glfw3.h)
  find_package(PNG QUIET)
  if(HEADRACE_EPOXY_INCLUDE_DIR AND HEADRACE_EPOXY_LIBRARY
      AND (NOT HEADRACE_BUILD_CLI OR (HEADRACE_GLFW_INCLUDE_DIR AND PNG_FOUND)))
    set(opengl_is_found ON)
    set(HEADRACE_OPENGL_INCLUDE_DIRS ${HEADRACE_EPOXY_INCLUDE_DIR} ${HEADRACE_GLFW_INCLUDE_DIR})
    list(FILTER HEADRACE_OPENGL_INCLUDE_DIRS EXCLUDE REGEX "NOTFOUND$|^/usr/include$")
  endif()
endif()
headrace_decide(OPENGL ${HEADRACE_OPENGL} ${opengl_is_found} "libepoxy-dev, libglfw3-dev and libpng-dev")
