"""A stand-in for scipy.sparse.linalg.cg and CuPy's."""

import math
from collections.abc import Callable

from ._arrays import Array, beneath_transforms, kind_of
from ._dtypes import is_complex
from ._entries import MatrixLike
from ._matrix import Vectors
from ._scipy_call import Call
from ._solver import Solver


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
    call = Call("cg", A, b, x0, rtol=rtol, atol=atol, maxiter=maxiter, M=M, has_callback=callback is not None)
    limit = 10 * call.solver._rows if maxiter is None else maxiter
    if callback is None:
        return call.solve(call.guess, limit)
    x, info = beneath_transforms(
        _iterate, call.solver, call.b, call.guess, rtol, atol, limit, lambda x: callback(call.kind.cast(x, call.dtype))
    )
    return call.kind.cast(x, call.dtype), info


def _iterate(
    solver: Solver, b: Array, guess: Array, rtol: float, atol: float, limit: int, callback: Callable[[Array], object]
) -> tuple[Array, int]:
    """The native loop queues iterations in batches and forms x at the end, so it cannot show each iterate."""
    start = solver.solve(b, guess, rtol=rtol, atol=atol, maxiter=0, stop="residual")
    if start.converged:
        return start.x, 0
    kind = kind_of(b)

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
    r = b - solver._multiply(x)
    best, p, rho = norm(r), None, 0.0
    for iteration in range(1, limit + 1):
        z = solver._precondition(r)
        rho, last_rho = inner(r, z), rho
        p = z if p is None else z + rho / last_rho * p
        q = solver._multiply(p)
        curvature = inner(p, q)
        if rho == 0 or curvature == 0 or not math.isfinite(rho / curvature):
            return x * scale, iteration
        x = x + rho / curvature * p
        r = r - rho / curvature * q
        callback(x * scale)
        if norm(r) <= tolerance:
            # The recurrence drifts from the true residual, which alone decides.
            r, p = b - solver._multiply(x), None
            if norm(r) <= tolerance or norm(r) >= best:
                return x * scale, 0 if norm(r) <= tolerance else iteration
            best = norm(r)
    return x * scale, limit
