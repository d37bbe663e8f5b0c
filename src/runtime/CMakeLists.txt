headrace_library(runtime
  SOURCES context.cpp device.cpp device_names.cpp device_vector.cpp host_memory.cpp primitives.cpp
    cpu/cpu_device.cpp cpu/host_pool.cpp
  CUDA cuda/check.cpp cuda/cuda_device.cpp cuda/staging_ring.cpp cuda/primitives.cu
  LINKS headrace_base)
