"""Stand-ins for splu and factorized of SciPy and CuPy, and the solve to the rounding floor that spsolve shares."""

import sys
import warnings
from collections.abc import Callable, Mapping
from typing import Any, Literal, cast

import numpy as np
import scipy.sparse.linalg

from ._arrays import Array, beneath_transforms, is_tensor, kind_of
from ._dtypes import is_complex, is_single, native_dtype
from ._entries import Entries, MatrixLike
from ._errors import InputError, SolveError
from ._matrix import Vectors
from ._solver import Goal, Solver, solver_for_one_use
from ._vectors import as_columns

_FLOOR = Goal(rtol=4 * sys.float_info.epsilon, atol=0, maxiter=None, stop="accurate")


def solve_to_floor(solver: Solver, b: Array, *, transpose: bool = False) -> tuple[Array, int]:
    """x in double precision, for a dense b that has been checked, and the count of the factors' entries."""
    if b.ndim == 2 and b.shape[1] == 0:
        return kind_of(b).empty(0, native_dtype(solver._has_complex_x(b))).reshape(b.shape), 0
    if transpose or is_tensor(b) or solver._needs_gradient(b, None):
        result = solver.solve(b, rtol=_FLOOR.rtol, transpose=transpose)
        x, outcomes = result.x, [vars(column) for column in result.columns or [result]]
    else:
        # A small system's solve takes less time than making a Result.
        x, outcomes = solver._solve(b, None, _FLOOR)
    for outcome in outcomes:
        if outcome["status"] != "converged":
            raise SolveError(outcome["message"])
    for warning in outcomes[0]["warnings"]:
        if "null space" in warning:
            warnings.warn(warning, scipy.sparse.linalg.MatrixRankWarning, stacklevel=3)
    return x, outcomes[-1]["factor_entries"] or 0


def in_scipys_type(x: Array, matrix_is_single: bool, b: Array) -> Array:
    return kind_of(x).cast(x, native_dtype(is_complex(x), True)) if matrix_is_single and is_single(b) else x


def _refuse_empty_lines(entries: Entries) -> None:
    """SciPy always refuses such a matrix, and any other singular one only where rounding leaves a pivot of zero."""
    kind = entries.kind
    with kind.scope():
        is_stored = entries.values != 0
        for name, indices in (("row", kind.ungroup(entries.offsets, len(is_stored))), ("column", entries.indices)):
            is_empty = kind.count(entries.shape[0]) >= 0
            is_empty[indices[is_stored]] = False
            if is_empty.any():
                first = int(kind.xp.where(is_empty)[0][0])
                raise SolveError(f"Factor is exactly singular: {name} {first} (counted from 0) has only zeros")


class Factors:
    """What `splu` returns: exact factors of a matrix, in the place of SciPy's `SuperLU`."""

    def __init__(self, A: MatrixLike) -> None:
        # A gradient needs a Matrix that notices changes to the tensor.
        self._solver = Solver(A, method="direct") if is_tensor(A) else solver_for_one_use(A, 0, "auto", method="direct")
        self._is_single = is_single(A)
        if self._solver._matrix is not None:
            beneath_transforms(_refuse_empty_lines, self._solver._matrix._entries)
        self.shape = (self._solver._rows, self._solver._rows)

    @property
    def nnz(self) -> int:
        """The factors' entries: of both for LU, and of one for a symmetric matrix."""
        outcomes = self._solver._solve(np.zeros(self.shape[0]), None, _FLOOR)[1]
        return int(outcomes[0]["factor_entries"] or 0)

    def solve(self, rhs: Vectors, trans: Literal["N", "T", "H"] = "N") -> Vectors:
        """Solves with A, its transpose or its conjugate transpose. Raises `SolveError` where there is no answer."""
        if trans not in ("N", "T", "H"):
            raise InputError(f"trans must be 'N', 'T' or 'H'; got {trans!r}")
        b = as_columns(rhs, "the right-hand side", self.shape[0])
        if trans == "H" and self._solver._is_complex:
            x = kind_of(b).xp.conj(solve_to_floor(self._solver, b.conj(), transpose=True)[0])
        else:
            x = solve_to_floor(self._solver, b, transpose=trans != "N")[0]
        return cast(Vectors, in_scipys_type(x, self._is_single, b))

    def __getattr__(self, name: str) -> Any:
        if name in ("L", "U", "perm_r", "perm_c"):
            raise AttributeError(f"Headrace's factors do not show {name}; for the determinant, use Solver.slogdet")
        raise AttributeError(f"'Factors' object has no attribute {name!r}")


def splu(
    A: MatrixLike,
    permc_spec: str | None = None,
    diag_pivot_thresh: float | None = None,
    relax: int | None = None,
    panel_size: int | None = None,
    options: Mapping[str, object] | None = None,
) -> Factors:
    """Factors A, as `scipy.sparse.linalg.splu`. The other arguments tune SuperLU, and have no effect here."""
    return Factors(A)


def factorized(A: MatrixLike) -> Callable[[Array], Array]:
    """Factors A, and returns a function that solves with it, as `scipy.sparse.linalg.factorized`."""
    return Factors(A).solve
