headrace_tests(match SOURCES answers_test.cpp data_test.cpp matcher_test.cpp rule_set_test.cpp ways.cpp
  LINKS headrace_match PkgConfig::RE2)
target_compile_definitions(test_match PRIVATE HEADRACE_SAVED_SETS="${CMAKE_CURRENT_SOURCE_DIR}/saved")
