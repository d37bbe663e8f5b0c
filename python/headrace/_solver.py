import importlib
import operator
from dataclasses import dataclass
from typing import Any, Literal, TypeAlias, cast

import numpy as np
import numpy.typing as npt

from . import _core
from ._arrays import Array, CuPy, NumPy, beneath_transforms, first_of_batch, is_wrapper, kind_of, needs_gradient
from ._devices import Turns, export, is_small, open_context
from ._dtypes import is_complex, native_dtype, solution_dtype
from ._entries import Entries, MatrixLike, entries_of
from ._errors import InputError
from ._matrix import Layout, Matrix, PrivateMatrix, Vectors
from ._operators import Function, function_of, is_operator
from ._result import Monitor, Result, native_monitor, result_of
from ._vectors import as_columns, export_points, stack_columns, unstack_columns

Reuse: TypeAlias = Literal["auto", "refresh", "keep", "rebuild"]
StopRule: TypeAlias = Literal["accurate", "both", "residual"]

DEFAULT_RTOL = 1e-8
# Rounding x to single precision alone leaves a residual of about 1e-7 or more.
_SINGLE_RTOL = 1e-6


@dataclass(frozen=True)
class Goal:
    """When a solve stops, and the type of its x."""

    rtol: float
    atol: float
    maxiter: int | None
    stop: StopRule
    monitor: Monitor | None = None
    # None for double precision.
    dtype: str | None = None
    transpose: bool = False


def default_rtol(x_dtype: str | None) -> float:
    return _SINGLE_RTOL if x_dtype in ("float32", "complex64") else DEFAULT_RTOL


def _constant(hint: Array) -> Array:
    """Hints for the preconditioner do not affect x, so no transform of PyTorch needs to follow them."""
    return beneath_transforms(first_of_batch, hint, hint.ndim) if is_wrapper(hint) else hint


def _entries_for(A: MatrixLike, precond: str | MatrixLike) -> Entries:
    """A complex preconditioner makes the iteration complex."""
    entries = entries_of(A)
    return entries.as_complex() if is_complex(precond) else entries


def _listed_fields(fields: npt.ArrayLike) -> list[int]:
    given = np.asarray(fields)
    if given.ndim != 1 or given.dtype.kind not in "biu":
        raise InputError(f"fields need a whole number for each row; got {given.dtype} of the shape {given.shape}")
    numbers: list[int] = np.unique(given, return_inverse=True)[1].tolist()
    return numbers


class Solver:
    """Solves A x = b for any number of b, after one set-up.

    Args:
        A: A square `Matrix`, anything that makes one, or a LinearOperator; real or complex. An operator is taken to
            be symmetric, or Hermitian, unless the method is one for other matrices, such as gmres.
        method: "auto" picks one from the matrix, and moves on to another where that fails. Or a name, such as "cg",
            "gmres", or "direct" for exact factors; the error for an unknown one lists them all.
        precond: "auto", or a name such as "none", "jacobi" or "amg"; or a matrix or LinearOperator that
            approximates A's inverse.
        block_size: How many unknowns one mesh node has; 0 to detect it.
        coordinates: A row for each node, or for each unknown. They give multigrid a structure's rigid-body modes.
        near_null: In place of those, up to 8 columns that A nearly annihilates; 4 for a complex A.
        fields: For the preconditioner "block", a whole number for each row that names its field; None to detect them.
        device, threads, layout: As for `Matrix`.
    """

    def __init__(
        self,
        A: MatrixLike,
        *,
        method: str = "auto",
        precond: str | MatrixLike = "auto",
        block_size: int = 0,
        coordinates: Array = None,
        near_null: Array = None,
        fields: npt.ArrayLike | None = None,
        device: str = "auto",
        threads: int = 0,
        layout: Layout = "auto",
    ) -> None:
        self._matrix: Matrix | None = None
        self._function: Function | None = None
        if isinstance(A, Matrix):
            if str(device) not in ("auto", A.device) or threads != 0 or layout != "auto":
                raise InputError("a Matrix has its device, threads and layout already; give them when you make it")
            self._matrix = A
        elif not is_operator(A):
            entries = _entries_for(A, precond)
            self._matrix = Matrix(entries, device=device, threads=threads, layout=layout, block_size=block_size)

        if self._matrix is not None:
            self._context, self._turns = self._matrix._context, self._matrix._turns
            self._rows, self._kind = self._matrix.shape[0], self._matrix._entries.kind
            self._is_complex = self._matrix._native.is_complex
        else:
            if layout != "auto":
                raise InputError("a layout needs a matrix, since an operator's entries are unknown")
            self._function = function_of(A, NumPy())
            self._rows, self._kind = self._function.shape[0], self._function.kind
            self._is_complex = is_complex(self._function) or is_complex(precond)
            self._context = open_context(device, threads, self._kind, prefers_cpu=True)
            self._turns = Turns(self._context)

        self._options: dict[str, Any] = {
            "method": method,
            "precond": precond if isinstance(precond, str) else "auto",
            "block_size": operator.index(block_size),
            "coordinates": _constant(coordinates),
            "near_null": _constant(near_null),
            "fields": None if fields is None else _listed_fields(fields),
        }
        custom = None if isinstance(precond, str) else self._custom_preconditioner(precond)
        self._is_automatic = custom is None and precond == "auto" and self._matrix is not None
        self._native = beneath_transforms(lambda: self._set_up(custom, **self._options))
        # For gradients, by the matrix that they solve with.
        self._companions: dict[Matrix, Solver] = {}
        # Whether it has exact factors, which then serve the gradient too.
        self._has_factors = method == "direct" or (custom is None and precond in {"cholesky", "ldlt", "lu"})

    @property
    def device(self) -> str:
        return self._context.device

    def __repr__(self) -> str:
        return f"<headrace.Solver of {self._rows} unknowns on {self.device}>"

    def solve(
        self,
        b: Vectors,
        x0: Array = None,
        *,
        rtol: float | None = None,
        atol: float = 0.0,
        maxiter: int | None = None,
        stop: StopRule = "accurate",
        monitor: Monitor | None = None,
        dtype: object = None,
        transpose: bool = False,
    ) -> Result[Vectors]:
        """Check the result's `converged`: a solve that runs and fails does not raise.

        Args:
            b: A vector, or several as columns, dense or sparse. With PyTorch, x is differentiable in it and in A.
            x0: Where to start: b's shape, or one vector for all columns.
            rtol, atol: The residual must meet |b - A x| <= max(rtol |b|, atol), recomputed in double precision.
                rtol is 1e-8 by default, and 1e-6 where `dtype` is single precision.
            maxiter: 200,000 by default, and 600,000 once x is being checked.
            stop: With "accurate", the estimated error of x must also be within 100 rtol, unless atol is met. Where
                rounding forbids either test, an x as good as a stable factorisation's will do. "residual" is the test
                of the residual alone, and "both" repeats it with each row divided by its diagonal.
            monitor: Called with a `Progress` every few iterations. It stops the solve by returning False.
            dtype: That of x: by default float64, or complex128 where A, b or x0 is complex. With float32 or
                complex64, x is rounded after it has met the stop rule, and the result's residuals are the rounded x's.
            transpose: Solves with A's plain transpose, which is not conjugated. Exact factors serve for both.
        """
        columns = as_columns(b, "b", self._rows)
        if columns.ndim == 2 and columns.shape[1] == 0:
            raise InputError("b has no columns")
        guess = None if x0 is None else as_columns(x0, "x0", self._rows)
        if guess is not None and guess.ndim == 2 and guess.shape[1] != 1 and guess.shape != columns.shape:
            raise InputError(f"x0 has the shape {tuple(guess.shape)}, but b has {tuple(columns.shape)}")
        limit = None if maxiter is None else min(operator.index(maxiter), 2**62)
        x_dtype = solution_dtype(dtype, self._has_complex_x(columns, guess))
        if rtol is None:
            rtol = default_rtol(x_dtype)
        goal = Goal(float(rtol), float(atol), limit, stop, monitor, x_dtype, bool(transpose))

        if self._needs_gradient(columns, guess):
            from . import _autograd

            return result_of(*_autograd.solve(self, columns, guess, goal), self.device)
        return result_of(*beneath_transforms(self._solve, columns, guess, goal), self.device)

    def update_values(self, values: MatrixLike, *, reuse: Reuse = "auto") -> None:
        """Takes new values for the same pattern, at a fraction of a set-up's cost.

        Args:
            values: A matrix with the same stored entries, or a vector in the order of the first matrix's `data`.
                A real matrix takes no complex values.
            reuse: Whether to "keep" the preconditioner, "refresh" its values or "rebuild" it. None affects x's
                accuracy.
        """
        matrix = self._matrix
        if matrix is None:
            raise InputError("update_values needs a matrix; an operator holds its own values")
        with self._turns.take(self, changes_values=True):
            entries = matrix._entries_like(values)
            version = matrix._native.version
            try:
                self._native.update_values(export(self._context, entries.values, "the array of new values"), reuse)
            finally:
                # The matrix keeps values that turn out not to suit this solver's options.
                if matrix._native.version != version:
                    matrix._keep(entries)

    def slogdet(self) -> tuple[complex, float]:
        """The determinant's sign and the logarithm of its magnitude, as NumPy's slogdet gives them. No gradient flows.

        They are 0 and -inf where A is singular to working precision. A solver without exact factors makes some.
        """
        with self._turns.take(self):
            sign, logarithm = self._native.log_determinant()
        return sign if self._is_complex else sign.real, logarithm

    def aspreconditioner(self) -> Any:
        """The preconditioner as a LinearOperator: the M of SciPy's solvers, or for a CuPy matrix of CuPy's.

        It changes only with the matrix's values. Since "auto" can change its choice during a solve, that gets a
        preconditioner of its own: multigrid, or Jacobi where the diagonal has a zero.
        """
        solver = self
        if self._is_automatic:
            try:
                solver = self._like(self._matrix, precond="amg")
            except InputError:
                solver = self._like(self._matrix, precond="jacobi")
        library = "cupyx.scipy" if isinstance(self._kind, CuPy) else "scipy"
        is_hermitian = self._matrix is not None and self._matrix._is_own_adjoint()
        return importlib.import_module(f"{library}.sparse.linalg").LinearOperator(
            (self._rows, self._rows),
            matvec=solver._precondition,
            rmatvec=solver._precondition if is_hermitian else None,
            dtype=native_dtype(self._is_complex),
        )

    def _like(self, matrix: Matrix | None, **changes: Any) -> "Solver":
        return Solver(matrix, **self._options | changes)

    def _custom_preconditioner(self, given: MatrixLike) -> _core.Operator:
        if given is None:
            raise InputError("precond is None: use 'auto', or 'none' for no preconditioner")
        if self._context.parts > 1:
            raise InputError("a preconditioner of your own cannot be split; use one device")
        precond: Function | Matrix
        if is_operator(given):
            function = function_of(given, self._kind, is_preconditioner=True)
            precond, native = function, beneath_transforms(function.native, self._context, self._is_complex)
        else:
            threads = 0 if self._matrix is None else self._matrix._threads
            matrix = PrivateMatrix(given, device=self.device, threads=threads)
            precond, native = matrix, _core.MatrixOperator(matrix._native, self._is_complex)
        if precond.shape != (self._rows, self._rows):
            raise InputError(f"the preconditioner has the shape {precond.shape}, but the matrix has {self._rows} rows")
        if is_complex(precond) and not self._is_complex:
            raise InputError("the preconditioner is complex, but the matrix is real; make it from complex values")
        return native

    def _set_up(
        self,
        custom: _core.Operator | None,
        method: str,
        precond: str,
        block_size: int,
        coordinates: Array,
        near_null: Array,
        fields: list[int] | None,
    ) -> _core.Solver:
        (points, dimensions), modes = export_points(self._context, coordinates), None
        if near_null is not None:
            modes = export(self._context, stack_columns(as_columns(near_null, "near_null", self._rows)), "near_null")
        matrix = None if self._matrix is None else self._matrix._native
        function = None if self._function is None else self._function.native(self._context, self._is_complex)
        with self._turns.take(self):
            return _core.Solver(
                self._context,
                matrix,
                function,
                method,
                precond,
                custom,
                block_size,
                points,
                dimensions,
                modes,
                fields or [],
            )

    def _needs_gradient(self, b: Array, guess: Array) -> bool:
        """x does not depend on the guess, but vmap may have a batch of those."""
        return is_wrapper(guess) or needs_gradient(b, None if self._matrix is None else self._matrix._entries.source)

    def _has_complex_x(self, b: Array, guess: Array = None) -> bool:
        return self._is_complex or is_complex(b) or is_complex(guess)

    def _solve(self, b: Array, guess: Array, goal: Goal) -> tuple[Array, list[dict[str, Any]]]:
        count = 1 if b.ndim == 1 else b.shape[1]
        x = kind_of(b).empty(count * self._rows, goal.dtype or native_dtype(self._has_complex_x(b, guess)))
        with self._turns.take(self):
            outcomes = self._native.solve(
                count,
                export(self._context, stack_columns(b), "b"),
                export(self._context, x, "b"),
                None if guess is None else export(self._context, stack_columns(guess), "x0"),
                goal.rtol,
                goal.atol,
                goal.maxiter,
                goal.stop,
                native_monitor(goal.monitor),
                goal.transpose,
            )
        self._has_factors = outcomes[-1]["factor_entries"] is not None
        return unstack_columns(x, tuple(b.shape)), outcomes

    def _multiply(self, x: Array) -> Array:
        if self._matrix is not None:
            return self._matrix._multiply(x)
        function = cast(Function, self._function)
        return kind_of(x).adopt(function(function.kind.adopt(x)))

    def _precondition(self, r: Array) -> Array:
        kind = kind_of(r)
        flat = kind.values(kind.numbers(r, "the vector"))
        z = kind.empty(self._rows, native_dtype(self._has_complex_x(flat)))
        with self._turns.take(self):
            self._native.precondition(export(self._context, flat, "the vector"), export(self._context, z, "the vector"))
        return z


def solver_for_one_use(
    A: MatrixLike,
    b: object,
    precond: str | MatrixLike,
    *,
    device: str = "auto",
    threads: int = 0,
    layout: Layout = "auto",
    block_size: int = 0,
    iterates_in_python: bool = False,
    **options: Any,
) -> Solver:
    """With b at hand, "auto" can follow it to its GPU, and spare a small job the start of one."""
    kinds = [kind_of(b)]
    if is_operator(precond):
        precond = function_of(precond, kinds[0], is_preconditioner=True)
        kinds.append(precond.kind)
    if isinstance(A, Matrix):
        pass
    elif is_operator(A):
        A = function_of(A, kinds[0])
        if not A.dtype and is_complex(b):
            A.dtype = "complex128"
        device = open_context(device, threads, A.kind, *kinds, prefers_cpu=True).device
    else:
        entries = _entries_for(A, precond)
        prefers_cpu = iterates_in_python or is_operator(precond) or is_small(len(entries.values))
        device = open_context(device, threads, entries.kind, *kinds, prefers_cpu=prefers_cpu).device
        matrix = PrivateMatrix(entries, device=device, threads=threads, layout=layout, block_size=block_size)
        return Solver(matrix, precond=precond, block_size=block_size, **options)
    return Solver(A, precond=precond, device=device, threads=threads, layout=layout, block_size=block_size, **options)


def solve(
    A: MatrixLike,
    b: Vectors,
    x0: Array = None,
    *,
    rtol: float | None = None,
    atol: float = 0.0,
    maxiter: int | None = None,
    stop: StopRule = "accurate",
    monitor: Monitor | None = None,
    dtype: object = None,
    transpose: bool = False,
    method: str = "auto",
    precond: str | MatrixLike = "auto",
    block_size: int = 0,
    coordinates: Array = None,
    near_null: Array = None,
    fields: npt.ArrayLike | None = None,
    device: str = "auto",
    threads: int = 0,
    layout: Layout = "auto",
) -> Result[Vectors]:
    """`Solver(A, ...).solve(b, ...)` in one call. The device "auto" leaves a small job with host arrays on the CPU."""
    solver = solver_for_one_use(
        A,
        b,
        precond,
        method=method,
        block_size=block_size,
        coordinates=coordinates,
        near_null=near_null,
        fields=fields,
        device=device,
        threads=threads,
        layout=layout,
    )
    return solver.solve(
        b, x0, rtol=rtol, atol=atol, maxiter=maxiter, stop=stop, monitor=monitor, dtype=dtype, transpose=transpose
    )
