headrace_library(solve
  SOURCES condition.cpp diagnosis.cpp names.cpp refinement.cpp solver.cpp user_operator.cpp cpu/cg_steps.cpp
  PORTABLE cg.cpp resident_cg.cpp scaled_problem.cpp
  CUDA cuda/cg_steps.cu cuda/resident_cg.cu
  LINKS headrace_sparse)
