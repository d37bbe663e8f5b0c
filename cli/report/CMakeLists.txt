target_sources(headrace PRIVATE facts.cpp page.cpp plots.cpp solve_page.cpp traffic.cpp)
