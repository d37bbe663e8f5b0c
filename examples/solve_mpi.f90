! mpirun -n 3 example_solve_mpi_fortran
!
! Solves -u'' = 1 on (0, 1), with u = 0 at both ends. Each rank builds and holds only its own rows.
program solve_mpi
  use, intrinsic :: iso_c_binding, only: c_double, c_int32_t, c_ptr
  use, intrinsic :: iso_fortran_env, only: error_unit
  use mpi_f08
  use headrace
  implicit none

  integer, parameter :: n = 999, middle = (n + 1) / 2
  real(c_double), parameter :: h = 1.0_c_double / (n + 1)
  integer(c_int32_t) :: offsets(n + 1), columns(3 * n)
  real(c_double) :: values(3 * n), b(n), u(n)
  type(c_ptr) :: context, a, solver
  integer :: threading, rank, ranks, first, last, row, column, next

  call MPI_Init_thread(MPI_THREAD_FUNNELED, threading)
  call MPI_Comm_rank(MPI_COMM_WORLD, rank)
  call MPI_Comm_size(MPI_COMM_WORLD, ranks)
  first = n * rank / ranks + 1
  last = n * (rank + 1) / ranks

  next = 1
  do row = first, last
    offsets(row) = next
    do column = max(row - 1, 1), min(row + 1, n)
      columns(next) = column  ! in the whole matrix
      values(next) = merge(2, -1, column == row) / h**2
      next = next + 1
    end do
    b(row) = 1
  end do
  offsets(last + 1) = next

  call check(headrace_context_create_mpi(MPI_COMM_WORLD%MPI_VAL, context))
  call check(headrace_matrix_create(context, offsets(first:last + 1), columns(:next - 1), values(:next - 1), a))
  call check(headrace_solver_create(a, solver))
  call check(headrace_solver_solve(solver, b(first:last), u(first:last)))
  if (first <= middle .and. middle <= last) then
    print '(a, f8.6, a, i0, a, i0)', 'u(0.5) = ', u(middle), ' on rank ', rank, ' of ', ranks
  end if

  call headrace_solver_destroy(solver)
  call headrace_matrix_destroy(a)
  call headrace_context_destroy(context)
  call MPI_Finalize()

contains

  ! Every rank gets the same code, so all can end MPI.
  subroutine check(code)
    integer, intent(in) :: code
    if (code == HEADRACE_SUCCESS) return
    write (error_unit, '(a)') headrace_last_error()
    call MPI_Finalize()
    error stop 1
  end subroutine

end program
