"""Vectors, alone or as columns, on their way to the native code and back."""

from typing import Any

from . import _core
from ._arrays import Array, is_tensor, kind_of
from ._devices import export
from ._dtypes import is_complex
from ._entries import check_offsets, check_range, from_scipy, is_sparse
from ._errors import InputError


def as_columns(given: Any, name: str, rows: int, dimension: str = "rows") -> Array:
    """Checks for a vector of `rows` numbers, or several as columns. A sparse one is made dense."""
    array = given if is_sparse(given) else kind_of(given).numbers(given, name)
    if array.ndim not in (1, 2) or array.shape[0] != rows:
        raise InputError(f"{name} has the shape {tuple(array.shape)}, but the matrix has {rows} {dimension}")
    return as_dense(array, name)


def as_dense(given: Any, name: str) -> Array:
    """As a dense array of numbers, of its own library and on its own device."""
    kind = kind_of(given)
    if not is_sparse(given):
        return kind.numbers(given, name)
    if is_tensor(given):
        from . import _sparse_autograd

        return kind.numbers(_sparse_autograd.to_dense(given), name)
    if given.ndim > 2:
        raise InputError(f"{name} has the shape {given.shape}, which is neither a vector's nor a table's")
    kind.numbers(kind.xp.empty(0, given.dtype), name)
    # The libraries' own toarray() trusts the indices.
    height, width = (1, *given.shape)[-2:]
    entries = from_scipy((height, width), given)
    with kind.scope():
        for array in (entries.indices, entries.values):
            check_offsets(entries.offsets, height, len(array), "row")
        check_range(entries.indices, width, "column")
        places = kind.ungroup(entries.offsets, len(entries.values)), entries.indices

        def summed(parts: Array) -> Array:
            sums = kind.xp.zeros((height, width))
            kind.xp.add.at(sums, places, kind.doubles(parts))
            return sums

        # CuPy's add.at takes no complex numbers.
        dense = summed(entries.values.real).astype(entries.values.dtype, copy=False)
        if is_complex(dense):
            dense.imag = summed(entries.values.imag)
        return dense.reshape(given.shape)


def export_points(context: _core.Context, coordinates: Any) -> tuple[object, int]:
    """For the native code, with the count of dimensions."""
    if coordinates is None:
        return None, 3
    points = as_dense(coordinates, "coordinates")
    if points.ndim != 2 or not 1 <= points.shape[1] <= 3:
        raise InputError(
            f"coordinates need a row for each node, of 1 to 3 numbers; got the shape {tuple(points.shape)}"
        )
    return export(context, kind_of(points).values(points), "coordinates"), points.shape[1]


def stack_columns(array: Array) -> Array:
    """The columns one after another, as the native code takes them."""
    return kind_of(array).values(array if array.ndim == 1 else array.T)


def unstack_columns(flat: Array, shape: tuple[int, ...]) -> Array:
    return flat if len(shape) == 1 else flat.reshape(shape[::-1]).T
