"""A matrix as it was in a forward pass, for the derivatives that come after its values have been replaced."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import torch

from ._arrays import Array, Torch, beneath_transforms, is_tensor, kind_of, needs_gradient
from ._dtypes import is_complex
from ._entries import Entries, from_coo
from ._errors import WITHOUT_GRADIENT, InputError
from ._matrix import Matrix, PrivateMatrix
from ._patterns import Pattern
from ._sparse_autograd import places_of, values_at


class History:
    """What lets a backward pass use a matrix's adjoint, or values that it has since replaced."""

    def __init__(self, entries: Entries) -> None:
        self.kind = _tensors_beside(entries.indices)
        self.rows = self.kind.ungroup(self.kind.adopt(entries.offsets).long(), len(entries.values))
        self.columns = self.kind.adopt(entries.indices).clone()
        # The latest values that were recorded, a copy of them, and their positions if they are a sparse tensor's.
        self.entries: Entries | None = None
        self.values: Array = None
        self.places: Pattern | None = None
        # By whether it is the adjoint: a second matrix, and the values that it holds.
        self.copies: dict[bool, tuple[Matrix, Array]] = {}

    def take(self, entries: Entries) -> None:
        self.entries, self.places = entries, None
        self.values = _tensors_beside(entries.values).adopt(entries.values).clone()


@dataclass(frozen=True)
class Moment:
    """A matrix or its conjugate transpose, with the values of one forward pass."""

    matrix: Matrix
    history: History
    # None for a member of vmap's batch, which has only the differentiable values.
    values: Array
    # Where the differentiable values are.
    device: torch.device | None
    # The row and the column of each of them; None where those are a dense matrix.
    indices: tuple[Array, ...] | None
    is_adjoint: bool = False

    def adjoint(self) -> "Moment":
        return replace(self, is_adjoint=not self.is_adjoint)

    def of_member(self) -> "Moment":
        return replace(self, values=None)

    def is_current(self) -> bool:
        """Whether the matrix still has these values. The caller holds its lock."""
        return self.history.entries is self.matrix._entries and self.history.values is self.values

    def apply(self, operation: Callable[[Matrix, Array], Array], vectors: Array, differentiable: Array) -> Array:
        """A product or a solve with this moment's matrix, cloned since PyTorch restricts an output that is a view."""
        matrix = self.matrix
        with matrix._turns.lock:
            is_current = self.is_current()
            if is_current and (not self.is_adjoint or matrix._is_own_adjoint()):
                return operation(matrix, vectors).clone()
            if is_current and matrix._is_own_transpose():
                # The adjoint of a complex symmetric matrix is its conjugate.
                return operation(matrix, vectors.conj()).conj().clone()
            return operation(self._copy(differentiable), vectors).clone()

    def _copy(self, differentiable: Array) -> Matrix:
        matrix, history, values = self.matrix, self.history, self.values
        if values is None:
            kind = kind_of(differentiable)
            if self.indices is None:
                differentiable = differentiable[kind.adopt(history.rows), kind.adopt(history.columns)]
            values = kind.values(differentiable)
        copy, held = history.copies.get(self.is_adjoint, (None, None))
        own = values.conj() if self.is_adjoint else values
        if copy is None:
            rows, columns = (history.rows, history.columns)[:: self._step]
            height, width = matrix.shape[:: self._step]
            entries = from_coo((height, width), rows, columns, history.kind.adopt(own))
            # A complex matrix may hold real values for a while.
            entries = entries.as_complex() if is_complex(matrix) else entries
            copy = PrivateMatrix(entries, device=matrix.device, threads=matrix._threads)
        elif held is not values:
            copy.update_values(own)
        history.copies[self.is_adjoint] = (copy, values)
        return copy

    def outer(self, left: Array, right: Array) -> Array:
        """left right^H at the differentiable values."""
        left, right = _widened(*(_columns(vectors).to(self.device) for vectors in (left, right)[:: self._step]))
        if self.indices is None:
            return left @ right.conj().T
        return (left[self.indices[0]] * right[self.indices[1]].conj()).sum(1)

    def times(self, values: Array, x: Array) -> Array:
        """The product of x with other values, such as tangents."""
        values, columns = _widened(values.conj() if self.is_adjoint else values, _columns(x).to(self.device))
        if self.indices is None:
            product = (values.T if self.is_adjoint else values) @ columns
        else:
            targets, sources = self.indices[:: self._step]
            terms = values[:, None] * columns[sources]
            height = self.matrix.shape[:: self._step][0]
            product = terms.new_zeros((height, columns.shape[1])).index_add(0, targets, terms)
        return (product.squeeze(1) if x.ndim == 1 else product).to(x.device)

    @property
    def _step(self) -> int:
        return -1 if self.is_adjoint else 1


def _columns(vectors: Array) -> Array:
    return vectors.unsqueeze(1) if vectors.ndim == 1 else vectors


def _widened(first: Array, second: Array) -> tuple[Array, Array]:
    dtype = torch.complex128 if first.is_complex() or second.is_complex() else torch.float64
    return first.to(dtype), second.to(dtype)


def _tensors_beside(array: Array) -> Torch:
    gpu = kind_of(array).gpu
    return Torch(torch.device("cpu" if gpu is None else f"cuda:{gpu}"))


def record(matrix: Matrix, vector: Array) -> tuple[Moment, Array]:
    """Returns the present moment, and the matrix's values as a dense tensor, if PyTorch follows them."""
    if not is_tensor(vector):
        raise InputError(f"the matrix requires a gradient, so the vector must be a tensor; {WITHOUT_GRADIENT}")
    entries = matrix._entries
    is_recorded = matrix._history is not None and matrix._history.entries is entries
    if matrix._is_source_changed() or not (is_recorded or matrix._has_intact_arrays()):
        raise InputError(
            "the matrix was changed in place after Headrace took it, so the gradient would be wrong; "
            "pass it to update_values first"
        )
    history = matrix._history = matrix._history or beneath_transforms(History, entries)
    if not is_recorded:
        beneath_transforms(history.take, entries)
    values, indices = _differentiable_values(entries, history)
    return Moment(matrix, history, history.values, None if values is None else values.device, indices), values


def _differentiable_values(entries: Entries, history: History) -> tuple[Array, tuple[Array, ...] | None]:
    source = entries.source
    if not needs_gradient(source):
        return None, None
    if source.layout != torch.strided:
        if history.places is None:
            history.places = places_of(source)
        return values_at(source, history.places), history.places.indices
    if source.ndim == 2:
        return source, None
    kind = kind_of(source)
    values = source if entries.order is None else source[beneath_transforms(kind.adopt, entries.order)]
    return values, (beneath_transforms(kind.adopt, history.rows), beneath_transforms(kind.adopt, history.columns))
