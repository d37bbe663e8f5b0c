headrace_library(runtime
  SOURCES architectures.cpp ceiling_store.cpp ceilings.cpp context.cpp descriptions.cpp device.cpp device_names.cpp
    device_vector.cpp host_memory.cpp pci_link.cpp plan.cpp primitives.cpp
    cpu/cpu_device.cpp cpu/description.cpp cpu/host_pool.cpp
  CUDA cuda/check.cpp cuda/cuda_device.cpp cuda/description.cpp cuda/staging_ring.cpp cuda/device_code.cu
    cuda/primitives.cu
  OPENCL opencl/api.cpp opencl/description.cpp opencl/platforms.cpp opencl/program.cpp opencl/queue.cpp
  LINKS headrace_base)
