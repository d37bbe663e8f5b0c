headrace_tests(queens SOURCES count_test.cpp oracle.cpp repair_test.cpp solve_test.cpp starts_test.cpp
  LINKS headrace_queens headrace_probe headrace_io)
