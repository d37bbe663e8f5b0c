! Calls each procedure of the Fortran module.
module watching
  use, intrinsic :: iso_c_binding
  implicit none
contains
  integer(c_int) function count_calls(iterations, relative_residual, user_data) bind(c)
    integer(c_int64_t), value :: iterations
    real(c_double), value :: relative_residual
    type(c_ptr), value :: user_data
    integer, pointer :: calls
    call c_f_pointer(user_data, calls)
    calls = calls + 1
    count_calls = merge(0, 1, iterations >= 0 .and. relative_residual >= 0)
  end function

  integer(c_int) function count_shares(share, user_data) bind(c)
    real(c_double), value :: share
    type(c_ptr), value :: user_data
    count_shares = count_calls(0_c_int64_t, share, user_data)
  end function
end module

program module_test
  use, intrinsic :: iso_c_binding
  use headrace
  use watching
  implicit none

  integer, parameter :: n = 200
  integer(c_int32_t) :: offsets(n + 1), columns(3 * n - 2)
  real(c_double) :: values(3 * n - 2), known(n, 2), b(n, 2), x(n, 2), spaced(2 * n), residual
  real(c_double), allocatable :: history(:)
  character(:), allocatable :: text
  character(len=20) :: padded = 'jacobi'
  type(c_ptr) :: options, context, a, solver
  integer :: row, column, next, iterations
  integer, target :: calls = 0, shares = 0
  complex(c_double_complex) :: determinant_sign
  real(c_double) :: logarithm

  next = 1
  do row = 1, n
    offsets(row) = next
    do column = max(row - 1, 1), min(row + 1, n)
      columns(next) = column
      values(next) = merge(2.01_c_double, -1.0_c_double, column == row)
      next = next + 1
    end do
    known(row, :) = [0.0_c_double, sin(real(row, c_double)**2)]
  end do
  offsets(n + 1) = next

  call check_modes_and_fits()
  call expect(len(headrace_version()) >= 5, 'the version')
  call check(headrace_options_create(options))
  call check(headrace_options_set(options, 'device', 'cpu'))
  call check(headrace_options_set(options, 'precond', padded))
  call check(headrace_options_set(options, 'threads', 1))
  call check(headrace_options_set(options, 'rtol', 1e-12_c_double))
  call check(headrace_options_set(options, 'coordinates', transpose(known)))
  call check(headrace_options_set_stream(options, c_null_ptr))
  call check(headrace_options_set_monitor(options, count_calls, c_loc(calls)))
  call check(headrace_options_set_factor_monitor(options, count_shares, c_loc(shares)))
  call check(headrace_context_create(context, options))
  call check(headrace_context_get_device(context, text))
  call expect(text == 'cpu', 'the device')

  call refused(headrace_matrix_create(context, offsets, columns + 1, values, a), 'column_indices(596) is 201')
  call refused(headrace_matrix_create(context, offsets, columns, values(2:), a), 'count of values')
  call check(headrace_matrix_create(context, int(offsets - 1, c_int64_t), columns - 1, values, a, base=0))
  call check(headrace_matrix_multiply(a, known(:, 1), b(:, 1)))
  call check(headrace_matrix_multiply(a, known(:, 2), b(:, 2)))
  call check(headrace_context_synchronize(context))
  call headrace_matrix_destroy(a)
  call check(headrace_matrix_create(context, int(offsets, c_int64_t), int(columns, c_int64_t), 3 * values, a))
  call check(headrace_matrix_update_values(a, values))

  call check(headrace_solver_create(a, solver, options))
  call check(headrace_solver_solve(solver, b, x))
  call expect(maxval(abs(x - known)) < 1e-8, 'two columns')
  call expect(calls > 0, 'the monitor')
  call check(headrace_solver_log_determinant(solver, determinant_sign, logarithm))
  call expect(abs(determinant_sign - 1) < 1e-15 .and. abs(logarithm - 21.6994) < 1e-3, 'the determinant')
  call expect(shares > 0, 'the monitor of the factors')
  call check(headrace_solver_get(solver, 'iterations', iterations, column=2))
  call check(headrace_solver_get(solver, 'history', history, column=2))
  call expect(iterations > 0 .and. size(history) == iterations + 1, 'the history')
  call check(headrace_solver_get(solver, 'relative_residual', residual, column=2))
  call expect(residual > 0 .and. residual <= 1e-12_c_double, 'the residual')
  call check(headrace_solver_get(solver, 'precond', text))
  call expect(text == 'jacobi', 'the preconditioner')
  call refused(headrace_solver_get(solver, 'status', text, column=3), 'no such right-hand side')

  call check(headrace_solver_update_values(solver, 2 * values))
  call check(headrace_solver_solve(solver, b(:, 2), spaced(::2), guess=known(:, 2) / 2))
  call check(headrace_solver_get(solver, 'iterations', iterations))
  call expect(iterations == 0 .and. maxval(abs(2 * spaced(::2) - known(:, 2))) < 1e-8, 'the guess')
  call refused(headrace_solver_solve(solver, b(:, 2), spaced), 'x has the wrong length')
  call refused(headrace_solver_solve(a, b, x), 'another kind')

  call check_sections()
  call check_single_precision()
  call check_complex_values()

  call headrace_solver_destroy(solver)
  call headrace_matrix_destroy(a)
  call headrace_context_destroy(context)
  call headrace_options_destroy(options)
  deallocate(text, history)

contains

  ! The matrix is 2 * values here, so x is known / 2.
  subroutine check_sections()
    type node
      real(c_double) :: load, shift, start
    end type
    type(node) :: nodes(n)
    real(c_double) :: by_rows(2, n), wide(n + 1, 2)
    nodes%load = b(:, 2)
    nodes%shift = 0
    nodes%start = known(:, 2) / 2
    call check(headrace_solver_solve(solver, nodes%load, nodes%shift, guess=nodes%start))
    call check(headrace_solver_get(solver, 'iterations', iterations))
    call expect(iterations == 0 .and. maxval(abs(nodes%shift - nodes%start)) < 1e-8, 'components')
    call check(headrace_matrix_multiply(a, nodes%start, nodes%shift))
    call expect(maxval(abs(nodes%shift - b(:, 2))) < 1e-12, 'a product of components')
    by_rows = transpose(b)
    call check(headrace_solver_solve(solver, transpose(by_rows), wide(n:1:-1, :)))
    call expect(maxval(abs(2 * wide(n:1:-1, :) - known)) < 1e-8, 'a transpose and a section')
    call solve_from(by_rows(2, :), wide(:n, 1))
    call expect(maxval(abs(2 * wide(:n, 1) - known(:, 2))) < 1e-8, 'dummy arguments')
  end subroutine

  subroutine solve_from(rhs, solution, guess)
    real(c_double), intent(in) :: rhs(:)
    real(c_double), intent(inout) :: solution(:)
    real(c_double), intent(in), optional :: guess(:)
    call check(headrace_solver_solve(solver, rhs, solution, guess))
  end subroutine

  subroutine check_single_precision()
    real(c_float) :: narrow(n, 2), rounded(n, 2)
    type(c_ptr) :: single, own
    narrow = real(b, c_float)
    call check(headrace_options_set(options, 'coordinates', transpose(narrow)))
    call check(headrace_matrix_create(context, offsets, columns, real(3 * values, c_float), single))
    call check(headrace_solver_create(single, own, options))
    call check(headrace_solver_update_values(own, real(values, c_float)))
    call check(headrace_solver_solve(own, narrow, x))
    call check(headrace_solver_solve(own, narrow, rounded))
    call expect(maxval(abs(x - known)) < 1e-4 .and. maxval(abs(rounded - x)) < 1e-7, 'single precision')
    call check(headrace_matrix_multiply(single, x(:, 2), rounded(:, 1)))
    call expect(maxval(abs(rounded(:, 1) - narrow(:, 2))) < 1e-8, 'a product in single precision')
    call refused(headrace_matrix_update_values(single, cmplx(values, 1, c_float)), 'the matrix is real')
    call headrace_solver_destroy(own)
    call headrace_matrix_destroy(single)
  end subroutine

  subroutine check_complex_values()
    complex(c_double_complex), parameter :: factor = (0.5, 2), phase = (3, -1)
    complex(c_double_complex) :: z(n, 2)
    complex(c_float_complex) :: rounded(n)
    type(c_ptr) :: turned, own
    call check(headrace_solver_solve(solver, phase * b, z))
    call expect(maxval(abs(2 * z - phase * known)) < 1e-8, 'a complex b for a real matrix')
    call check(headrace_matrix_create(context, int(offsets, c_int64_t), columns, cmplx(values, 1, c_float), turned))
    call check(headrace_matrix_update_values(turned, factor * values))
    call check(headrace_matrix_multiply(turned, known(:, 2), rounded))
    call expect(maxval(abs(rounded - factor * b(:, 2))) < 1e-6, 'a complex product')
    call check(headrace_solver_create(turned, own))
    call check(headrace_solver_solve(own, b, z, options=options))
    call expect(maxval(abs(factor * z - known)) < 1e-8, 'a complex matrix')
    call check(headrace_solver_solve(own, rounded, z(:, 1), guess=z(:, 2)))
    call expect(maxval(abs(z(:, 1) - known(:, 2))) < 1e-4, 'a complex b in single precision')
    call refused(headrace_solver_solve(own, b, x), 'complex')
    call headrace_solver_destroy(own)
    call headrace_matrix_destroy(turned)
  end subroutine

  subroutine check_modes_and_fits()
    type(c_ptr) :: own_context, own, report
    real(c_double) :: found(3), alone(3), modes(n, 3), fitted(n, 2), loads(n, 2), proven
    real(c_double), allocatable :: norms(:)
    integer :: i
    call check(headrace_context_create(own_context))
    call check(headrace_matrix_create(own_context, offsets, columns, &
      [(merge(2.0_c_double, -1.0_c_double, mod(i, 3) == 1), i = 1, size(columns))], own))
    call check(headrace_eigs(own, found, modes, report=report))
    call expect(maxval(abs(found - 2 + 2 * cos([1, 2, 3] * acos(-1.0_c_double) / (n + 1)))) < 1e-12, 'eigenvalues')
    call expect(maxval(abs(sum(modes**2, 1) - 1)) < 1e-12, 'eigenvectors')
    call check(headrace_report_get(report, 'is_count_proven', proven))
    call check(headrace_report_get(report, 'method', text))
    call expect(proven > 0 .and. text == 'shift-invert', 'the report of eigs')
    call headrace_report_destroy(report)
    call check(headrace_eigs(own, alone, mass=own))
    call expect(maxval(abs(alone - 1)) < 1e-9, 'eigenvalues alone, with a mass')
    call refused(headrace_eigs(own, found, modes(:, :2)), 'wrong length')

    do i = 1, 2
      call check(headrace_matrix_multiply(own, known(:, i), loads(:, i)))
    end do
    call check(headrace_lstsq(own, loads, fitted, report=report))
    call expect(maxval(abs(fitted - known)) < 1e-6, 'two fits')
    call check(headrace_report_get(report, 'residual_norms', norms))
    call expect(size(norms) == 2 .and. maxval(norms) < 1e-8, 'the report of lstsq')
    call headrace_report_destroy(report)
    call check(headrace_lstsq(own, loads(:, 2), fitted(:, 1)))
    call expect(maxval(abs(fitted(:, 1) - known(:, 2))) < 1e-6, 'one fit')
    call headrace_matrix_destroy(own)
    call headrace_context_destroy(own_context)
  end subroutine

  subroutine expect(holds, what)
    logical, intent(in) :: holds
    character(*), intent(in) :: what
    if (holds) return
    print '(2a)', 'failed: ', what
    error stop 1
  end subroutine

  subroutine check(code)
    integer, intent(in) :: code
    call expect(code == HEADRACE_SUCCESS, headrace_last_error())
  end subroutine

  subroutine refused(code, cause)
    integer, intent(in) :: code
    character(*), intent(in) :: cause
    character(:), allocatable :: message
    message = headrace_last_error()
    call expect(code == HEADRACE_INPUT_ERROR .and. index(message, cause) > 0, cause // ', but ' // message)
  end subroutine

end program
