headrace_tests(distributed SOURCES split_matrix_test.cpp split_solve_test.cpp LINKS Headrace::headrace test_support)

if(HEADRACE_WITH_MPI)
  headrace_test_program(mpi SOURCES mpi_test.cpp LINKS Headrace::headrace Headrace::mpi test_support)
  add_test(NAME Ranks.cpu COMMAND ${headrace_mpirun} 4 $<TARGET_FILE:test_mpi> cpu)
  add_test(NAME Ranks.cuda COMMAND ${headrace_mpirun} 3 $<TARGET_FILE:test_mpi> cuda)
  # NCCL takes two ranks on one card where they seem to be on different hosts.
  add_test(NAME Ranks.nccl COMMAND ${headrace_mpirun} 2 sh -c
    "NCCL_SOCKET_IFNAME=lo NCCL_IB_DISABLE=1 NCCL_HOSTID=h$OMPI_COMM_WORLD_RANK exec \"$0\" cuda nccl"
    $<TARGET_FILE:test_mpi>)
  set_tests_properties(Ranks.cuda Ranks.nccl PROPERTIES SKIP_REGULAR_EXPRESSION "skipped all: ")
endif()
