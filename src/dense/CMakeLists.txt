headrace_library(dense ALONE cpu/panel_products.cpp cpu/product.cpp PORTABLE panels.cpp LINKS headrace_runtime)
# Its kernels are half as fast without fused multiplications and additions.
target_compile_options(headrace_dense PRIVATE $<$<COMPILE_LANGUAGE:CXX>:-ffp-contract=fast>)
