headrace_tests(runtime SOURCES runtime_test.cpp LINKS headrace_runtime test_support)
