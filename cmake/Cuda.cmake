# Sets HEADRACE_WITH_CUDA, and enables the language where a recent enough toolkit exists.

set(HEADRACE_WITH_CUDA OFF)
set(headrace_oldest_cuda 12.4)

if(HEADRACE_CUDA)
  # The toolkit's installer does not put nvcc on PATH.
  if(NOT CMAKE_CUDA_COMPILER AND NOT DEFINED ENV{CUDACXX})
    find_program(HEADRACE_NVCC nvcc PATHS ENV CUDA_HOME ENV CUDA_PATH /usr/local/cuda PATH_SUFFIXES bin)
    if(HEADRACE_NVCC)
      set(ENV{CUDACXX} ${HEADRACE_NVCC})
    endif()
  endif()
  include(CheckLanguage)
  check_language(CUDA)
  if(CMAKE_CUDA_COMPILER)
    block(PROPAGATE CUDAToolkit_FOUND)
      # Asked for as 3.25, Debian 12's CMake fails on a toolkit that has no nvToolsExt, such as CUDA 13.
      set(CMAKE_MINIMUM_REQUIRED_VERSION 3.24)
      find_package(CUDAToolkit ${headrace_oldest_cuda} QUIET)
    endblock()
  endif()

  if(CMAKE_CUDA_COMPILER AND CUDAToolkit_FOUND)
    # Code for 8.0 also runs on 8.6 and 8.9, and the driver compiles the PTX of 9.0 for later cards.
    if(NOT DEFINED CMAKE_CUDA_ARCHITECTURES AND NOT DEFINED ENV{CUDAARCHS})
      set(CMAKE_CUDA_ARCHITECTURES 75-real 80-real 90)
    endif()
    enable_language(CUDA)
    if(CMAKE_VERSION VERSION_LESS 3.25.2)
      # Debian 12's CMake predates nvcc's C++20.
      set(CMAKE_CUDA20_STANDARD_COMPILE_OPTION -std=c++20)
      set(CMAKE_CUDA20_EXTENSION_COMPILE_OPTION -std=c++20)
      list(APPEND CMAKE_CUDA_COMPILE_FEATURES cuda_std_20)
    endif()
    set(HEADRACE_WITH_CUDA ON)
  elseif(HEADRACE_CUDA STREQUAL "AUTO")
    # Forget the failed search, so that a toolkit installed later is found.
    unset(CMAKE_CUDA_COMPILER CACHE)
    message(STATUS "No CUDA toolkit ${headrace_oldest_cuda} or later: building the CPU back end alone")
  else()
    message(FATAL_ERROR "HEADRACE_CUDA is ON, but no CUDA toolkit ${headrace_oldest_cuda} or later was found")
  endif()
endif()
