headrace_library(sparse
  SOURCES matrix_data.cpp refusals.cpp layouts/choose.cpp spmm/spmm.cpp
  ALONE cpu/csr.cpp cpu/diagonals.cpp cpu/ellrt.cpp cpu/plain_sweep.cpp cpu/row_sums.cpp cpu/slices.cpp
    cpu/spmm.cpp
  PORTABLE algebra.cpp block_matrix.cpp colouring.cpp conversion.cpp import.cpp node_pattern.cpp nodes.cpp real_form.cpp
    reorder.cpp multivector.cpp summary.cpp survey.cpp
    layouts/csr.cpp layouts/diagonals.cpp layouts/ellrt.cpp layouts/long_rows.cpp layouts/slice_plan.cpp
    layouts/products.cpp layouts/slices.cpp
  CUDA cuda/csr.cu cuda/diagonals.cu cuda/ellrt.cu cuda/long_rows.cu cuda/plain_sweep.cu cuda/slices.cu
    cuda/spmm.cu
  LINKS headrace_runtime)
