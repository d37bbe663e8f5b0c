headrace_library(probe
  SOURCES bus.cpp disturbance.cpp expected.cpp inventory.cpp lookups.cpp meanings.cpp measure.cpp streams.cpp
    survey.cpp working_sets.cpp cpu/rig.cpp
    cards/amd.cpp cards/describe.cpp cards/find.cpp cards/intel.cpp cards/nvidia.cpp
  CUDA cuda/launch.cu cuda/rig.cpp
  OPENCL opencl/rig.cpp
  LINKS headrace_runtime)
headrace_opencl_source(headrace_probe probe_opencl_source kernels.hpp opencl/entries.cl)
