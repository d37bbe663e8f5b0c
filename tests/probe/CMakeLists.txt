headrace_tests(probe SOURCES cards_test.cpp ceilings_test.cpp measure_test.cpp LINKS headrace_probe)
