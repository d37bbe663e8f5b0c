headrace_library(dense ALONE cpu/product.cpp CUDA cuda/cublas.cpp LINKS headrace_runtime)
target_link_libraries(headrace_dense PRIVATE ${CMAKE_DL_LIBS})
# Its kernel is half as fast without fused multiplications and additions.
target_compile_options(headrace_dense PRIVATE $<$<COMPILE_LANGUAGE:CXX>:-ffp-contract=fast>)
