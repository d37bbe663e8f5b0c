headrace_batches(headrace host documents.cpp grammar.cpp match.cpp rules.cpp summary.cpp)

# These touch every line, and so are optimised more than the rest of the command.
add_library(headrace_match_lines OBJECT)
headrace_batches(headrace_match_lines host feed.cpp json_text.cpp paths.cpp printer.cpp selector.cpp whole_text.cpp)
headrace_configure(headrace_match_lines)
target_compile_definitions(headrace_match_lines PRIVATE HEADRACE_WITH_OPENGL=$<BOOL:${HEADRACE_WITH_OPENGL}>)
target_link_libraries(headrace_match_lines PRIVATE Headrace::headrace nlohmann_json::nlohmann_json)

target_link_libraries(headrace PRIVATE headrace_match_lines tomlplusplus::tomlplusplus ${headrace_yaml})
