"""A stand-in for scipy.sparse.linalg.eigsh and CuPy's."""

import functools
import operator
from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np
import numpy.typing as npt
import scipy.sparse.linalg

from ._arrays import Array, NumPy, kind_of
from ._dtypes import is_complex, is_single, native_dtype
from ._eigs import eigs, is_function, matrices_of
from ._entries import MatrixLike
from ._errors import InputError
from ._operators import function_of

Pairs: TypeAlias = tuple[Array, Array]
Search: TypeAlias = Callable[..., Pairs]

# For a tol of 0. A value's error is of the order of its square.
_BEST_RTOL = 1e-10
# Of an operator whose entries are found by products with the identity.
_MOST_PROBED_ROWS = 3000


def eigsh(
    A: MatrixLike,
    k: int = 6,
    M: MatrixLike = None,
    sigma: float | None = None,
    which: str = "LM",
    v0: Array = None,
    ncv: int | None = None,
    maxiter: int | None = None,
    tol: float = 0,
    return_eigenvectors: bool = True,
    Minv: MatrixLike = None,
    OPinv: MatrixLike = None,
    mode: str = "normal",
    rng: object = None,
) -> Any:
    """Finds k eigenvalues of A v = lambda M v, with the arguments of `scipy.sparse.linalg.eigsh`.

    Headrace makes its own start and its own inverses, so v0, ncv, Minv, OPinv and rng have no effect. `headrace.eigs`
    tells more of the search.

    Returns:
        The values in rising order and, unless told otherwise, the vectors as columns, in A's kind of array.

    Raises:
        ArpackNoConvergence: SciPy's, with the pairs that were found so far.
    """
    if which not in ("LM", "SM", "LA", "SA", "BE"):
        raise InputError(f"which must be one of LM, SM, LA, SA, BE; got {which!r}")
    if mode not in ("normal", "buckling", "cayley"):
        raise InputError(f"mode must be one of normal, buckling, cayley; got {mode!r}")
    if sigma is not None and complex(sigma).imag != 0:
        raise InputError(f"sigma must be real; got {sigma}")
    rounds = is_single(A) and (M is None or is_single(M))
    if is_function(A) and M is None and sigma is None and which != "SM":
        stiffness, mass = A, None
    else:
        given = [_with_entries(one) for one in (A, M) if one is not None]
        stiffness, mass, *_ = [*matrices_of(given, "auto", 0), None]

    def search(count: int, which: Any, shift: float | None = None) -> Pairs:
        # ARPACK counts restarts, each of which takes several iterations.
        limit = None if maxiter is None else 10 * maxiter
        result = eigs(stiffness, count, mass, which=which, shift=shift, rtol=tol or _BEST_RTOL, maxiter=limit)
        if not result.converged:
            raise scipy.sparse.linalg.ArpackNoConvergence(result.message, result.values, result.vectors)
        return result.values, result.vectors

    count, rows = operator.index(k), stiffness.shape[0]
    if not 1 <= count <= rows:
        raise InputError(f"k is {count}, but a matrix of {rows} rows has {rows} eigenvalues; ask for 1 to that many")
    if sigma is None:
        values, vectors = _unshifted(search, count, which)
    else:
        values, vectors = _shifted(search, count, rows, which, complex(sigma).real, mode)
    kind = kind_of(values)
    values = kind.cast(values, native_dtype(False, rounds))
    return (values, kind.cast(vectors, native_dtype(is_complex(vectors), rounds))) if return_eigenvectors else values


def _with_entries(given: MatrixLike) -> MatrixLike:
    if not is_function(given):
        return given
    if type(given).__name__ == "MatrixLinearOperator":
        return given.A
    function = function_of(given, NumPy())
    rows = function.shape[0]
    if rows > _MOST_PROBED_ROWS:
        raise InputError(
            f"an operator of over {_MOST_PROBED_ROWS} rows takes no M, sigma or which='SM', since its entries are "
            "unknown; give matrices, or for the smallest of a semi-definite one, which='SA'"
        )
    identity = function.kind.adopt(np.eye(rows, dtype=native_dtype(is_complex(function))))
    return function.kind.xp.stack([function(column).copy() for column in identity], axis=1)


def _on_host(values: Array) -> npt.NDArray[np.float64]:
    return np.asarray(NumPy().adopt(values))


def _picked(pairs: Pairs, places: npt.ArrayLike) -> Pairs:
    rising = np.sort(np.asarray(places)).tolist()
    return pairs[0][rising], pairs[1][:, rising]


def _both(search: Search, low: int, low_side: str, high: int, high_side: str) -> Pairs:
    """Two sets that lie apart."""
    sets = [search(count, side) for count, side in ((low, low_side), (high, high_side)) if count > 0]
    xp = kind_of(sets[0][0]).xp
    return xp.concatenate([values for values, _ in sets]), xp.concatenate([vectors for _, vectors in sets], 1)


def _unshifted(search: Search, count: int, which: str) -> Pairs:
    if which == "BE":
        return _both(search, count // 2, "smallest", count - count // 2, "largest")
    if which == "SM":
        return search(count, "nearest", 0.0)
    return search(count, {"LM": "largest-magnitude", "LA": "largest", "SA": "smallest"}[which])


def _shifted(search: Search, count: int, rows: int, which: str, sigma: float, mode: str) -> Pairs:
    """`which` then goes by offset + weight / (lambda - sigma)."""
    offset, weight = {"normal": (0, 1.0), "buckling": (1, sigma), "cayley": (1, 2 * sigma)}[mode]
    if weight == 0:
        raise InputError(f"the mode {mode} needs a sigma other than 0")
    around = functools.partial(search, shift=sigma)
    if which == "BE":
        halves = (count // 2, count - count // 2)
        return _both(around, halves[weight < 0], "below", halves[weight > 0], "above")
    if which in ("LA", "SA"):
        return around(count, "above" if (which == "LA") == (weight > 0) else "below")
    if which == "LM" and mode == "normal":
        return around(count, "nearest")

    def sizes(values: Array) -> npt.NDArray[np.float64]:
        with np.errstate(divide="ignore"):
            return np.abs(offset + weight / (_on_host(values) - sigma))

    if which == "SM" and mode == "normal":
        pairs = _both(search, count, "smallest", count, "largest") if 2 * count < rows else search(rows, "smallest")
        return _picked(pairs, np.argsort(sizes(pairs[0]))[:count])
    # Those that are wanted lie around the pole, or for SM around the zero. A window widens until none can be outside.
    centre, sign = (sigma, -1) if which == "LM" else (sigma - weight, 1)
    window = count
    while True:
        window = min(2 * window, rows)
        pairs = search(window, "nearest", centre)
        ranks = sign * sizes(pairs[0])
        best = np.argsort(ranks)[:count]
        reach = np.abs(_on_host(pairs[0]) - centre).max()
        outside = -1 - abs(weight) / reach if which == "LM" else reach / (reach + abs(weight))
        if window == rows or ranks[best].max() <= outside:
            return _picked(pairs, best)
