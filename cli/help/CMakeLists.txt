headrace_batches(headrace host bash.cpp fish.cpp manual.cpp outline.cpp zsh.cpp)
