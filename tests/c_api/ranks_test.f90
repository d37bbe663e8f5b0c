! The Fortran module under mpirun, with integer communicators. Of three ranks, the middle one has no rows.
program ranks_test
  use, intrinsic :: iso_c_binding
  use mpi
  use headrace
  implicit none

  integer, parameter :: n = 500
  integer(c_int64_t), allocatable :: offsets(:), columns(:)
  real(c_double), allocatable :: values(:), known(:, :), b(:, :), x(:, :)
  type(c_ptr) :: options, context, a, solver
  integer :: status, threading, rank, ranks, first, last, row, column

  call refused(headrace_context_create_mpi(MPI_COMM_WORLD, context), 'call MPI_Init_thread first')
  call MPI_Init_thread(MPI_THREAD_FUNNELED, threading, status)
  call MPI_Comm_rank(MPI_COMM_WORLD, rank, status)
  call MPI_Comm_size(MPI_COMM_WORLD, ranks, status)
  call refused(headrace_context_create_mpi(MPI_COMM_NULL, context), 'MPI_COMM_NULL')
  call refused(headrace_context_create_mpi(12345, context), 'none that MPI knows')

  first = merge(1, 201, rank == 0)
  last = merge(n, 200, rank == ranks - 1)
  offsets = [1]
  allocate(columns(0), values(0), known(first:last, 2), b(first:last, 2), x(first:last, 2))
  do row = first, last
    columns = [columns, (int(column, c_int64_t), column = max(row - 1, 1), min(row + 1, n))]
    values = [values, (merge(2.5_c_double, -1.0_c_double, column == row), column = max(row - 1, 1), min(row + 1, n))]
    offsets = [offsets, size(values, kind=c_int64_t) + 1]
    known(row, :) = [1, row]
    b(row, :) = known(row, :) / 2
    if (row == 1) b(row, 1) = 1.5
    if (row == n) b(row, :) = b(row, :) + [1, n + 1]
  end do

  call check(headrace_options_create(options))
  call check(headrace_options_set(options, 'device', 'cpu'))
  call check(headrace_options_set(options, 'rtol', 1e-12_c_double))
  call check(headrace_context_create_mpi(MPI_COMM_WORLD, context, options))

  if (rank == 0) columns(1) = 0
  call refused(headrace_matrix_create(context, offsets, columns, values, a), 'on rank 0, column_indices(1) is 0')
  if (rank == 0) columns(1) = 1
  call check(headrace_matrix_create(context, offsets, columns, values, a))
  call check(headrace_solver_create(a, solver, options))
  call check(headrace_solver_solve(solver, b, x))
  call expect(all(abs(x - known) < 1e-7), 'two right-hand sides')

  call refused(headrace_solver_solve(solver, b(:, 1), x(max(first, 2):, 1)), '199')
  call check(headrace_solver_update_values(solver, 2 * values))
  call check(headrace_solver_solve(solver, b(:, 2), x(:, 2), guess=known(:, 1)))
  call expect(all(abs(2 * x(:, 2) - known(:, 2)) < 1e-7), 'new values')

  call headrace_solver_destroy(solver)
  call headrace_matrix_destroy(a)
  call headrace_context_destroy(context)
  call headrace_options_destroy(options)
  call MPI_Finalize(status)

contains

  subroutine expect(holds, what)
    logical, intent(in) :: holds
    character(*), intent(in) :: what
    if (.not. holds) error stop 'failed: ' // what
  end subroutine

  subroutine check(code)
    integer, intent(in) :: code
    call expect(code == HEADRACE_SUCCESS, headrace_last_error())
  end subroutine

  subroutine refused(code, words)
    integer, intent(in) :: code
    character(*), intent(in) :: words
    character(:), allocatable :: message
    message = headrace_last_error()
    call expect(code == HEADRACE_INPUT_ERROR .and. index(message, words) > 0, words // ', in: ' // message)
  end subroutine

end program
