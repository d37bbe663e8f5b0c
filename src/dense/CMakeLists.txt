headrace_library(dense ALONE cpu/product.cpp LINKS headrace_runtime)
# Its kernel is half as fast without fused multiplications and additions.
target_compile_options(headrace_dense PRIVATE $<$<COMPILE_LANGUAGE:CXX>:-ffp-contract=fast>)
