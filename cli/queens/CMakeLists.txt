target_sources(headrace PRIVATE check.cpp count.cpp grammar.cpp puzzle.cpp solve.cpp)
