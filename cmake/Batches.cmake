# Compiles the files of a folder as one unit. A compiler spends several times as long on the standard headers as on a
# file of ours, and nvcc reads them three times. CMake's own unity builds leave CUDA out before version 3.31.

# Adds the files to the target, in one batch for each folder. `kind` names the batches, and sets them
# apart from those of other calls. Where it is `portable`, nvcc compiles them.
function(headrace_batches target kind)
  set(batches "")
  foreach(file IN LISTS ARGN)
    cmake_path(GET file PARENT_PATH folder)
    cmake_path(APPEND folder ${target}_${kind}.cpp OUTPUT_VARIABLE batch)
    list(APPEND batches ${batch})
    list(APPEND files_of_${batch} ${CMAKE_CURRENT_SOURCE_DIR}/${file})
  endforeach()
  list(REMOVE_DUPLICATES batches)

  set(units "")
  foreach(batch IN LISTS batches)
    list(LENGTH files_of_${batch} count)
    if(count EQUAL 1 OR NOT HEADRACE_BATCHES)
      list(APPEND units ${files_of_${batch}})
      continue()
    endif()
    # Without the checkout's path, so that a compiler cache serves every checkout.
    set(includes "")
    foreach(file IN LISTS files_of_${batch})
      cmake_path(RELATIVE_PATH file BASE_DIRECTORY ${PROJECT_SOURCE_DIR})
      string(APPEND includes "#include \"${file}\"\n")
    endforeach()
    file(CONFIGURE OUTPUT ${batch} CONTENT "${includes}")
    list(APPEND units ${CMAKE_CURRENT_BINARY_DIR}/${batch})
  endforeach()

  target_sources(${target} PRIVATE ${units})
  target_include_directories(${target} PRIVATE ${PROJECT_SOURCE_DIR})
  if(kind STREQUAL "portable" AND HEADRACE_WITH_CUDA AND units)
    set_source_files_properties(${units} PROPERTIES LANGUAGE CUDA)
    target_link_libraries(${target} PRIVATE CUDA::cudart_static)
  endif()
endfunction()
