import math
import operator
from dataclasses import replace
from typing import TYPE_CHECKING, Any, Literal, TypeAlias, TypeVar, cast

import numpy as np

from . import _core
from ._arrays import Array, beneath_transforms, kind_of, may_need_gradient, needs_gradient
from ._devices import Turns, export, fingerprint, open_context
from ._dtypes import is_complex, is_single, native_dtype
from ._entries import Entries, MatrixLike, entries_of, stored_values
from ._errors import InputError
from ._vectors import as_columns, as_dense, stack_columns, unstack_columns

if TYPE_CHECKING:
    from ._history import History

Layout: TypeAlias = Literal["auto", "csr", "ellr-t", "packed"]
Vectors = TypeVar("Vectors")

# Assembly in double precision leaves this much between an entry and its mirror, relative to the mean of their rows'
# scales. Beside a penalty that mean hides a whole entry, so the lighter row has a bound too.
_ROUNDING_ASYMMETRY = 1e-14
_LIGHT_ROW_ASYMMETRY = 1e-10


class Matrix:
    """A sparse matrix on a device, stored for fast products. Solvers made from it share it.

    Args:
        A: A real or complex matrix of SciPy, NumPy, CuPy or PyTorch. It is copied, and never changed.
        device: "cpu", "cuda", "cuda:N" or a list such as "cuda:0,1". "auto" is the GPU that holds A, or else the
            first GPU, or else the CPU.
        threads: CPU threads; 0 for all.
        layout: How the entries are stored. None changes a value.
        block_size: How many consecutive rows a list of devices must keep together.
    """

    def __init__(
        self, A: MatrixLike, *, device: str = "auto", threads: int = 0, layout: Layout = "auto", block_size: int = 0
    ) -> None:
        entries = entries_of(A)
        self._context = context = open_context(device, threads, entries.kind)
        self._threads = threads
        offsets, indices, values = (
            export(context, array, "the matrix") for array in (entries.offsets, entries.indices, entries.values)
        )
        self._native = _core.Matrix(
            context, *entries.shape, offsets, indices, values, layout, operator.index(block_size)
        )
        self._turns = Turns(context)
        self._history: History | None = None
        self._pattern_print = self._fingerprint(entries.offsets, entries.indices)
        self._given_indices = entries.given_indices
        self._order_print = self._pattern_print[1:] if entries.given_indices is entries.indices else self._print_order()
        self._keep(entries)

    @property
    def shape(self) -> tuple[int, int]:
        return self._entries.shape

    @property
    def dtype(self) -> np.dtype[np.inexact[Any]]:
        """float32 or complex64 for a matrix given in that, and otherwise the double precision of all arithmetic."""
        return np.dtype(native_dtype(self._native.is_complex, self._entries.is_single))

    @property
    def is_symmetric(self) -> bool:
        """Whether it equals its transpose: exactly, not to within rounding."""
        with self._turns.lock:
            return self._native.is_symmetric

    @property
    def is_hermitian(self) -> bool:
        """Whether it equals its conjugate transpose: exactly, not to within rounding."""
        with self._turns.lock:
            return self._native.is_hermitian

    @property
    def nnz(self) -> int:
        """The stored entries, with duplicates counted once."""
        return self._native.nonzeros

    @property
    def device(self) -> str:
        return self._context.device

    @property
    def layout(self) -> str:
        with self._turns.lock:
            return self._native.layout

    def __repr__(self) -> str:
        return f"<headrace.Matrix of shape {self.shape} with {self.nnz} entries on {self.device}>"

    def matvec(self, x: Vectors) -> Vectors:
        """A @ x, for a vector or for several as columns. It is x's kind of array, on x's device."""
        columns = as_columns(x, "x", self.shape[1], "columns")
        rounds = self._entries.is_single and is_single(columns)
        if not needs_gradient(columns, self._entries.source):
            return cast(Vectors, beneath_transforms(self._multiply, columns, rounds))
        from . import _autograd

        y = _autograd.multiply(self, columns)
        return cast(Vectors, kind_of(y).cast(y, native_dtype(is_complex(y), rounds)))

    __matmul__ = matvec

    def rmatvec(self, x: Vectors) -> Vectors:
        """A.H @ x."""
        return self.H.matvec(x)

    @property
    def T(self) -> "Matrix":
        """The transpose of the present values, as a matrix of its own. It is kept until either takes new ones."""
        return self._transposed(conjugates=False)

    @property
    def H(self) -> "Matrix":
        """The same for the conjugate transpose."""
        return self._transposed(conjugates=self._native.is_complex)

    def update_values(self, values: MatrixLike) -> None:
        """Takes new values, for its solvers too.

        Args:
            values: A matrix with the same stored entries, or a vector in the order of the first matrix's `data`.
                A real matrix takes no complex values.
        """
        with self._turns.take(self, changes_values=True):
            entries = self._entries_like(values)
            self._native.update_values(export(self._context, entries.values, "the array of new values"))
            self._keep(entries)

    def _transposed(self, conjugates: bool) -> "Matrix":
        with self._turns.lock:
            entries = self._entries
            kept, its_entries = self._transposes.get(conjugates, (None, None))
            if kept is not None and kept._entries is its_entries:
                return kept
            if self._is_source_changed() or not self._has_intact_arrays():
                raise InputError(
                    "the matrix was changed in place after Headrace took it, so its transpose is unknown; "
                    "pass it to update_values first"
                )
            other = entries.transposed(conjugates)
            other = other.as_complex() if self._native.is_complex else other
            kept = Matrix(other, device=self.device, threads=self._threads)
            # Whether PyTorch follows the transposition depends on the mode that it is made in.
            if not may_need_gradient(entries.source):
                self._transposes[conjugates] = kept, kept._entries
            return kept

    def _multiply(self, x: Array, rounds: bool = False) -> Array:
        rows, columns = self.shape
        count = 1 if x.ndim == 1 else x.shape[1]
        dtype = native_dtype(self._native.is_complex or is_complex(x), rounds)
        flat, y = stack_columns(x), kind_of(x).empty(count * rows, dtype)
        with self._turns.take(self):
            for i in range(count):
                self._native.multiply(
                    export(self._context, flat[i * columns : (i + 1) * columns], "x"),
                    export(self._context, y[i * rows : (i + 1) * rows], "x"),
                )
        return unstack_columns(y, (rows, *x.shape[1:]))

    def _entries_like(self, given: MatrixLike) -> Entries:
        if getattr(given, "ndim", 1) != 2:
            if self._print_order() != self._order_print:
                raise InputError(
                    "the first matrix's indices were changed in place, as SciPy does when it sorts them, so the order "
                    "of a vector of values is unknown; sort the matrix before Headrace takes it, or give it a copy"
                )
            return self._entries.with_values(as_dense(given, "the array of new values"))
        new = entries_of(given)
        if new.shape != self.shape or self._fingerprint(new.offsets, new.indices) != self._pattern_print:
            raise InputError(
                f"the new matrix has another pattern: {len(new.values)} entries in the shape {new.shape}, against "
                f"{len(self._entries.values)} in {self.shape}. It must store the same entries, zeros included, "
                "in the same order within each row"
            )
        return replace(new, order=self._entries.order)

    def _keep(self, entries: Entries) -> None:
        """A gradient may need the arrays again. They can be the caller's, who is free to change them."""
        self._entries = entries
        # By whether it is conjugated: a transpose, and the entries that it was made with.
        self._transposes: dict[bool, tuple[Matrix, Entries]] = {}
        self._values_print = self._fingerprint(entries.values)
        self._source_print = self._print_source() if may_need_gradient(entries.source) else None

    def _is_source_changed(self) -> bool:
        """By its values, since a fused optimizer leaves a tensor's version as it was."""
        return self._source_print is not None and self._source_print != self._print_source()

    def _print_source(self) -> tuple[int, ...]:
        return self._fingerprint(beneath_transforms(stored_values, self._entries.source))

    def _print_order(self) -> tuple[int, ...]:
        return () if self._given_indices is None else self._fingerprint(self._given_indices)

    def _is_own_adjoint(self) -> bool:
        return self._is_rounding(self._native.asymmetry)

    def _is_own_transpose(self) -> bool:
        return self._is_rounding(self._native.plain_asymmetry)

    def _is_rounding(self, asymmetry: float) -> bool:
        if self.shape[0] != self.shape[1] or asymmetry > _ROUNDING_ASYMMETRY:
            return False
        return asymmetry == 0 or asymmetry * math.sqrt(self._native.diagonal_spread) <= _LIGHT_ROW_ASYMMETRY

    def _has_intact_arrays(self) -> bool:
        entries = self._entries
        return (
            self._fingerprint(entries.offsets, entries.indices) == self._pattern_print
            and self._fingerprint(entries.values) == self._values_print
        )

    def _fingerprint(self, *arrays: Array) -> tuple[int, ...]:
        return tuple(fingerprint(self._context, self._threads, array) for array in arrays)


class PrivateMatrix(Matrix):
    """One that no caller holds, so that its arrays cannot change before their use."""

    def _fingerprint(self, *arrays: Array) -> tuple[int, ...]:
        return ()
