headrace_tests(eigen SOURCES eigen_test.cpp LINKS Headrace::solve Headrace::gallery Eigen3::Eigen test_support)
