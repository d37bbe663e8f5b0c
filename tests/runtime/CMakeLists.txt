headrace_tests(runtime SOURCES plan_test.cpp runtime_test.cpp thread_governor_test.cpp LINKS headrace_runtime test_support)
if(HEADRACE_WITH_OPENCL)
  target_sources(test_runtime PRIVATE opencl_test.cpp)
  target_link_libraries(test_runtime PRIVATE headrace_probe)
endif()

if(HEADRACE_WITH_CUDA)
  # Every kernel of the project is linked in, and the test listens as each is registered with CUDA.
  get_property(libraries GLOBAL PROPERTY HEADRACE_LIBRARIES_WITH_KERNELS)
  list(TRANSFORM libraries REPLACE ".+" "$<TARGET_OBJECTS:\\0>" OUTPUT_VARIABLE objects)
  headrace_tests(occupancy SOURCES occupancy_test.cpp LINKS ${libraries} CUDA::cudart_static)
  target_sources(test_occupancy PRIVATE ${objects})
  target_link_options(test_occupancy PRIVATE LINKER:--wrap=__cudaRegisterFunction)
endif()
