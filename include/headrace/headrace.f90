! The Fortran interface: compile this file with your program, and link Headrace::c or -lheadrace_c.
!
! The functions are those of headrace.h, and return its codes. Here an array brings its own length, texts need
! no null, options and guesses may be left out, and indices and right-hand sides count from 1.
module headrace
  use, intrinsic :: iso_c_binding
  implicit none
  private

  integer, parameter, public :: HEADRACE_SUCCESS = 0, HEADRACE_NOT_CONVERGED = 1, HEADRACE_INPUT_ERROR = 2, &
    HEADRACE_DEVICE_ERROR = 3, HEADRACE_OUT_OF_MEMORY = 4, HEADRACE_OTHER_ERROR = 5

  public :: headrace_version, headrace_last_error, headrace_monitor
  public :: headrace_options_create, headrace_options_destroy, headrace_options_set
  public :: headrace_options_set_stream, headrace_options_set_monitor
  public :: headrace_context_create, headrace_context_destroy, headrace_context_get_device
  public :: headrace_context_synchronize
  public :: headrace_matrix_create, headrace_matrix_destroy, headrace_matrix_update_values
  public :: headrace_matrix_multiply
  public :: headrace_solver_create, headrace_solver_destroy, headrace_solver_update_values
  public :: headrace_solver_solve, headrace_solver_get

  interface headrace_options_set
    module procedure set_text, set_real, set_integer, set_array
  end interface
  interface headrace_matrix_create
    module procedure create_32, create_64, create_64_32
  end interface
  interface headrace_solver_solve
    module procedure solve_one, solve_many
  end interface
  interface headrace_solver_get
    module procedure get_text, get_real, get_integer, get_array
  end interface

  abstract interface
    integer(c_int) function headrace_monitor(iterations, relative_residual, user_data) bind(c)
      import
      integer(c_int64_t), value :: iterations
      real(c_double), value :: relative_residual
      type(c_ptr), value :: user_data
    end function
  end interface

  interface
    integer(c_int) function headrace_options_create(options) bind(c)
      import
      type(c_ptr), intent(out) :: options
    end function
    integer(c_int) function headrace_options_set_stream(options, stream) bind(c)
      import
      type(c_ptr), value :: options, stream
    end function
    integer(c_int) function headrace_context_synchronize(context) bind(c)
      import
      type(c_ptr), value :: context
    end function
    subroutine headrace_options_destroy(options) bind(c)
      import
      type(c_ptr), value :: options
    end subroutine
    subroutine headrace_context_destroy(context) bind(c)
      import
      type(c_ptr), value :: context
    end subroutine
    subroutine headrace_matrix_destroy(matrix) bind(c)
      import
      type(c_ptr), value :: matrix
    end subroutine
    subroutine headrace_solver_destroy(solver) bind(c)
      import
      type(c_ptr), value :: solver
    end subroutine

    integer(c_size_t) function c_strlen(text) bind(c, name='strlen')
      import
      type(c_ptr), value :: text
    end function
    type(c_ptr) function c_version() bind(c, name='headrace_version')
      import
    end function
    type(c_ptr) function c_last_error() bind(c, name='headrace_last_error')
      import
    end function
    integer(c_int) function c_set_text(options, name, value) bind(c, name='headrace_options_set_text')
      import
      type(c_ptr), value :: options
      character(kind=c_char), intent(in) :: name(*), value(*)
    end function
    integer(c_int) function c_set_number(options, name, value) bind(c, name='headrace_options_set_number')
      import
      type(c_ptr), value :: options
      character(kind=c_char), intent(in) :: name(*)
      real(c_double), value :: value
    end function
    integer(c_int) function c_set_array(options, name, values, length) &
        bind(c, name='headrace_options_set_array')
      import
      type(c_ptr), value :: options
      character(kind=c_char), intent(in) :: name(*)
      real(c_double), intent(in) :: values(*)
      integer(c_int64_t), value :: length
    end function
    integer(c_int) function c_set_monitor(options, monitor, user_data) &
        bind(c, name='headrace_options_set_monitor')
      import
      type(c_ptr), value :: options, user_data
      type(c_funptr), value :: monitor
    end function
    integer(c_int) function c_context_create(options, context) bind(c, name='headrace_context_create')
      import
      type(c_ptr), value :: options
      type(c_ptr), intent(out) :: context
    end function
    integer(c_int) function c_get_device(context, device) bind(c, name='headrace_context_get_device')
      import
      type(c_ptr), value :: context
      type(c_ptr), intent(inout) :: device
    end function
    integer(c_int) function c_create_32(context, rows, columns, entries, row_offsets, column_indices, &
        values, base, options, matrix) bind(c, name='headrace_matrix_create_32')
      import
      type(c_ptr), value :: context, options
      integer(c_int64_t), value :: rows, columns, entries
      integer(c_int32_t), intent(in) :: row_offsets(*)
      integer(c_int32_t), intent(in) :: column_indices(*)
      real(c_double), intent(in) :: values(*)
      integer(c_int), value :: base
      type(c_ptr), intent(out) :: matrix
    end function
    integer(c_int) function c_create_64(context, rows, columns, entries, row_offsets, column_indices, &
        values, base, options, matrix) bind(c, name='headrace_matrix_create_64')
      import
      type(c_ptr), value :: context, options
      integer(c_int64_t), value :: rows, columns, entries
      integer(c_int64_t), intent(in) :: row_offsets(*)
      integer(c_int64_t), intent(in) :: column_indices(*)
      real(c_double), intent(in) :: values(*)
      integer(c_int), value :: base
      type(c_ptr), intent(out) :: matrix
    end function
    integer(c_int) function c_create_64_32(context, rows, columns, entries, row_offsets, column_indices, &
        values, base, options, matrix) bind(c, name='headrace_matrix_create_64_32')
      import
      type(c_ptr), value :: context, options
      integer(c_int64_t), value :: rows, columns, entries
      integer(c_int64_t), intent(in) :: row_offsets(*)
      integer(c_int32_t), intent(in) :: column_indices(*)
      real(c_double), intent(in) :: values(*)
      integer(c_int), value :: base
      type(c_ptr), intent(out) :: matrix
    end function
    integer(c_int) function c_matrix_update(matrix, values, length) &
        bind(c, name='headrace_matrix_update_values')
      import
      type(c_ptr), value :: matrix
      real(c_double), intent(in) :: values(*)
      integer(c_int64_t), value :: length
    end function
    integer(c_int) function c_multiply(matrix, x, x_length, y, y_length) &
        bind(c, name='headrace_matrix_multiply')
      import
      type(c_ptr), value :: matrix
      real(c_double), intent(in) :: x(*)
      real(c_double), intent(inout) :: y(*)
      integer(c_int64_t), value :: x_length, y_length
    end function
    integer(c_int) function c_solver_create(matrix, options, solver) bind(c, name='headrace_solver_create')
      import
      type(c_ptr), value :: matrix, options
      type(c_ptr), intent(out) :: solver
    end function
    integer(c_int) function c_solver_update(solver, values, length, options) &
        bind(c, name='headrace_solver_update_values')
      import
      type(c_ptr), value :: solver, options
      real(c_double), intent(in) :: values(*)
      integer(c_int64_t), value :: length
    end function
    integer(c_int) function c_solve(solver, columns, b, b_length, x, x_length, guess, guess_length, options) &
        bind(c, name='headrace_solver_solve_many')
      import
      type(c_ptr), value :: solver, options
      real(c_double), intent(in) :: b(*), guess(*)
      real(c_double), intent(inout) :: x(*)
      integer(c_int64_t), value :: columns, b_length, x_length, guess_length
    end function
    integer(c_int) function c_get_number(solver, column, name, value) &
        bind(c, name='headrace_solver_get_number')
      import
      type(c_ptr), value :: solver
      integer(c_int64_t), value :: column
      character(kind=c_char), intent(in) :: name(*)
      real(c_double), intent(inout) :: value
    end function
    integer(c_int) function c_get_text(solver, column, name, value) bind(c, name='headrace_solver_get_text')
      import
      type(c_ptr), value :: solver
      integer(c_int64_t), value :: column
      character(kind=c_char), intent(in) :: name(*)
      type(c_ptr), intent(inout) :: value
    end function
    integer(c_int) function c_get_array(solver, column, name, values, length) &
        bind(c, name='headrace_solver_get_array')
      import
      type(c_ptr), value :: solver
      integer(c_int64_t), value :: column
      character(kind=c_char), intent(in) :: name(*)
      type(c_ptr), intent(inout) :: values
      integer(c_int64_t), intent(inout) :: length
    end function
  end interface

contains

  pure function to_c(text)
    character(*), intent(in) :: text
    character(len_trim(text) + 1, c_char) :: to_c
    to_c = trim(text) // c_null_char
  end function

  ! Null gives an empty text.
  subroutine from_c(address, text)
    type(c_ptr), intent(in) :: address
    character(:), allocatable, intent(out) :: text
    character(kind=c_char), pointer :: letters(:)
    integer :: i
    if (.not. c_associated(address)) then
      text = ''
      return
    end if
    call c_f_pointer(address, letters, [c_strlen(address)])
    allocate(character(size(letters)) :: text)
    do i = 1, size(letters)
      text(i:i) = letters(i)
    end do
  end subroutine

  type(c_ptr) function or_null(handle)
    type(c_ptr), intent(in), optional :: handle
    or_null = c_null_ptr
    if (present(handle)) or_null = handle
  end function

  integer(c_int64_t) function given_or(number, otherwise)
    integer, intent(in), optional :: number
    integer, intent(in) :: otherwise
    given_or = otherwise
    if (present(number)) given_or = number
  end function

  integer(c_int64_t) function length_of(array)
    real(c_double), intent(in) :: array(..)
    length_of = size(array, kind=c_int64_t)
  end function

  function headrace_version() result(text)
    character(:), allocatable :: text
    call from_c(c_version(), text)
  end function

  function headrace_last_error() result(text)
    character(:), allocatable :: text
    call from_c(c_last_error(), text)
  end function

  integer function set_text(options, name, value)
    type(c_ptr), intent(in) :: options
    character(*), intent(in) :: name, value
    set_text = c_set_text(options, to_c(name), to_c(value))
  end function

  integer function set_real(options, name, value)
    type(c_ptr), intent(in) :: options
    character(*), intent(in) :: name
    real(c_double), intent(in) :: value
    set_real = c_set_number(options, to_c(name), value)
  end function

  integer function set_integer(options, name, value)
    type(c_ptr), intent(in) :: options
    character(*), intent(in) :: name
    integer, intent(in) :: value
    set_integer = c_set_number(options, to_c(name), real(value, c_double))
  end function

  ! A column is a node's coordinates, or a near-null vector.
  integer function set_array(options, name, values)
    type(c_ptr), intent(in) :: options
    character(*), intent(in) :: name
    real(c_double), intent(in) :: values(:, :)
    set_array = c_set_array(options, to_c(name), values, length_of(values))
    if (set_array == HEADRACE_SUCCESS .and. name == 'coordinates') then
      set_array = set_integer(options, 'dimensions', size(values, 1))
    end if
  end function

  integer function headrace_options_set_monitor(options, monitor, user_data) result(code)
    type(c_ptr), intent(in) :: options
    procedure(headrace_monitor) :: monitor
    type(c_ptr), intent(in), optional :: user_data
    code = c_set_monitor(options, c_funloc(monitor), or_null(user_data))
  end function

  integer function headrace_context_create(context, options) result(code)
    type(c_ptr), intent(out) :: context
    type(c_ptr), intent(in), optional :: options
    code = c_context_create(or_null(options), context)
  end function

  integer function headrace_context_get_device(context, device) result(code)
    type(c_ptr), intent(in) :: context
    character(:), allocatable, intent(out) :: device
    type(c_ptr) :: address
    address = c_null_ptr
    code = c_get_device(context, address)
    call from_c(address, device)
  end function

  ! The matrix has a row fewer than there are offsets, and as many columns unless told. The shorter of the other
  ! two arrays is the count of entries, which the last offset must match.
  integer function create_32(context, row_offsets, column_indices, values, matrix, options, columns, base)
    type(c_ptr), intent(in) :: context
    integer(c_int32_t), intent(in) :: row_offsets(:)
    integer(c_int32_t), intent(in) :: column_indices(:)
    real(c_double), intent(in) :: values(:)
    type(c_ptr), intent(out) :: matrix
    type(c_ptr), intent(in), optional :: options
    integer, intent(in), optional :: columns, base
    create_32 = c_create_32(context, size(row_offsets, kind=c_int64_t) - 1, &
      given_or(columns, size(row_offsets) - 1), min(size(column_indices, kind=c_int64_t), length_of(values)), &
      row_offsets, column_indices, values, int(given_or(base, 1), c_int), or_null(options), matrix)
  end function

  integer function create_64(context, row_offsets, column_indices, values, matrix, options, columns, base)
    type(c_ptr), intent(in) :: context
    integer(c_int64_t), intent(in) :: row_offsets(:)
    integer(c_int64_t), intent(in) :: column_indices(:)
    real(c_double), intent(in) :: values(:)
    type(c_ptr), intent(out) :: matrix
    type(c_ptr), intent(in), optional :: options
    integer, intent(in), optional :: columns, base
    create_64 = c_create_64(context, size(row_offsets, kind=c_int64_t) - 1, &
      given_or(columns, size(row_offsets) - 1), min(size(column_indices, kind=c_int64_t), length_of(values)), &
      row_offsets, column_indices, values, int(given_or(base, 1), c_int), or_null(options), matrix)
  end function

  integer function create_64_32(context, row_offsets, column_indices, values, matrix, options, columns, base)
    type(c_ptr), intent(in) :: context
    integer(c_int64_t), intent(in) :: row_offsets(:)
    integer(c_int32_t), intent(in) :: column_indices(:)
    real(c_double), intent(in) :: values(:)
    type(c_ptr), intent(out) :: matrix
    type(c_ptr), intent(in), optional :: options
    integer, intent(in), optional :: columns, base
    create_64_32 = c_create_64_32(context, size(row_offsets, kind=c_int64_t) - 1, &
      given_or(columns, size(row_offsets) - 1), min(size(column_indices, kind=c_int64_t), length_of(values)), &
      row_offsets, column_indices, values, int(given_or(base, 1), c_int), or_null(options), matrix)
  end function

  integer function headrace_matrix_update_values(matrix, values) result(code)
    type(c_ptr), intent(in) :: matrix
    real(c_double), intent(in) :: values(:)
    code = c_matrix_update(matrix, values, length_of(values))
  end function

  integer function headrace_matrix_multiply(matrix, x, y) result(code)
    type(c_ptr), intent(in) :: matrix
    real(c_double), intent(in) :: x(:)
    real(c_double), intent(inout) :: y(:)
    code = c_multiply(matrix, x, length_of(x), y, length_of(y))
  end function

  integer function headrace_solver_create(matrix, solver, options) result(code)
    type(c_ptr), intent(in) :: matrix
    type(c_ptr), intent(out) :: solver
    type(c_ptr), intent(in), optional :: options
    code = c_solver_create(matrix, or_null(options), solver)
  end function

  integer function headrace_solver_update_values(solver, values, options) result(code)
    type(c_ptr), intent(in) :: solver
    real(c_double), intent(in) :: values(:)
    type(c_ptr), intent(in), optional :: options
    code = c_solver_update(solver, values, length_of(values), or_null(options))
  end function

  integer function solve_one(solver, b, x, guess, options) result(code)
    type(c_ptr), intent(in) :: solver
    real(c_double), intent(in) :: b(:)
    real(c_double), intent(inout) :: x(:)
    real(c_double), intent(in), optional :: guess(:)
    type(c_ptr), intent(in), optional :: options
    if (present(guess)) then
      code = c_solve(solver, 1_c_int64_t, b, length_of(b), x, length_of(x), guess, &
        length_of(guess), or_null(options))
    else
      code = c_solve(solver, 1_c_int64_t, b, length_of(b), x, length_of(x), [0.0_c_double], &
        0_c_int64_t, or_null(options))
    end if
  end function

  integer function solve_many(solver, b, x, guess, options) result(code)
    type(c_ptr), intent(in) :: solver
    real(c_double), intent(in) :: b(:, :)
    real(c_double), intent(inout) :: x(:, :)
    real(c_double), intent(in), optional :: guess(:, :)
    type(c_ptr), intent(in), optional :: options
    if (present(guess)) then
      code = c_solve(solver, size(b, 2, c_int64_t), b, length_of(b), x, length_of(x), guess, &
        length_of(guess), or_null(options))
    else
      code = c_solve(solver, size(b, 2, c_int64_t), b, length_of(b), x, length_of(x), [0.0_c_double], &
        0_c_int64_t, or_null(options))
    end if
  end function

  integer function get_real(solver, name, value, column)
    type(c_ptr), intent(in) :: solver
    character(*), intent(in) :: name
    real(c_double), intent(out) :: value
    integer, intent(in), optional :: column
    value = 0
    get_real = c_get_number(solver, given_or(column, 1) - 1, to_c(name), value)
  end function

  integer function get_integer(solver, name, value, column)
    type(c_ptr), intent(in) :: solver
    character(*), intent(in) :: name
    integer, intent(out) :: value
    integer, intent(in), optional :: column
    real(c_double) :: number
    get_integer = get_real(solver, name, number, column)
    value = huge(value)
    if (number < huge(value)) value = nint(number)
  end function

  integer function get_text(solver, name, value, column)
    type(c_ptr), intent(in) :: solver
    character(*), intent(in) :: name
    character(:), allocatable, intent(out) :: value
    integer, intent(in), optional :: column
    type(c_ptr) :: address
    address = c_null_ptr
    get_text = c_get_text(solver, given_or(column, 1) - 1, to_c(name), address)
    call from_c(address, value)
  end function

  integer function get_array(solver, name, value, column)
    type(c_ptr), intent(in) :: solver
    character(*), intent(in) :: name
    real(c_double), allocatable, intent(out) :: value(:)
    integer, intent(in), optional :: column
    real(c_double), pointer :: kept(:)
    type(c_ptr) :: address
    integer(c_int64_t) :: length
    address = c_null_ptr
    length = 0
    get_array = c_get_array(solver, given_or(column, 1) - 1, to_c(name), address, length)
    allocate(value(length))
    if (length == 0) return
    call c_f_pointer(address, kept, [length])
    value(:) = kept
  end function

end module
