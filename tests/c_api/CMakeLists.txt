headrace_tests(c_api SOURCES c_api_test.cpp LINKS Headrace::c Headrace::gallery headrace_runtime test_support)
headrace_fortran_test(CApi.FortranModule test_fortran module_test.f90)
