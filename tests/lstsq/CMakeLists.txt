headrace_tests(lstsq SOURCES lstsq_test.cpp LINKS Headrace::headrace test_support)
