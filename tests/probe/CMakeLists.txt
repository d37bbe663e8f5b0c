headrace_tests(probe SOURCES ceilings_test.cpp measure_test.cpp LINKS headrace_probe)
