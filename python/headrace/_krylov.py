"""Stand-ins for gmres, bicgstab and minres of SciPy and CuPy."""

import operator
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
import scipy.sparse.linalg

from ._arrays import Array, NumPy, beneath_transforms, kind_of, needs_gradient
from ._dtypes import is_complex, is_single, native_dtype
from ._entries import MatrixLike, check_offsets, entries_of, from_coo
from ._errors import WITHOUT_GRADIENT, InputError
from ._matrix import Vectors
from ._operators import function_of, is_operator
from ._scipy_call import Call

Callback = Callable[[Any], object]


def gmres(
    A: MatrixLike,
    b: Vectors,
    x0: Array = None,
    *,
    rtol: float = 1e-5,
    atol: float = 0.0,
    restart: int | None = None,
    maxiter: int | None = None,
    M: MatrixLike = None,
    callback: Callback | None = None,
    callback_type: str | None = None,
) -> tuple[Vectors, int]:
    """As `cg`, for any square A, with the arguments of `scipy.sparse.linalg.gmres`.

    It takes up to `maxiter` times `restart` iterations, and an `info` other than 0 counts such cycles.
    """
    if callback_type not in (None, "x", "pr_norm", "legacy"):
        raise InputError(f"callback_type must be 'x', 'pr_norm' or 'legacy'; got {callback_type!r}")
    cycle = 20 if restart is None else operator.index(restart)
    if cycle < 1:
        raise InputError(f"restart must be 1 or more; got {restart}")
    watched = callback is not None
    call = Call("gmres", A, b, x0, rtol=rtol, atol=atol, maxiter=maxiter, M=M, has_callback=watched, method="gmres")
    cycles = 10 * call.solver._rows if maxiter is None else maxiter
    if callback is not None:
        options = {"atol": atol, "restart": restart, "callback_type": callback_type or "legacy"}
        return beneath_transforms(_watch, call, cycles, callback, options)
    x, iterations = call.solve(call.guess, cycles * cycle)
    return x, -(-iterations // cycle)


def bicgstab(
    A: MatrixLike,
    b: Vectors,
    x0: Array = None,
    *,
    rtol: float = 1e-5,
    atol: float = 0.0,
    maxiter: int | None = None,
    M: MatrixLike = None,
    callback: Callback | None = None,
) -> tuple[Vectors, int]:
    """As `cg`, for any square A, with the arguments of `scipy.sparse.linalg.bicgstab`."""
    watched = callback is not None
    call = Call(
        "bicgstab", A, b, x0, rtol=rtol, atol=atol, maxiter=maxiter, M=M, has_callback=watched, method="bicgstab"
    )
    limit = 10 * call.solver._rows if maxiter is None else maxiter
    if callback is None:
        return call.solve(call.guess, limit)
    return beneath_transforms(_watch, call, limit, callback, {"atol": atol})


def minres(
    A: MatrixLike,
    b: Vectors,
    x0: Array = None,
    *,
    rtol: float = 1e-5,
    shift: float = 0.0,
    maxiter: int | None = None,
    M: MatrixLike = None,
    callback: Callback | None = None,
    show: bool = False,
    check: bool = False,
) -> tuple[Vectors, int]:
    """As `cg`, for (A - shift I) x = b with a symmetric or Hermitian A, with the arguments of SciPy's `minres`.

    `show` prints the outcome in a line, and `check` refuses a matrix that is not symmetric or Hermitian.
    """
    watched = callback is not None
    A = _shifted(A, b, float(shift)) if shift else A
    call = Call("minres", A, b, x0, rtol=rtol, atol=0, maxiter=maxiter, M=M, has_callback=watched, method="minres")
    matrix = call.solver._matrix
    if check and matrix is not None and not matrix._is_own_adjoint():
        raise InputError("minres needs a symmetric or Hermitian matrix; use gmres")
    limit = 5 * call.solver._rows if maxiter is None else maxiter
    if callback is None:
        x, info = call.solve(call.guess, limit)
    else:
        # Headrace's own choice need not be definite, as this loop requires.
        x, info = beneath_transforms(_watch, call, limit, callback, {"M": None} if M is None else {})
    if show:
        print(f"minres: {f'stopped after {info} iterations' if info else 'converged'}")
    return x, info


def _watch(call: Call, limit: int, callback: Callback, options: dict[str, Any]) -> tuple[Array, int]:
    """The native loops cannot show each iterate, so SciPy's runs on Headrace's product and preconditioner."""
    solver, host = call.solver, NumPy()
    start, info = call.solve(call.guess, 0)
    if info == 0:
        return start, 0
    dtype = native_dtype(is_complex(start))
    # SciPy's minres is real. On pairs of real numbers, a Hermitian matrix is symmetric.
    loop_dtype = "float64" if call.name == "minres" else dtype

    def to_loop(x: Array) -> Array:
        return host.flat(host.adopt(x), dtype).view(loop_dtype)

    def from_loop(x: Array) -> Array:
        return host.flat(x, loop_dtype).view(dtype)

    b = to_loop(call.b)

    def in_loop(apply: Callable[[Array], Array]) -> Any:
        return scipy.sparse.linalg.LinearOperator(
            (len(b), len(b)), lambda x: to_loop(apply(from_loop(x))), dtype=loop_dtype
        )

    def as_given(x: Array) -> Array:
        return call.kind.cast(call.kind.adopt(from_loop(x)), call.dtype)

    x, info = getattr(scipy.sparse.linalg, call.name)(
        in_loop(solver._multiply),
        b,
        None if call.guess is None else to_loop(call.guess),
        rtol=call.rtol,
        maxiter=limit,
        callback=lambda shown: callback(as_given(shown) if isinstance(shown, np.ndarray) else shown),
        **{"M": in_loop(solver._precondition)} | options,
    )
    if info > 0:
        return as_given(x), info
    # That loop trusts a running residual, or has broken down.
    return call.solve(call.kind.adopt(from_loop(x)) if np.isfinite(x).all() else call.guess, limit)


def _shifted(A: MatrixLike, b: Array, shift: float) -> MatrixLike:
    if is_operator(A):
        return _ShiftedOperator(A, b, shift)
    entries = entries_of(A)
    if needs_gradient(entries.source):
        raise InputError(f"a shift has no gradient in A: subtract it from the matrix, {WITHOUT_GRADIENT}")
    kind = entries.kind
    xp = kind.xp
    with kind.scope():
        check_offsets(entries.offsets, entries.shape[0], len(entries.values), "row")
        diagonal = kind.count(min(entries.shape))
        shifted = from_coo(
            entries.shape,
            xp.concatenate([kind.ungroup(entries.offsets, len(entries.values)), diagonal]),
            xp.concatenate([entries.indices, diagonal]),
            xp.concatenate([kind.doubles(entries.values), kind.doubles(0 * diagonal) - shift]),
        )
    return replace(shifted, is_single=is_single(A))


class _ShiftedOperator:
    def __init__(self, A: MatrixLike, b: Array, shift: float) -> None:
        self._function, self._shift = function_of(A, kind_of(b)), shift
        self.shape = self._function.shape
        self.dtype = native_dtype(is_complex(A) or is_complex(b))

    def matvec(self, x: Array) -> Array:
        return kind_of(x).adopt(self._function(self._function.kind.adopt(x))) - self._shift * x
