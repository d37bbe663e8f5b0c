headrace_tests(sparse SOURCES algebra_test.cpp complex_product_test.cpp huge_test.cpp import_test.cpp product_test.cpp row_sums_test.cpp update_test.cpp
  PORTABLE huge_matrix.cpp pattern_test.cpp
  LINKS headrace_distributed headrace_gallery test_support)
