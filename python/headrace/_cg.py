"""A stand-in for scipy.sparse.linalg.cg and CuPy's."""

import math
import operator
from collections.abc import Callable
from typing import cast

from ._arrays import Array, beneath_transforms, kind_of, needs_gradient
from ._dtypes import is_complex, is_single, native_dtype
from ._entries import MatrixLike
from ._errors import WITHOUT_GRADIENT, InputError
from ._matrix import Vectors
from ._operators import Function
from ._solver import Solver, solver_for_one_use
from ._vectors import as_columns


def cg(
    A: MatrixLike,
    b: Vectors,
    x0: Array = None,
    *,
    rtol: float = 1e-5,
    atol: float = 0.0,
    maxiter: int | None = None,
    M: MatrixLike = None,
    callback: Callable[[Array], object] | None = None,
) -> tuple[Vectors, int]:
    """Solves A x = b until |b - A x| <= max(rtol |b|, atol), with the arguments of `scipy.sparse.linalg.cg`.

    Args:
        A: A real or complex matrix of SciPy, NumPy, CuPy or PyTorch, a `Matrix`, or a LinearOperator. Conjugate
            gradients need it symmetric, or Hermitian.
        b: Of the shape (N,) or (N, 1).
        x0: Where to start, or "Mb" for M @ b.
        maxiter: 10 N by default.
        M: A matrix or LinearOperator that approximates A's inverse. Without one, Headrace picks its own.
        callback: Called with x after each iteration. The loop then runs in Python, which is slower.

    Returns:
        x and `info`: 0 if the residual, recomputed from x, meets the tolerance, and otherwise the number of iterations.
    """
    if atol is None or isinstance(atol, str):
        raise InputError(f"atol must be a finite number, zero or more; got {atol!r}")
    if maxiter is not None and operator.index(maxiter) < 1:
        raise InputError(f"maxiter must be 1 or more, since an info of 0 means success; got {maxiter}")
    if isinstance(M, str):
        raise InputError("M is a matrix or a LinearOperator; headrace.solve takes a preconditioner by name")
    if M is None and hasattr(A, "psolve"):
        M = _OwnPreconditioner(A)

    solver = solver_for_one_use(A, b, "auto" if M is None else M, iterates_in_python=callback is not None)
    rhs = _as_vector(b, "b", solver._rows)
    kind = kind_of(rhs)
    if isinstance(x0, str):
        if x0 != "Mb":
            raise InputError(f"x0 must be a vector or 'Mb'; got {x0!r}")
        x0 = rhs if M is None else _preconditioned(solver, rhs)
    guess = None if x0 is None else _as_vector(x0, "x0", solver._rows)
    limit = 10 * solver._rows if maxiter is None else maxiter
    dtype = native_dtype(solver._has_complex_x(rhs, guess), is_single(solver._matrix or A) and is_single(rhs))

    if callback is None:
        result = solver.solve(rhs, guess, rtol=rtol, atol=atol, maxiter=limit, stop="residual", dtype=dtype)
        x, info = result.x, 0 if result.converged else max(result.iterations, 1)
    elif solver._needs_gradient(rhs, guess):
        raise InputError(f"a solve with a callback has no gradient: drop the callback, {WITHOUT_GRADIENT}")
    else:
        x, info = beneath_transforms(
            _iterate, solver, rhs, guess, rtol, atol, limit, lambda x: callback(kind.cast(x, dtype))
        )
    return cast(Vectors, kind.cast(x, dtype)), info


class _OwnPreconditioner:
    """SciPy takes an operator's `psolve` for M."""

    def __init__(self, A: MatrixLike) -> None:
        self.shape, self.matvec, self.dtype = A.shape, A.psolve, getattr(A, "dtype", None)


def _preconditioned(solver: Solver, b: Array) -> Array:
    if not needs_gradient(b):
        return beneath_transforms(solver._precondition, b)
    from . import _autograd

    return _autograd.precondition(solver, b)


def _as_vector(given: object, name: str, rows: int) -> Array:
    array = as_columns(given, name, rows)
    if array.ndim == 2 and array.shape[1] != 1:
        raise InputError(f"{name} has the shape {tuple(array.shape)}; cg takes one column, and headrace.solve several")
    return array if array.ndim == 1 else array[:, 0]


def _iterate(
    solver: Solver, b: Array, guess: Array, rtol: float, atol: float, limit: int, callback: Callable[[Array], object]
) -> tuple[Array, int]:
    """The native loop queues iterations in batches and forms x at the end, so it cannot show each iterate."""
    start = solver.solve(b, guess, rtol=rtol, atol=atol, maxiter=0, stop="residual")
    if start.converged:
        return start.x, 0
    kind = kind_of(b)

    def multiply(x: Array) -> Array:
        if solver._matrix is not None:
            return solver._matrix._multiply(x)
        function = cast(Function, solver._function)
        return kind.adopt(function(function.kind.adopt(x)))

    def inner(x: Array, y: Array) -> float:
        """It is real for a Hermitian matrix and preconditioner."""
        return float(kind.xp.vdot(x, y).real)

    def norm(x: Array) -> float:
        return math.sqrt(inner(x, x))

    # A power of two keeps the squares in range, and changes no digit.
    b = kind.doubles(b, is_complex(start.x))
    scale = math.ldexp(0.5, math.frexp(float(abs(b).max()))[1])
    b, x = b / scale, start.x / scale
    tolerance = max(rtol * norm(b), atol / scale)
    r = b - multiply(x)
    best, p, rho = norm(r), None, 0.0
    for iteration in range(1, limit + 1):
        z = solver._precondition(r)
        rho, last_rho = inner(r, z), rho
        p = z if p is None else z + rho / last_rho * p
        q = multiply(p)
        curvature = inner(p, q)
        if rho == 0 or curvature == 0 or not math.isfinite(rho / curvature):
            return x * scale, iteration
        x = x + rho / curvature * p
        r = r - rho / curvature * q
        callback(x * scale)
        if norm(r) <= tolerance:
            # The recurrence drifts from the true residual, which alone decides.
            r, p = b - multiply(x), None
            if norm(r) <= tolerance or norm(r) >= best:
                return x * scale, 0 if norm(r) <= tolerance else iteration
            best = norm(r)
    return x * scale, limit
