headrace_tests(solve SOURCES bad_input_test.cpp cg_test.cpp extension_test.cpp LINKS Headrace::headrace test_support)
