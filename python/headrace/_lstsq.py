"""Least squares, and stand-ins for SciPy's and CuPy's lsqr and lsmr."""

import math
import operator
from contextlib import nullcontext
from dataclasses import dataclass, field, replace
from typing import Any, Generic

import numpy as np

from . import _core
from ._arrays import Array, kind_of, needs_gradient
from ._devices import export, is_small, open_context
from ._dtypes import is_complex, is_single, native_dtype
from ._entries import MatrixLike, entries_of
from ._errors import WITHOUT_GRADIENT, InputError
from ._matrix import Matrix, PrivateMatrix, Vectors
from ._operators import Function, function_of, is_operator
from ._result import Monitor, Solution, Status, native_monitor
from ._vectors import as_columns, stack_columns, unstack_columns

# A limit under this, and under the count of unknowns, is taken for a way to regularise an ill-posed fit.
_EARLY_STOP = 1000
_VARIANCES_AT_ONCE = 252


@dataclass(frozen=True, kw_only=True, eq=False)
class LstsqResult(Generic[Solution]):
    """The outcome of `lstsq`.

    Attributes:
        x: In b's kind of array, in float64 or complex128. Unless converged, it is the best that was found.
        residual_norms, gradient_norms, solution_norms: For each column of b, recomputed from x: |r| with
            r = b - A x, |A^H r - damp^2 x|, and |x|.
        error_estimate: Of |x - exact x| / |x|, in the worst column.
        condition_estimate: Of A with its columns scaled, and without its null space. It may be several times off.
        matrix_norm: Frobenius's, with the damping.
        message: Unless converged, the likely cause and what to try.
    """

    x: Solution = field(repr=False)
    status: Status
    message: str
    warnings: list[str]
    residual_norms: list[float]
    gradient_norms: list[float] = field(repr=False)
    solution_norms: list[float] = field(repr=False)
    error_estimate: float
    is_rank_deficient: bool
    condition_estimate: float
    matrix_norm: float = field(repr=False)
    method: str
    iterations: int
    device: str
    seconds: float

    @property
    def converged(self) -> bool:
        return self.status == "converged"


class _Adjoint:
    def __init__(self, given: Any) -> None:
        if not hasattr(given, "rmatvec"):
            raise InputError("an operator needs rmatvec for a fit")
        self.shape, self.matvec, self.rmatvec = tuple(given.shape)[::-1], given.rmatvec, given.matvec


def _adjoint_of(function: Function) -> Function:
    return replace(function, operator=_Adjoint(function.operator))


def _prepared(A: MatrixLike, b: object, device: str = "auto", threads: int = 0) -> Matrix | Function:
    if isinstance(A, Matrix):
        if str(device) not in ("auto", A.device) or threads != 0:
            raise InputError("a Matrix has its device and threads already; give them when you make it")
        return A
    if is_operator(A):
        return function_of(A, kind_of(b), is_square=False)
    entries = entries_of(A)
    context = open_context(device, threads, entries.kind, kind_of(b), prefers_cpu=is_small(len(entries.values)))
    return PrivateMatrix(entries, device=context.device, threads=threads)


def lstsq(
    A: MatrixLike,
    b: Vectors,
    *,
    damp: float = 0.0,
    rtol: float = 1e-8,
    maxiter: int | None = None,
    method: str = "auto",
    scales_columns: bool = True,
    monitor: Monitor | None = None,
    device: str = "auto",
    threads: int = 0,
) -> LstsqResult[Vectors]:
    """Minimises |b - A x|^2 + damp^2 |x|^2, and of several such x gives the shortest. Check the result's `converged`.

    Args:
        A: A matrix of any shape and rank, of SciPy, NumPy, CuPy or PyTorch; a `Matrix`; or a LinearOperator.
        b: A vector, or several as columns.
        rtol: The estimated relative error of x must be within 100 times this, as far as rounding allows.
        maxiter: Of LSMR; 200,000 by default.
        method: "auto", "lsmr" or "direct".
        scales_columns: False leaves LSMR's iterates as they are, for a fit that is to stop early.
        monitor: Called with a `Progress` now and then. It stops the fit by returning False.
    """
    given = _prepared(A, b, device, threads)
    rows, unknowns = given.shape
    columns = as_columns(b, "b", rows)
    matrix = given if isinstance(given, Matrix) else None
    if needs_gradient(columns, None if matrix is None else matrix._entries.source):
        raise InputError(f"no gradient flows through a fit: solve its normal equations, {WITHOUT_GRADIENT}")
    forward = adjoint = None
    if isinstance(given, Matrix):
        context, takes_complex = given._context, given._native.is_complex
    else:
        context = open_context(device, threads, given.kind, kind_of(columns), prefers_cpu=True)
        takes_complex = is_complex(given) or (not given.dtype and is_complex(columns))
        forward, adjoint = (one.native(context, takes_complex) for one in (given, _adjoint_of(given)))
    shape = (unknowns, *columns.shape[1:])
    x = kind_of(columns).empty(math.prod(shape), native_dtype(takes_complex or is_complex(columns)))
    with nullcontext() if matrix is None else matrix._turns.take(matrix):
        fields = _core.lstsq(
            context,
            None if matrix is None else matrix._native,
            forward,
            adjoint,
            export(context, stack_columns(columns), "b"),
            export(context, x, "b"),
            float(damp),
            float(rtol),
            method,
            None if maxiter is None else min(operator.index(maxiter), 2**62),
            bool(scales_columns),
            native_monitor(monitor),
        )
    return LstsqResult(x=unstack_columns(x, shape), device=context.device, **fields)


def _as_vector(given: object, name: str, rows: int, dimension: str) -> Array:
    array = as_columns([given] if np.isscalar(given) else given, name, rows, dimension)
    if array.ndim == 2 and array.shape[1] != 1:
        raise InputError(f"{name} has the shape {tuple(array.shape)}; give one column, or use headrace.lstsq")
    return array.reshape(-1)


def _fit(
    A: Matrix | Function, b: Array, damp: float, tolerance: float, limit: int | None, show: bool, x0: Array
) -> tuple[Array, int, LstsqResult[Array], float]:
    """x, SciPy's istop, the result for x - x0, and the root of what was minimised."""
    rhs = _as_vector(b, "b", A.shape[0], "rows")
    kind, rounds = kind_of(rhs), is_single(A) and is_single(rhs)
    if x0 is not None:
        x0 = kind.doubles(kind.adopt(_as_vector(x0, "x0", A.shape[1], "columns")), is_complex(A))
        rhs = rhs - (A @ x0 if isinstance(A, Matrix) else kind.adopt(A(A.kind.adopt(x0))))
    stops_early = limit is not None and limit < min(_EARLY_STOP, A.shape[1])
    result = lstsq(
        A,
        rhs,
        damp=abs(damp),
        rtol=tolerance / 100,
        maxiter=limit,
        method="lsmr" if stops_early else "auto",
        scales_columns=not stops_early,
    )
    (residual,), (size,) = result.residual_norms, result.solution_norms
    if not result.converged:
        stop = 7 if result.status == "max_iterations" else 3
    else:
        stop = 0 if size == 0 else 1 if residual <= max(tolerance, 1e-14) * result.matrix_norm * size else 2
    if show:
        print(result)
    x = result.x if x0 is None else result.x + x0
    return kind.cast(x, native_dtype(is_complex(x), rounds)), stop, result, math.hypot(residual, damp * size)


def _norm(x: Array) -> float:
    return float(kind_of(x).xp.linalg.norm(x))


def lsmr(
    A: MatrixLike,
    b: Vectors,
    damp: float = 0.0,
    atol: float = 1e-6,
    btol: float = 1e-6,
    conlim: float = 1e8,
    maxiter: int | None = None,
    show: bool = False,
    x0: Array = None,
) -> tuple[Vectors, int, int, float, float, float, float, float]:
    """`lstsq` with the arguments of `scipy.sparse.linalg.lsmr`. x is right to the lesser of atol and btol.

    conlim has no effect. A maxiter under 1,000 and under the count of unknowns gives plain LSMR's iterate.

    Returns:
        x, istop, itn, normr, normar, norma, conda and normx. istop is 0 where x0 was the answer, 1 where A x = b, 2 for
        any other fit, 3 where A is too ill-conditioned to settle x, and 7 at the limit.
    """
    x, stop, result, minimum = _fit(_prepared(A, b), b, damp, min(atol, btol), maxiter, show, x0)
    (gradient,) = result.gradient_norms
    return x, stop, result.iterations, minimum, gradient, result.matrix_norm, result.condition_estimate, _norm(x)


def lsqr(
    A: MatrixLike,
    b: Vectors,
    damp: float = 0.0,
    atol: float = 1e-6,
    btol: float = 1e-6,
    conlim: float = 1e8,
    iter_lim: int | None = None,
    show: bool = False,
    calc_var: bool = False,
    x0: Array = None,
) -> tuple[Vectors, int, int, float, float, float, float, float, float, Array]:
    """The same as `lsmr`, with the arguments of `scipy.sparse.linalg.lsqr`.

    Returns:
        x, istop, itn, r1norm, r2norm, anorm, acond, arnorm, xnorm and var. With calc_var, var is the diagonal of
        (A^H A + damp^2)^-1, which takes a fit for each unknown; otherwise it is zero.
    """
    given = _prepared(A, b)
    x, stop, result, minimum = _fit(given, b, damp, min(atol, btol), iter_lim, show, x0)
    kind, unknowns = kind_of(x), given.shape[1]
    variances = np.zeros(unknowns)
    for first in range(0, unknowns if calc_var else 0, _VARIANCES_AT_ONCE):
        units = kind.adopt(np.eye(unknowns, min(_VARIANCES_AT_ONCE, unknowns - first), -first))
        dual = lstsq(given.H if isinstance(given, Matrix) else _adjoint_of(given), units, damp=abs(damp))
        left = np.divide(dual.residual_norms, damp) if damp else 0
        variances[first : first + _VARIANCES_AT_ONCE] = np.hypot(dual.solution_norms, left) ** 2
    norms = result.residual_norms[0], minimum, result.matrix_norm, result.condition_estimate, result.gradient_norms[0]
    return x, stop, result.iterations, *norms, _norm(x), kind.adopt(variances)
