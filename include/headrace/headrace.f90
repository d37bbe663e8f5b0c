! The Fortran interface: compile this file with your program, use the module `headrace`, and link Headrace::c or
! -lheadrace_c. The other modules are its parts.
!
! The functions are those of headrace.h, and return its codes. Here an array brings its own type and length, texts
! need no null, options and guesses may be left out, and indices and right-hand sides count from 1.

! The C functions on arrays of any type.
module headrace_arrays
  use, intrinsic :: iso_c_binding
  implicit none

  integer(c_int), parameter :: FLOAT32 = 1, FLOAT64 = 2, COMPLEX64 = 3, COMPLEX128 = 4, INT32 = 5, INT64 = 6
  integer, parameter :: SQUARE = -1

  interface
    integer(c_int) function c_set_number(options, name, value) bind(c, name='headrace_options_set_number')
      import
      type(c_ptr), value :: options
      character(kind=c_char), intent(in) :: name(*)
      real(c_double), value :: value
    end function
    integer(c_int) function c_set_array(options, name, type, values, length) &
        bind(c, name='headrace_options_set_array_typed')
      import
      type(c_ptr), value :: options
      type(*), intent(in) :: values(*)
      character(kind=c_char), intent(in) :: name(*)
      integer(c_int), value :: type
      integer(c_int64_t), value :: length
    end function
    integer(c_int) function c_create(context, rows, columns, entries, offset_type, row_offsets, index_type, &
        column_indices, value_type, values, base, options, matrix) bind(c, name='headrace_matrix_create_typed')
      import
      type(c_ptr), value :: context, options
      type(*), intent(in) :: row_offsets(*), column_indices(*), values(*)
      integer(c_int64_t), value :: rows, columns, entries
      integer(c_int), value :: offset_type, index_type, value_type, base
      type(c_ptr), intent(out) :: matrix
    end function
    integer(c_int) function c_matrix_update(matrix, type, values, length) &
        bind(c, name='headrace_matrix_update_values_typed')
      import
      type(c_ptr), value :: matrix
      type(*), intent(in) :: values(*)
      integer(c_int), value :: type
      integer(c_int64_t), value :: length
    end function
    integer(c_int) function c_multiply(matrix, x_type, x, x_length, y_type, y, y_length) &
        bind(c, name='headrace_matrix_multiply_typed')
      import
      type(c_ptr), value :: matrix
      type(*), intent(in) :: x(*)
      type(*), intent(inout) :: y(*)
      integer(c_int), value :: x_type, y_type
      integer(c_int64_t), value :: x_length, y_length
    end function
    integer(c_int) function c_solver_update(solver, type, values, length, options) &
        bind(c, name='headrace_solver_update_values_typed')
      import
      type(c_ptr), value :: solver, options
      type(*), intent(in) :: values(*)
      integer(c_int), value :: type
      integer(c_int64_t), value :: length
    end function
    integer(c_int) function c_solve(solver, columns, b_type, b, b_length, x_type, x, x_length, guess_type, &
        guess, guess_length, options) bind(c, name='headrace_solver_solve_many_typed')
      import
      type(c_ptr), value :: solver, options
      type(*), intent(in) :: b(*)
      type(*), intent(inout) :: x(*)
      type(*), intent(in), optional :: guess(*)
      integer(c_int), value :: b_type, x_type, guess_type
      integer(c_int64_t), value :: columns, b_length, x_length, guess_length
    end function
    integer(c_int) function c_eigs(k, m, values, count, vectors_type, vectors, vectors_length, options, report) &
        bind(c, name='headrace_eigs_typed')
      import
      type(c_ptr), value :: k, m, options
      real(c_double), intent(inout) :: values(*)
      type(*), intent(inout), optional :: vectors(*)
      integer(c_int), value :: vectors_type
      integer(c_int64_t), value :: count, vectors_length
      type(c_ptr), intent(out), optional :: report
    end function
    integer(c_int) function c_lstsq(a, b_type, b, b_length, x_type, x, x_length, options, report) &
        bind(c, name='headrace_lstsq_typed')
      import
      type(c_ptr), value :: a, options
      type(*), intent(in) :: b(*)
      type(*), intent(inout) :: x(*)
      integer(c_int), value :: b_type, x_type
      integer(c_int64_t), value :: b_length, x_length
      type(c_ptr), intent(out), optional :: report
    end function
  end interface

contains

  pure function to_c(text)
    character(*), intent(in) :: text
    character(len_trim(text) + 1, c_char) :: to_c
    to_c = trim(text) // c_null_char
  end function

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
    type(*), intent(in), optional :: array(..)
    length_of = 0
    if (present(array)) length_of = size(array, kind=c_int64_t)
  end function

end module

! The generic procedures for each type. One set with class(*) arrays would be shorter, but gfortran 12 passes
! those the wrong elements of a section such as nodes%load.
module headrace_float32
  use headrace_arrays
  implicit real(c_float) (b, v, x)
  integer(c_int), parameter :: own_type = FLOAT32
  include 'headrace_values.inc'
end module

module headrace_float64
  use headrace_arrays
  implicit real(c_double) (b, v, x)
  integer(c_int), parameter :: own_type = FLOAT64
  include 'headrace_values.inc'
end module

module headrace_complex64
  use headrace_arrays
  implicit complex(c_float_complex) (b, v, x)
  integer(c_int), parameter :: own_type = COMPLEX64
  include 'headrace_values.inc'
end module

module headrace_complex128
  use headrace_arrays
  implicit complex(c_double_complex) (b, v, x)
  integer(c_int), parameter :: own_type = COMPLEX128
  include 'headrace_values.inc'
end module

module headrace
  use, intrinsic :: iso_c_binding
  use headrace_arrays, only: to_c, or_null, given_or, length_of, c_set_number, c_eigs
  use headrace_float32
  use headrace_float64
  use headrace_complex64
  use headrace_complex128
  implicit none
  private

  integer, parameter, public :: HEADRACE_SUCCESS = 0, HEADRACE_NOT_CONVERGED = 1, HEADRACE_INPUT_ERROR = 2, &
    HEADRACE_DEVICE_ERROR = 3, HEADRACE_OUT_OF_MEMORY = 4, HEADRACE_OTHER_ERROR = 5, HEADRACE_STOPPED = 6

  public :: headrace_version, headrace_last_error, headrace_monitor, headrace_factor_monitor
  public :: headrace_options_create, headrace_options_destroy, headrace_options_set
  public :: headrace_options_set_stream, headrace_options_set_monitor, headrace_options_set_factor_monitor
  public :: headrace_solver_log_determinant
  public :: headrace_context_create, headrace_context_destroy, headrace_context_get_device
  public :: headrace_context_create_mpi, headrace_context_synchronize
  public :: headrace_matrix_create, headrace_matrix_destroy, headrace_matrix_update_values
  public :: headrace_matrix_multiply
  public :: headrace_solver_create, headrace_solver_destroy, headrace_solver_update_values
  public :: headrace_solver_solve, headrace_solver_get
  public :: headrace_eigs, headrace_lstsq, headrace_report_get, headrace_report_destroy

  interface headrace_options_set
    module procedure set_text, set_real, set_integer
  end interface
  interface headrace_solver_get
    module procedure get_text, get_real, get_integer, get_array
  end interface
  interface headrace_eigs
    module procedure eigenvalues_alone
  end interface
  interface headrace_report_get
    module procedure report_text, report_real, report_array
  end interface

  abstract interface
    integer(c_int) function headrace_monitor(iterations, relative_residual, user_data) bind(c)
      import
      integer(c_int64_t), value :: iterations
      real(c_double), value :: relative_residual
      type(c_ptr), value :: user_data
    end function
    integer(c_int) function headrace_factor_monitor(share, user_data) bind(c)
      import
      real(c_double), value :: share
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
    ! A program that calls this also links Headrace::c_mpi, or -lheadrace_c_mpi. With mpi_f08, pass comm%MPI_VAL.
    integer(c_int) function headrace_context_create_mpi(communicator, context, options) &
        bind(c, name='headrace_context_create_mpi_fortran')
      import
      integer(c_int), value :: communicator
      type(c_ptr), intent(out) :: context
      type(c_ptr), intent(in), optional :: options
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
    subroutine headrace_report_destroy(report) bind(c)
      import
      type(c_ptr), value :: report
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
    integer(c_int) function c_set_monitor(options, monitor, user_data) &
        bind(c, name='headrace_options_set_monitor')
      import
      type(c_ptr), value :: options, user_data
      type(c_funptr), value :: monitor
    end function
    integer(c_int) function c_set_factor_monitor(options, monitor, user_data) &
        bind(c, name='headrace_options_set_factor_monitor')
      import
      type(c_ptr), value :: options, user_data
      type(c_funptr), value :: monitor
    end function
    integer(c_int) function headrace_solver_log_determinant(solver, sign, log_magnitude) bind(c)
      import
      type(c_ptr), value :: solver
      complex(c_double_complex), intent(out) :: sign
      real(c_double), intent(out) :: log_magnitude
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
    integer(c_int) function c_solver_create(matrix, options, solver) bind(c, name='headrace_solver_create')
      import
      type(c_ptr), value :: matrix, options
      type(c_ptr), intent(out) :: solver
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
    integer(c_int) function c_report_number(report, name, value) bind(c, name='headrace_report_get_number')
      import
      type(c_ptr), value :: report
      character(kind=c_char), intent(in) :: name(*)
      real(c_double), intent(inout) :: value
    end function
    integer(c_int) function c_report_text(report, name, value) bind(c, name='headrace_report_get_text')
      import
      type(c_ptr), value :: report
      character(kind=c_char), intent(in) :: name(*)
      type(c_ptr), intent(inout) :: value
    end function
    integer(c_int) function c_report_array(report, name, values, length) bind(c, name='headrace_report_get_array')
      import
      type(c_ptr), value :: report
      character(kind=c_char), intent(in) :: name(*)
      type(c_ptr), intent(inout) :: values
      integer(c_int64_t), intent(inout) :: length
    end function
  end interface

contains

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

  integer function headrace_options_set_monitor(options, monitor, user_data) result(code)
    type(c_ptr), intent(in) :: options
    procedure(headrace_monitor) :: monitor
    type(c_ptr), intent(in), optional :: user_data
    code = c_set_monitor(options, c_funloc(monitor), or_null(user_data))
  end function

  integer function headrace_options_set_factor_monitor(options, monitor, user_data) result(code)
    type(c_ptr), intent(in) :: options
    procedure(headrace_factor_monitor) :: monitor
    type(c_ptr), intent(in), optional :: user_data
    code = c_set_factor_monitor(options, c_funloc(monitor), or_null(user_data))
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

  integer function headrace_solver_create(matrix, solver, options) result(code)
    type(c_ptr), intent(in) :: matrix
    type(c_ptr), intent(out) :: solver
    type(c_ptr), intent(in), optional :: options
    code = c_solver_create(matrix, or_null(options), solver)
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
    type(c_ptr) :: address
    integer(c_int64_t) :: length
    address = c_null_ptr
    length = 0
    get_array = c_get_array(solver, given_or(column, 1) - 1, to_c(name), address, length)
    call copy_array(address, length, value)
  end function

  subroutine copy_array(address, length, value)
    type(c_ptr), intent(in) :: address
    integer(c_int64_t), intent(in) :: length
    real(c_double), allocatable, intent(out) :: value(:)
    real(c_double), pointer :: kept(:)
    allocate(value(length))
    if (length == 0) return
    call c_f_pointer(address, kept, [length])
    value(:) = kept
  end subroutine

  integer function eigenvalues_alone(k, eigenvalues, mass, options, report) result(code)
    type(c_ptr), intent(in) :: k
    real(c_double), intent(inout) :: eigenvalues(:)
    type(c_ptr), intent(in), optional :: mass, options
    type(c_ptr), intent(out), optional :: report
    code = c_eigs(k, or_null(mass), eigenvalues, length_of(eigenvalues), vectors_type=0, &
      vectors_length=0_c_int64_t, options=or_null(options), report=report)
  end function

  integer function report_real(report, name, value)
    type(c_ptr), intent(in) :: report
    character(*), intent(in) :: name
    real(c_double), intent(out) :: value
    value = 0
    report_real = c_report_number(report, to_c(name), value)
  end function

  integer function report_text(report, name, value)
    type(c_ptr), intent(in) :: report
    character(*), intent(in) :: name
    character(:), allocatable, intent(out) :: value
    type(c_ptr) :: address
    address = c_null_ptr
    report_text = c_report_text(report, to_c(name), address)
    call from_c(address, value)
  end function

  integer function report_array(report, name, value)
    type(c_ptr), intent(in) :: report
    character(*), intent(in) :: name
    real(c_double), allocatable, intent(out) :: value(:)
    type(c_ptr) :: address
    integer(c_int64_t) :: length
    address = c_null_ptr
    length = 0
    report_array = c_report_array(report, to_c(name), address, length)
    call copy_array(address, length, value)
  end function

end module
