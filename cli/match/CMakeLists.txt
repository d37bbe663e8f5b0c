target_sources(headrace PRIVATE grammar.cpp match.cpp printer.cpp rules.cpp summary.cpp)
