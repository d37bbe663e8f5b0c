"""A few eigenvalues of a symmetric or Hermitian pair."""

import operator
from contextlib import ExitStack
from dataclasses import dataclass, field
from typing import Any, Literal, TypeAlias

import numpy as np

from . import _core
from ._arrays import Array, NumPy, beneath_transforms, needs_gradient
from ._devices import export, is_small, open_context
from ._dtypes import is_complex, native_dtype
from ._entries import MatrixLike, entries_of
from ._errors import InputError
from ._matrix import Matrix, PrivateMatrix
from ._operators import function_of, is_operator
from ._result import Monitor, Status, native_monitor
from ._vectors import export_points, unstack_columns

Which: TypeAlias = Literal["smallest", "largest", "largest-magnitude", "nearest", "above", "below"]


@dataclass(frozen=True, kw_only=True, eq=False)
class EigsResult:
    """The outcome of `eigs`.

    Attributes:
        values: Rising, in K's kind of array. With PyTorch they are differentiable, once, in K and in M.
        vectors: A column for each value. They are M-orthonormal, and carry no gradient.
        residuals: |K v - lambda M v| / |lambda M v|, recomputed from each vector.
        is_count_proven: Whether the inertia of factors has shown that no eigenvalue was missed.
        message: Unless converged, the likely cause and what to try.
    """

    values: Array
    vectors: Array = field(repr=False)
    residuals: list[float] = field(repr=False)
    is_count_proven: bool
    status: Status
    message: str
    warnings: list[str]
    method: str
    iterations: int
    device: str
    seconds: float

    @property
    def converged(self) -> bool:
        return self.status == "converged"


def is_function(given: object) -> bool:
    return is_operator(given) and not isinstance(given, Matrix)


def matrices_of(given: list[MatrixLike], device: str, threads: int) -> list[Matrix]:
    """On one device: that of any that is a Matrix already, or else the one that suits their arrays."""
    members = [one if isinstance(one, Matrix) else entries_of(one) for one in given]
    if ready := next((one for one in members if isinstance(one, Matrix)), None):
        if str(device) not in ("auto", ready.device) or threads != 0:
            raise InputError("a Matrix has its device and threads already; give them when you make it")
        device, threads = ready.device, ready._threads
    else:
        arrays = [one for one in members if not isinstance(one, Matrix)]
        prefers_cpu = is_small(len(arrays[0].values))
        device = open_context(device, threads, *(one.kind for one in arrays), prefers_cpu=prefers_cpu).device
    return [one if isinstance(one, Matrix) else PrivateMatrix(one, device=device, threads=threads) for one in members]


def eigs(
    K: MatrixLike,
    k: int = 6,
    M: MatrixLike = None,
    *,
    which: Which | None = None,
    shift: float | None = None,
    rtol: float = 1e-8,
    maxiter: int | None = None,
    method: str = "auto",
    block_size: int = 0,
    coordinates: Array = None,
    monitor: Monitor | None = None,
    device: str = "auto",
    threads: int = 0,
) -> EigsResult:
    """Finds k eigenvalues of K v = lambda M v. Check the result's `converged`: a search that fails does not raise.

    Args:
        K: A symmetric or Hermitian matrix of SciPy, NumPy, CuPy or PyTorch, or a `Matrix`. For the ends of the
            spectrum and with no M, a LinearOperator will do.
        M: Semi-definite, or None for the identity. Beside a definite K it may be indefinite, and the smallest
            eigenvalues are then the smallest positive ones: the lowest buckling factors.
        which: "smallest" by default, and "nearest" where a shift is given. "above" and "below" are the nearest on
            one side of it.
        method: "auto", "lobpcg", "shift-invert" or "lanczos".
        block_size, coordinates: Help for multigrid, as for `Solver`.
        monitor: Called with a `Progress` after each iteration. It stops the search by returning False.
    """
    which = which or ("smallest" if shift is None else "nearest")
    if (shift is None) == (which in ("nearest", "above", "below")):
        raise InputError(f"a shift goes with which = 'nearest', 'above' or 'below'; got {which!r} and {shift}")
    if is_function(M) or (is_function(K) and M is not None):
        raise InputError("with M, both K and M must be matrices, since an operator's entries are unknown")
    matrices = [] if is_function(K) else matrices_of([K] if M is None else [K, M], device, threads)
    if matrices:
        context, kind, rows = matrices[0]._context, matrices[0]._entries.kind, matrices[0].shape[0]
        takes_complex, native_operator = any(matrix._native.is_complex for matrix in matrices), None
    else:
        function = function_of(K, NumPy())
        context = open_context(device, threads, function.kind, prefers_cpu=True)
        kind, rows, takes_complex = function.kind, function.shape[0], is_complex(function)
        native_operator = function.native(context, takes_complex)
    count = operator.index(k)
    if not 1 <= count <= rows:
        raise InputError(f"k is {count}, but a matrix of {rows} rows has {rows} eigenvalues; ask for 1 to that many")

    def search() -> tuple[Array, Array, dict[str, Any]]:
        flat = kind.empty(count * rows, native_dtype(takes_complex))
        stiffness, mass, *_ = [matrix._native for matrix in matrices] + [None, None]
        with ExitStack() as turns:
            for matrix in sorted(set(matrices), key=id):
                turns.enter_context(matrix._turns.take(matrix))
            fields = _core.eigs(
                context,
                stiffness,
                native_operator,
                mass,
                export(context, flat, "K"),
                count,
                which,
                float(shift or 0),
                float(rtol),
                method,
                None if maxiter is None else min(operator.index(maxiter), 2**62),
                operator.index(block_size),
                *export_points(context, coordinates),
                native_monitor(monitor),
            )
        values = kind.adopt(np.array(fields.pop("values")))
        return values, unstack_columns(flat, (rows, count))[:, : len(values)], fields

    values, vectors, fields = beneath_transforms(search)
    if needs_gradient(*(matrix._entries.source for matrix in matrices)):
        from . import _eigs_autograd

        values = _eigs_autograd.follow(values, vectors, *matrices)
    return EigsResult(values=values, vectors=vectors, device=context.device, **fields)
