headrace_tests(eigs SOURCES eigs_test.cpp panels_test.cpp LINKS Headrace::headrace test_support)
