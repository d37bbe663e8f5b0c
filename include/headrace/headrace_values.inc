! The body of headrace.f90's module for one type of values. The input arrays that have no type here get it from
! that module's implicit statement, and `own_type` is its number.
  private
  public :: headrace_options_set, headrace_matrix_create, headrace_matrix_update_values
  public :: headrace_matrix_multiply, headrace_solver_update_values, headrace_solver_solve
  public :: headrace_eigs, headrace_lstsq

  interface headrace_options_set
    module procedure set_array
  end interface
  interface headrace_matrix_create
    module procedure create_32, create_64, create_64_32
  end interface
  interface headrace_matrix_update_values
    module procedure update_matrix
  end interface
  interface headrace_matrix_multiply
    module procedure multiply_to_float32, multiply_to_float64, multiply_to_complex64, multiply_to_complex128
  end interface
  interface headrace_solver_update_values
    module procedure update_solver
  end interface
  interface headrace_solver_solve
    module procedure solve_to_float32, solve_to_float64, solve_to_complex64, solve_to_complex128
    module procedure solve_many_to_float32, solve_many_to_float64, solve_many_to_complex64, solve_many_to_complex128
  end interface
  interface headrace_eigs
    module procedure eigenpairs
  end interface
  interface headrace_lstsq
    module procedure fit, fit_many
  end interface

contains

  ! A column is a node's coordinates, or a near-null vector.
  integer function set_array(options, name, values) result(code)
    type(c_ptr), intent(in) :: options
    character(*), intent(in) :: name
    dimension :: values(:, :)
    intent(in) :: values
    code = c_set_array(options, to_c(name), own_type, values, length_of(values))
    if (code == 0 .and. name == 'coordinates') then
      code = c_set_number(options, to_c('dimensions'), real(size(values, 1), c_double))
    end if
  end function

  ! The matrix has a row fewer than there are offsets, and is square unless told. The shorter of the other
  ! two arrays is the count of entries, which the last offset must match.
  integer function create_32(context, row_offsets, column_indices, values, matrix, options, columns, base)
    type(c_ptr), intent(in) :: context
    integer(c_int32_t), intent(in) :: row_offsets(:)
    integer(c_int32_t), intent(in) :: column_indices(:)
    dimension :: values(:)
    intent(in) :: values
    type(c_ptr), intent(out) :: matrix
    type(c_ptr), intent(in), optional :: options
    integer, intent(in), optional :: columns, base
    create_32 = c_create(context, length_of(row_offsets) - 1, given_or(columns, SQUARE), &
      min(length_of(column_indices), length_of(values)), INT32, row_offsets, INT32, column_indices, own_type, &
      values, int(given_or(base, 1), c_int), or_null(options), matrix)
  end function

  integer function create_64(context, row_offsets, column_indices, values, matrix, options, columns, base)
    type(c_ptr), intent(in) :: context
    integer(c_int64_t), intent(in) :: row_offsets(:)
    integer(c_int64_t), intent(in) :: column_indices(:)
    dimension :: values(:)
    intent(in) :: values
    type(c_ptr), intent(out) :: matrix
    type(c_ptr), intent(in), optional :: options
    integer, intent(in), optional :: columns, base
    create_64 = c_create(context, length_of(row_offsets) - 1, given_or(columns, SQUARE), &
      min(length_of(column_indices), length_of(values)), INT64, row_offsets, INT64, column_indices, own_type, &
      values, int(given_or(base, 1), c_int), or_null(options), matrix)
  end function

  integer function create_64_32(context, row_offsets, column_indices, values, matrix, options, columns, base)
    type(c_ptr), intent(in) :: context
    integer(c_int64_t), intent(in) :: row_offsets(:)
    integer(c_int32_t), intent(in) :: column_indices(:)
    dimension :: values(:)
    intent(in) :: values
    type(c_ptr), intent(out) :: matrix
    type(c_ptr), intent(in), optional :: options
    integer, intent(in), optional :: columns, base
    create_64_32 = c_create(context, length_of(row_offsets) - 1, given_or(columns, SQUARE), &
      min(length_of(column_indices), length_of(values)), INT64, row_offsets, INT32, column_indices, own_type, &
      values, int(given_or(base, 1), c_int), or_null(options), matrix)
  end function

  integer function update_matrix(matrix, values) result(code)
    type(c_ptr), intent(in) :: matrix
    dimension :: values(:)
    intent(in) :: values
    code = c_matrix_update(matrix, own_type, values, length_of(values))
  end function

  integer function update_solver(solver, values, options) result(code)
    type(c_ptr), intent(in) :: solver
    dimension :: values(:)
    intent(in) :: values
    type(c_ptr), intent(in), optional :: options
    code = c_solver_update(solver, own_type, values, length_of(values), or_null(options))
  end function

  integer function multiply_to_float32(matrix, x, y) result(code)
    type(c_ptr), intent(in) :: matrix
    dimension :: x(:)
    intent(in) :: x
    real(c_float), intent(inout) :: y(:)
    code = c_multiply(matrix, own_type, x, length_of(x), FLOAT32, y, length_of(y))
  end function

  integer function multiply_to_float64(matrix, x, y) result(code)
    type(c_ptr), intent(in) :: matrix
    dimension :: x(:)
    intent(in) :: x
    real(c_double), intent(inout) :: y(:)
    code = c_multiply(matrix, own_type, x, length_of(x), FLOAT64, y, length_of(y))
  end function

  integer function multiply_to_complex64(matrix, x, y) result(code)
    type(c_ptr), intent(in) :: matrix
    dimension :: x(:)
    intent(in) :: x
    complex(c_float_complex), intent(inout) :: y(:)
    code = c_multiply(matrix, own_type, x, length_of(x), COMPLEX64, y, length_of(y))
  end function

  integer function multiply_to_complex128(matrix, x, y) result(code)
    type(c_ptr), intent(in) :: matrix
    dimension :: x(:)
    intent(in) :: x
    complex(c_double_complex), intent(inout) :: y(:)
    code = c_multiply(matrix, own_type, x, length_of(x), COMPLEX128, y, length_of(y))
  end function

  integer function solve_to_float32(solver, b, x, guess, options) result(code)
    type(c_ptr), intent(in) :: solver
    dimension :: b(:)
    intent(in) :: b
    real(c_float), intent(inout) :: x(:)
    real(c_float), intent(in), optional :: guess(:)
    type(c_ptr), intent(in), optional :: options
    code = c_solve(solver, 1_c_int64_t, own_type, b, length_of(b), FLOAT32, x, length_of(x), &
      FLOAT32, guess, length_of(guess), or_null(options))
  end function

  integer function solve_to_float64(solver, b, x, guess, options) result(code)
    type(c_ptr), intent(in) :: solver
    dimension :: b(:)
    intent(in) :: b
    real(c_double), intent(inout) :: x(:)
    real(c_double), intent(in), optional :: guess(:)
    type(c_ptr), intent(in), optional :: options
    code = c_solve(solver, 1_c_int64_t, own_type, b, length_of(b), FLOAT64, x, length_of(x), &
      FLOAT64, guess, length_of(guess), or_null(options))
  end function

  integer function solve_to_complex64(solver, b, x, guess, options) result(code)
    type(c_ptr), intent(in) :: solver
    dimension :: b(:)
    intent(in) :: b
    complex(c_float_complex), intent(inout) :: x(:)
    complex(c_float_complex), intent(in), optional :: guess(:)
    type(c_ptr), intent(in), optional :: options
    code = c_solve(solver, 1_c_int64_t, own_type, b, length_of(b), COMPLEX64, x, length_of(x), &
      COMPLEX64, guess, length_of(guess), or_null(options))
  end function

  integer function solve_to_complex128(solver, b, x, guess, options) result(code)
    type(c_ptr), intent(in) :: solver
    dimension :: b(:)
    intent(in) :: b
    complex(c_double_complex), intent(inout) :: x(:)
    complex(c_double_complex), intent(in), optional :: guess(:)
    type(c_ptr), intent(in), optional :: options
    code = c_solve(solver, 1_c_int64_t, own_type, b, length_of(b), COMPLEX128, x, length_of(x), &
      COMPLEX128, guess, length_of(guess), or_null(options))
  end function

  integer function solve_many_to_float32(solver, b, x, guess, options) result(code)
    type(c_ptr), intent(in) :: solver
    dimension :: b(:, :)
    intent(in) :: b
    real(c_float), intent(inout) :: x(:, :)
    real(c_float), intent(in), optional :: guess(:, :)
    type(c_ptr), intent(in), optional :: options
    code = c_solve(solver, size(b, 2, c_int64_t), own_type, b, length_of(b), FLOAT32, x, length_of(x), &
      FLOAT32, guess, length_of(guess), or_null(options))
  end function

  integer function solve_many_to_float64(solver, b, x, guess, options) result(code)
    type(c_ptr), intent(in) :: solver
    dimension :: b(:, :)
    intent(in) :: b
    real(c_double), intent(inout) :: x(:, :)
    real(c_double), intent(in), optional :: guess(:, :)
    type(c_ptr), intent(in), optional :: options
    code = c_solve(solver, size(b, 2, c_int64_t), own_type, b, length_of(b), FLOAT64, x, length_of(x), &
      FLOAT64, guess, length_of(guess), or_null(options))
  end function

  integer function solve_many_to_complex64(solver, b, x, guess, options) result(code)
    type(c_ptr), intent(in) :: solver
    dimension :: b(:, :)
    intent(in) :: b
    complex(c_float_complex), intent(inout) :: x(:, :)
    complex(c_float_complex), intent(in), optional :: guess(:, :)
    type(c_ptr), intent(in), optional :: options
    code = c_solve(solver, size(b, 2, c_int64_t), own_type, b, length_of(b), COMPLEX64, x, length_of(x), &
      COMPLEX64, guess, length_of(guess), or_null(options))
  end function

  integer function solve_many_to_complex128(solver, b, x, guess, options) result(code)
    type(c_ptr), intent(in) :: solver
    dimension :: b(:, :)
    intent(in) :: b
    complex(c_double_complex), intent(inout) :: x(:, :)
    complex(c_double_complex), intent(in), optional :: guess(:, :)
    type(c_ptr), intent(in), optional :: options
    code = c_solve(solver, size(b, 2, c_int64_t), own_type, b, length_of(b), COMPLEX128, x, length_of(x), &
      COMPLEX128, guess, length_of(guess), or_null(options))
  end function

  ! It finds as many as `eigenvalues` holds.
  integer function eigenpairs(k, eigenvalues, vectors, mass, options, report) result(code)
    type(c_ptr), intent(in) :: k
    real(c_double), intent(inout) :: eigenvalues(:)
    dimension :: vectors(:, :)
    intent(inout) :: vectors
    type(c_ptr), intent(in), optional :: mass, options
    type(c_ptr), intent(out), optional :: report
    code = c_eigs(k, or_null(mass), eigenvalues, length_of(eigenvalues), own_type, vectors, length_of(vectors), &
      or_null(options), report)
  end function

  integer function fit(a, b, x, options, report) result(code)
    type(c_ptr), intent(in) :: a
    dimension :: b(:), x(:)
    intent(in) :: b
    intent(inout) :: x
    type(c_ptr), intent(in), optional :: options
    type(c_ptr), intent(out), optional :: report
    code = c_lstsq(a, own_type, b, length_of(b), own_type, x, length_of(x), or_null(options), report)
  end function

  integer function fit_many(a, b, x, options, report) result(code)
    type(c_ptr), intent(in) :: a
    dimension :: b(:, :), x(:, :)
    intent(in) :: b
    intent(inout) :: x
    type(c_ptr), intent(in), optional :: options
    type(c_ptr), intent(out), optional :: report
    code = c_lstsq(a, own_type, b, length_of(b), own_type, x, length_of(x), or_null(options), report)
  end function
