headrace_batches(headrace host check.cpp count.cpp grammar.cpp puzzle.cpp solve.cpp)
