"""Brings a matrix of any library and format into CSR arrays, where it lives, and without touching it.

The libraries' own conversions trust their indices, and crash on bad ones. They also lose the order of the values,
which update_values needs.
"""

import sys
from dataclasses import dataclass, replace
from typing import Any, TypeAlias

import numpy as np
import scipy.sparse

from ._arrays import Array, Kind, beneath_transforms, first_of_batch, is_cupy_sparse, is_tensor, kind_of
from ._dtypes import is_single, native_dtype
from ._errors import InputError

# A sparse or dense matrix of SciPy, NumPy, CuPy or PyTorch.
MatrixLike: TypeAlias = Any
Shape: TypeAlias = tuple[int, int]

# The native code checks its own, slightly lower limit. This one comes before any array of that length is made.
_MAX_DIMENSION = 2**31 - 1


@dataclass(frozen=True)
class Entries:
    shape: Shape
    offsets: Array
    indices: Array
    values: Array
    # Where each entry was among the caller's values; None for in the same place.
    order: Array = None
    is_single: bool = False
    # The tensor that the values came from, which gradients flow to.
    source: Array = None
    # The caller's indices of CSR or CSC, which SciPy may sort in place, and the values with them.
    given_indices: Array = None

    @property
    def kind(self) -> Kind:
        return kind_of(self.values)

    def as_complex(self) -> "Entries":
        dtype = native_dtype(True, is_single(self.values))
        return replace(self, values=beneath_transforms(self.kind.cast, self.values, dtype))

    def with_values(self, values: Array) -> "Entries":
        if values.shape != self.values.shape:
            raise InputError(
                f"the array of new values has the shape {tuple(values.shape)}, "
                f"but the matrix has {len(self.values)} stored entries"
            )
        ordered = beneath_transforms(self._in_order, values)
        return replace(self, values=ordered, source=values if is_tensor(values) else None)

    def transposed(self, conjugates: bool) -> "Entries":
        """A vector of new values has the order that it has for these."""
        other, source = beneath_transforms(self._transposed, conjugates), self.source
        if source is not None:
            source = source.conj_physical() if conjugates else source
            source = source.t() if source.ndim == 2 else source
        return replace(other, is_single=self.is_single, source=source)

    def _transposed(self, conjugates: bool) -> "Entries":
        kind = kind_of(self.indices)
        with kind.scope():
            values = kind.adopt(self.values.conj() if conjugates else self.values)
            other = from_coo(self.shape[::-1], self.indices, kind.ungroup(self.offsets, len(values)), values)
            return other if self.order is None else replace(other, order=self.order[other.order])

    def _in_order(self, values: Array) -> Array:
        kind, values = kind_of(values), first_of_batch(values, 1)
        with kind.scope():
            return kind.values(values if self.order is None else values[kind.adopt(self.order)])


def stored_values(tensor: Array) -> Array:
    """Of a tensor in any layout, as one vector."""
    torch = sys.modules["torch"]
    plain = tensor.detach()
    if plain.layout != torch.strided:
        plain = plain._values() if plain.layout == torch.sparse_coo else plain.values()
    return kind_of(plain).values(plain.reshape(-1))


def is_sparse(given: Any) -> bool:
    if is_tensor(given):
        return bool(given.layout != sys.modules["torch"].strided)
    return scipy.sparse.issparse(given) or is_cupy_sparse(given)


def entries_of(matrix: MatrixLike) -> Entries:
    if isinstance(matrix, Entries):
        return matrix
    if not is_sparse(matrix):
        matrix = kind_of(matrix).numbers(matrix, "the matrix")
    if len(matrix.shape) != 2:
        raise InputError(f"a matrix has two dimensions; this one has the shape {tuple(matrix.shape)}")
    shape = (int(matrix.shape[0]), int(matrix.shape[1]))
    if max(shape) > _MAX_DIMENSION:
        raise InputError(f"a matrix may have 2.1 billion rows and columns; this one is {shape[0]} x {shape[1]}")

    if not is_sparse(matrix):
        entries = beneath_transforms(_from_dense, shape, matrix)
    elif is_tensor(matrix):
        entries = beneath_transforms(_from_tensor, shape, matrix)
    else:
        entries = from_scipy(shape, matrix)
    return replace(entries, is_single=is_single(matrix), source=matrix if is_tensor(matrix) else None)


def from_coo(shape: Shape, rows: Array, columns: Array, values: Array) -> Entries:
    kind = kind_of(values)
    values = _values(values)
    rows, columns = kind.indices(rows, "the row indices"), kind.indices(columns, "the column indices")
    if not len(rows) == len(columns) == len(values):
        raise InputError(f"the matrix has {len(rows)} row indices, {len(columns)} column indices, {len(values)} values")
    with kind.scope():
        check_range(rows, shape[0], "row")
        order, offsets = kind.group(rows, shape[0])
        return Entries(shape, offsets, columns[order], values[order], order)


def _from_csr(shape: Shape, offsets: Array, indices: Array, values: Array) -> Entries:
    """The native code checks the rest."""
    kind = kind_of(values)
    offsets, indices = kind.indices(offsets, "the row offsets"), kind.indices(indices, "the column indices")
    return Entries(shape, offsets, indices, _values(values), given_indices=indices)


def _from_csc(shape: Shape, offsets: Array, indices: Array, values: Array) -> Entries:
    kind = kind_of(values)
    offsets, indices = kind.indices(offsets, "the column offsets"), kind.indices(indices, "the row indices")
    with kind.scope():
        check_offsets(offsets, shape[1], len(values), "column")
        return replace(from_coo(shape, indices, kind.ungroup(offsets, len(values)), values), given_indices=indices)


def _from_dense(shape: Shape, matrix: Array) -> Entries:
    kind = kind_of(matrix)
    with kind.scope():
        is_stored = matrix != 0
        # The members of vmap's batch share one pattern.
        while is_stored.ndim > 2:
            is_stored = is_stored.any(0)
        rows, columns = kind.xp.where(is_stored)
        return from_coo(shape, rows, columns, first_of_batch(matrix, 2)[rows, columns])


def _from_tensor(shape: Shape, matrix: Array) -> Entries:
    torch, matrix = sys.modules["torch"], matrix.detach()
    if matrix.ndim > 2:
        raise InputError("PyTorch cannot vmap over sparse tensors: vmap over their values, and use update_values")
    if matrix.layout == torch.sparse_csr:
        return _from_csr(shape, matrix.crow_indices(), matrix.col_indices(), matrix.values())
    if matrix.layout == torch.sparse_csc:
        return _from_csc(shape, matrix.ccol_indices(), matrix.row_indices(), matrix.values())
    if matrix.layout == torch.sparse_coo and matrix.sparse_dim() == 2:
        # The public accessors refuse duplicates.
        rows, columns = matrix._indices()
        return from_coo(shape, rows, columns, matrix._values())
    raise InputError(f"a sparse tensor must be CSR, CSC or COO with scalar entries; got the layout {matrix.layout}")


def from_scipy(shape: Shape, matrix: MatrixLike) -> Entries:
    """Or from CuPy, which has the same attributes."""
    if matrix.format == "csr":
        return _from_csr(shape, matrix.indptr, matrix.indices, matrix.data)
    if matrix.format == "csc":
        return _from_csc(shape, matrix.indptr, matrix.indices, matrix.data)
    if matrix.format == "coo":
        return from_coo(shape, matrix.row, matrix.col, matrix.data)
    if matrix.format == "bsr":
        return _from_bsr(shape, matrix)
    if matrix.format == "lil":
        lengths = [len(row) for row in matrix.rows]
        if len(lengths) != shape[0] or lengths != [len(row) for row in matrix.data]:
            raise InputError("the matrix's lists of indices and of values differ in length")
    try:
        if matrix.format == "dia":
            # The constructor checks the arrays against each other.
            matrix = type(matrix)((matrix.data, matrix.offsets), shape=shape)
        converted = matrix.tocsr()
    except ValueError as error:
        raise InputError(f"the matrix is malformed: {error}") from None
    return from_scipy(shape, converted)


def _from_bsr(shape: Shape, matrix: MatrixLike) -> Entries:
    blocks = matrix.data
    if blocks.ndim != 3 or 0 in blocks.shape[1:] or shape[0] % blocks.shape[1] or shape[1] % blocks.shape[2]:
        raise InputError(f"blocks of the shape {blocks.shape[1:]} do not tile a matrix of the shape {shape}")
    kind = kind_of(blocks)
    offsets, indices = kind.indices(matrix.indptr, "the row offsets"), kind.indices(matrix.indices, "the indices")
    check_offsets(offsets, shape[0] // blocks.shape[1], len(blocks), "block row")
    if len(indices) != len(blocks):
        raise InputError(f"the matrix has {len(indices)} column indices but {len(blocks)} blocks")
    check_range(indices, shape[1] // blocks.shape[2], "block column")
    values = _values(blocks.reshape(-1))
    # The conversion carries each value's place along.
    places = scipy.sparse.bsr_matrix((np.arange(len(values)).reshape(blocks.shape), indices, offsets), shape=shape)
    by_rows = places.tocsr()
    return Entries(shape, by_rows.indptr, by_rows.indices, values[by_rows.data], by_rows.data)


def _values(given: Array) -> Array:
    kind = kind_of(given)
    values = kind.numbers(given, "the matrix")
    if values.ndim != 1:
        raise InputError(f"the matrix's values must be a vector; they have the shape {tuple(values.shape)}")
    return kind.values(values)


def check_offsets(offsets: Array, groups: int, entries: int, group: str) -> None:
    if len(offsets) != groups + 1:
        raise InputError(f"a matrix of {groups} {group}s needs {groups + 1} {group} offsets; got {len(offsets)}")
    first, last = int(offsets[0]), int(offsets[-1])
    if (first, last) != (0, entries):
        raise InputError(f"the {group} offsets run from {first} to {last}, but must run from 0 to {entries}")
    if (offsets[1:] < offsets[:-1]).any():
        raise InputError(f"the {group} offsets fall")


def check_range(indices: Array, count: int, name: str) -> None:
    for index in (int(indices.min()), int(indices.max())) if len(indices) else ():
        if not 0 <= index < count:
            raise InputError(f"the {name} index {index} is out of range: there are {count} {name}s, counted from 0")
