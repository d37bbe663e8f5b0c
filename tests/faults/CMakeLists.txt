headrace_tests(faults SOURCES memory_test.cpp stop_test.cpp threads_test.cpp jobs.cpp
  LINKS Headrace::headrace test_support test_allocations)
