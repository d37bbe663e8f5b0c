headrace_batches(headrace host facts.cpp page.cpp plots.cpp solve_page.cpp traffic.cpp)
