headrace_batches(headrace host grammar.cpp)
if(HEADRACE_WITH_OPENGL)
  headrace_batches(headrace host figures.cpp frames.cpp inputs.cpp mesh_inputs.cpp mesh_view.cpp simulation.cpp
    summary.cpp view.cpp window.cpp)
  target_link_libraries(headrace PRIVATE headrace_view PNG::PNG)
endif()
