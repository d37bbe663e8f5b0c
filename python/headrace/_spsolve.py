"""A stand-in for spsolve of SciPy and CuPy, which keeps its solvers for the next matrix of the same pattern."""

import sys
from collections.abc import Hashable
from dataclasses import dataclass, replace

import scipy.sparse

from ._arrays import Array, is_cupy_sparse, is_tensor, kind_of
from ._devices import export, is_small, kept_solvers
from ._dtypes import is_single
from ._entries import Entries, MatrixLike, entries_of, is_sparse
from ._errors import OutOfMemory
from ._operators import is_operator
from ._solver import Solver, solver_for_one_use
from ._splu import in_scipys_type, solve_to_floor
from ._vectors import as_columns

_MOST_PATTERNS = 8
_MOST_BYTES = 2 << 30


@dataclass
class _Kept:
    solver: Solver
    # Copies of the arrays that place the caller's values.
    pattern: list[Array]
    # Where each of the solver's entries is among those values; None for in the same place.
    order: Array
    bytes: int = 0


def spsolve(A: MatrixLike, b: Array, permc_spec: str | None = None, use_umfpack: bool = True) -> Array:
    """Solves A x = b as well as rounding allows, with the arguments and the result of `scipy.sparse.linalg.spsolve`.

    Headrace chooses the method, and the last two arguments have no effect. A later call whose matrix stores the same
    entries reuses the analysis. Raises `SolveError` where there is no answer.
    """
    if (scipy.sparse.issparse(A) or is_cupy_sparse(A)) and A.ndim == 2 and not is_tensor(b):
        rhs = as_columns(b, "b", A.shape[0])
        try:
            x = _solve_and_keep(A, rhs)
        except OutOfMemory:
            if not kept_solvers:
                raise
            x = None
        if x is None:
            kept_solvers.clear()
            x = _solve_and_keep(A, rhs)
    else:
        given = A if is_operator(A) else entries_of(A)
        solver = solver_for_one_use(given, b, "auto", method=_method(given) if isinstance(given, Entries) else "auto")
        rhs = as_columns(b, "b", solver._rows)
        x = solve_to_floor(solver, rhs)[0]

    x = in_scipys_type(x, is_single(A), rhs)
    if x.ndim == 1 or x.shape[1] == 1:
        return x.reshape(-1)
    if is_tensor(b) or not is_sparse(b):
        return x
    if is_cupy_sparse(b):
        return sys.modules["cupyx.scipy.sparse"].csc_matrix(x)
    like = A if scipy.sparse.issparse(A) else b
    return (type(like) if like.format in ("csr", "csc") else scipy.sparse.csc_array)(x)


def _method(entries: Entries) -> str:
    """An iteration to the rounding floor does not pay for a small matrix."""
    return "direct" if is_small(len(entries.values)) else "auto"


def _solve_and_keep(A: MatrixLike, b: Array) -> Array:
    entries = None
    if A.format in ("csr", "csc"):
        pattern, values = [A.indptr, A.indices], A.data
    elif A.format == "coo":
        pattern, values = [A.row, A.col], A.data
    else:
        entries = replace(entries_of(A), order=None)
        pattern, values = [entries.offsets, entries.indices], entries.values
    kind = kind_of(values)
    key = (A.format, A.shape, values.shape, values.dtype, kind.gpu, kind_of(b).gpu)

    # While it is out, no other thread has it, and a failure drops it.
    kept: _Kept | None = kept_solvers.pop(key, None)
    with kind.scope():
        if kept is not None and all(map(_are_equal, kept.pattern, pattern)):
            ordered = kind.values(values if kept.order is None else values[kept.order])
            kept.solver._native.update_values(export(kept.solver._context, ordered, "the matrix"), "auto")
        else:
            kept = None
            entries = entries or entries_of(A)
            solver = solver_for_one_use(entries, b, "auto", method=_method(entries))
            kept = _Kept(solver, [array.copy() for array in pattern], entries.order)
    x, factor_entries = solve_to_floor(kept.solver, b)

    # The factors with their work space, the matrix with a multigrid, and an iteration's vectors.
    scalar = 16 if kept.solver._is_complex else 8
    kept.bytes = scalar * (2 * factor_entries + 10 * len(values) + 80 * A.shape[0])
    _keep(key, kept)
    return x


def _are_equal(kept: Array, given: Array) -> bool:
    return kept.shape == given.shape and kept.dtype == given.dtype and bool((kept == given).all())


def _keep(key: Hashable, kept: _Kept) -> None:
    if kept.bytes > _MOST_BYTES:
        return
    kept_solvers[key] = kept
    total = 0
    for count, (other_key, other) in enumerate(reversed(kept_solvers.copy().items()), 1):
        total += other.bytes
        if count > _MOST_PATTERNS or total > _MOST_BYTES:
            kept_solvers.pop(other_key, None)
