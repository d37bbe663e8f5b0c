headrace_library(queens
  SOURCES exact_search.cpp givens.cpp
    count/checkpoint.cpp count/count.cpp count/frame_counter.cpp count/frames.cpp
    rigs/choose.cpp rigs/cpu_rig.cpp
    search/complete.cpp search/last_resort.cpp search/repair.cpp search/searcher.cpp search/solve.cpp
  CUDA rigs/cuda_kernels.cu rigs/cuda_rig.cpp
  OPENCL rigs/opencl_rig.cpp
  LINKS headrace_runtime)
headrace_opencl_source(headrace_queens queens_opencl_source
  kernels/common.hpp kernels/backtrack.hpp kernels/board.hpp kernels/claims.hpp kernels/sift.hpp
  kernels/local_search.hpp kernels/entries.cl)
