headrace_library(solve
  SOURCES attempts.cpp diagnosis.cpp driver.cpp forecast.cpp names.cpp part_options.cpp part_solver.cpp
    preconditioners.cpp refinement.cpp refusals.cpp run.cpp solver.cpp strategy.cpp tracker.cpp user_operator.cpp
    amg/crossings.cpp amg/cycle.cpp amg/invert.cpp
    check/correction.cpp check/error_bounds.cpp check/precise_refinement.cpp check/shifted_factors.cpp
    check/singular.cpp check/verifier.cpp
    direct/cholesky.cpp direct/direct.cpp direct/lu.cpp
    krylov/krylov.cpp krylov/spectrum.cpp
  ALONE amg/cpu/galerkin.cpp krylov/cpu/cg_steps.cpp krylov/cpu/pipelined_step.cpp
  PORTABLE corrected_jacobi.cpp profile.cpp scaled_problem.cpp
    amg/aggregate.cpp amg/coarse_rows.cpp amg/dense_inverse.cpp amg/galerkin.cpp amg/hierarchy.cpp
    amg/level_matrix.cpp amg/multigrid.cpp amg/nodes.cpp amg/prolongator.cpp amg/split_sweep.cpp
    check/components.cpp check/error_size.cpp check/null_space.cpp check/precise_residual.cpp
    check/precise_step.cpp check/structure.cpp
    krylov/bicgstab.cpp krylov/cg.cpp krylov/gmres.cpp krylov/merged_cg.cpp krylov/minres.cpp
    krylov/pipelined_cg.cpp krylov/resident_cg.cpp krylov/vector_steps.cpp
  CUDA amg/cuda/galerkin.cu krylov/cuda/cg_steps.cu krylov/cuda/resident_cg.cu
  LINKS headrace_distributed)
target_link_libraries(headrace_solve PRIVATE Eigen3::Eigen)
# Eigen then refuses to compile its few parts under the LGPL, and starts no threads of its own.
target_compile_definitions(headrace_solve PRIVATE EIGEN_MPL2_ONLY EIGEN_DONT_PARALLELIZE)
# Under its own name, the linker would merge Eigen's templates with a program's, which may align differently.
target_compile_definitions(headrace_solve PRIVATE Eigen=HeadraceEigen)
