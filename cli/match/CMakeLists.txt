headrace_batches(headrace host grammar.cpp match.cpp printer.cpp rules.cpp summary.cpp)
