add_executable(generate_unicode_tables syntax/generate_unicode_tables.cpp)
headrace_configure(generate_unicode_tables)
target_link_libraries(generate_unicode_tables PRIVATE ICU::uc)
set_target_properties(generate_unicode_tables PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
set(unicode_tables ${CMAKE_CURRENT_BINARY_DIR}/unicode_tables.cpp)
add_custom_command(OUTPUT ${unicode_tables} COMMAND generate_unicode_tables ${unicode_tables}
  DEPENDS generate_unicode_tables)

headrace_library(match
  SOURCES compile.cpp matcher.cpp raw_tables.cpp rule_document.cpp rule_set.cpp saved.cpp soundness.cpp
    syntax/length.cpp syntax/parse.cpp syntax/pattern_reader.cpp syntax/runes.cpp syntax/share_prefixes.cpp
    syntax/trim.cpp locate/searches.cpp
    automata/byte_graph.cpp automata/determinize.cpp automata/minimize.cpp automata/nfa.cpp
    automata/relaxation.cpp automata/rule_automata.cpp
    prefilter/literal_marker.cpp prefilter/literals.cpp prefilter/marker.cpp prefilter/prefilter.cpp
    prefilter/union_markers.cpp
    scan/courier.cpp scan/cpu_scanner.cpp scan/filter_pass.cpp scan/input.cpp scan/line_reader.cpp scan/plan.cpp
    scan/record_matcher.cpp scan/staged_scanner.cpp scan/uploader.cpp
  PORTABLE stages/gather.cpp stages/line_splitter.cpp stages/locations.cpp stages/long_records.cpp
    stages/pair_set.cpp stages/patterns.cpp stages/tables.cpp
  LINKS headrace_runtime)
target_sources(headrace_match PRIVATE ${unicode_tables})
