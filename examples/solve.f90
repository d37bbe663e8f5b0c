! Solves -u'' = 1 on (0, 1), with u = 0 at both ends, from CSR arrays that count from 1.
program solve
  use, intrinsic :: iso_c_binding, only: c_double, c_int32_t, c_ptr
  use, intrinsic :: iso_fortran_env, only: error_unit
  use headrace
  implicit none

  integer, parameter :: n = 999
  real(c_double), parameter :: h = 1.0_c_double / (n + 1)
  integer(c_int32_t) :: offsets(n + 1), columns(3 * n - 2)
  real(c_double) :: values(3 * n - 2), b(n), u(n)
  type(c_ptr) :: options, context, a, solver
  integer :: row, column, next, iterations

  next = 1
  do row = 1, n
    offsets(row) = next
    do column = max(row - 1, 1), min(row + 1, n)
      columns(next) = column
      values(next) = merge(2, -1, column == row) / h**2
      next = next + 1
    end do
  end do
  offsets(n + 1) = next
  b = 1

  call check(headrace_options_create(options))
  call check(headrace_options_set(options, 'rtol', 1e-9_c_double))
  call check(headrace_context_create(context))  ! a GPU if there is one
  call check(headrace_matrix_create(context, offsets, columns, values, a))
  call check(headrace_solver_create(a, solver, options))
  call check(headrace_solver_solve(solver, b, u))
  call check(headrace_solver_get(solver, 'iterations', iterations))
  print '(a, f8.6, a, i0, a)', 'u(0.5) = ', u((n + 1) / 2), ' after ', iterations, ' iterations'

  call headrace_solver_destroy(solver)
  call headrace_matrix_destroy(a)
  call headrace_context_destroy(context)
  call headrace_options_destroy(options)

contains

  subroutine check(code)
    integer, intent(in) :: code
    if (code == HEADRACE_SUCCESS) return
    write (error_unit, '(a)') headrace_last_error()
    error stop 1
  end subroutine

end program
