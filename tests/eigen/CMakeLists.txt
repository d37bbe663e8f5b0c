headrace_tests(eigen SOURCES eigen_test.cpp LINKS Headrace::solve Headrace::gallery Eigen3::Eigen test_support)

# Eigen aligns its memory by each program's own -march. A template that a program shared with the static library
# would free what the other had allocated in another way.
add_test(NAME EigenAdapter.SharesNoTemplateWithTheProgram
  COMMAND ${CMAKE_NM} --defined-only $<TARGET_FILE:headrace_solve>)
set_tests_properties(EigenAdapter.SharesNoTemplateWithTheProgram PROPERTIES FAIL_REGULAR_EXPRESSION "5Eigen")
