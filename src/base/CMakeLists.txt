headrace_library(base SOURCES format.cpp host_array.cpp memory_limit.cpp thread_governor.cpp threads.cpp
  version.cpp)
set_source_files_properties(version.cpp PROPERTIES COMPILE_DEFINITIONS HEADRACE_VERSION="${PROJECT_VERSION}")
