"""The arguments that SciPy's iterative solvers share, and their answer."""

import operator

from ._arrays import Array, beneath_transforms, kind_of, needs_gradient
from ._dtypes import is_single, native_dtype
from ._entries import MatrixLike
from ._errors import WITHOUT_GRADIENT, InputError
from ._operators import is_operator
from ._solver import solver_for_one_use
from ._vectors import as_columns


class Call:
    """`method` is for an operator or a preconditioner of the caller's. Otherwise Headrace chooses."""

    def __init__(
        self,
        name: str,
        A: MatrixLike,
        b: Array,
        x0: Array,
        *,
        rtol: float,
        atol: float,
        maxiter: int | None,
        M: MatrixLike,
        has_callback: bool,
        method: str = "auto",
    ) -> None:
        if atol is None or isinstance(atol, str):
            raise InputError(f"atol must be a finite number, zero or more; got {atol!r}")
        if maxiter is not None and operator.index(maxiter) < 1:
            raise InputError(f"maxiter must be 1 or more, since an info of 0 means success; got {maxiter}")
        if isinstance(M, str):
            raise InputError("M is a matrix or a LinearOperator; headrace.solve takes a preconditioner by name")
        if M is None and hasattr(A, "psolve"):
            M = _OwnPreconditioner(A)

        self.name, self.rtol, self.atol = name, rtol, atol
        self.solver = solver = solver_for_one_use(
            A,
            b,
            "auto" if M is None else M,
            method="auto" if M is None and not is_operator(A) else method,
            iterates_in_python=has_callback,
        )
        self.b = self._as_vector(b, "b")
        self.kind = kind_of(self.b)
        if isinstance(x0, str):
            if x0 != "Mb":
                raise InputError(f"x0 must be a vector or 'Mb'; got {x0!r}")
            x0 = self.b if M is None else self._preconditioned_b()
        self.guess = None if x0 is None else self._as_vector(x0, "x0")
        self.dtype = native_dtype(
            solver._has_complex_x(self.b, self.guess), is_single(solver._matrix or A) and is_single(self.b)
        )
        if has_callback and solver._needs_gradient(self.b, self.guess):
            raise InputError(f"a solve with a callback has no gradient: drop the callback, {WITHOUT_GRADIENT}")

    def solve(self, guess: Array, limit: int) -> tuple[Array, int]:
        """x and SciPy's `info`."""
        result = self.solver.solve(
            self.b, guess, rtol=self.rtol, atol=self.atol, maxiter=limit, stop="residual", dtype=self.dtype
        )
        return result.x, 0 if result.converged else max(result.iterations, 1)

    def _preconditioned_b(self) -> Array:
        if not needs_gradient(self.b):
            return beneath_transforms(self.solver._precondition, self.b)
        from . import _autograd

        return _autograd.precondition(self.solver, self.b)

    def _as_vector(self, given: object, name: str) -> Array:
        array = as_columns(given, name, self.solver._rows)
        if array.ndim == 2 and array.shape[1] != 1:
            raise InputError(
                f"{name} has the shape {tuple(array.shape)}; {self.name} takes one column, and headrace.solve several"
            )
        return array if array.ndim == 1 else array[:, 0]


class _OwnPreconditioner:
    """SciPy takes an operator's `psolve` for M."""

    def __init__(self, A: MatrixLike) -> None:
        self.shape, self.matvec, self.dtype = A.shape, A.psolve, getattr(A, "dtype", None)
