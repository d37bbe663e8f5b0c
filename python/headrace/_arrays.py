"""The few things that differ between NumPy, CuPy and PyTorch. The last two are imported only by their users."""

import sys
from abc import ABC, abstractmethod
from contextlib import AbstractContextManager, nullcontext
from typing import Any, TypeAlias

import numpy as np
import scipy.sparse

from ._errors import InputError

# A dense array of any of the three.
Array: TypeAlias = Any


class Kind(ABC):
    """An array library, and where its array lives: on the GPU of that number, or on the host."""

    xp: Any
    gpu: int | None = None

    def scope(self) -> AbstractContextManager[object]:
        """Makes the array's GPU the current one."""
        return nullcontext()

    def real(self, given: object, name: str) -> Array:
        """`given` as a dense array of numbers that a double can hold."""
        try:
            array = self.xp.asarray(given)
        except ValueError as error:
            raise InputError(f"{name} is not an array of numbers: {error}") from None
        if array.dtype.kind == "O":
            raise InputError(f"{name} must be a dense array of numbers; got {type(given).__name__}")
        if array.dtype.kind not in "biuf" or array.dtype.itemsize > 8:
            raise InputError(f"{name} has the type {array.dtype.name}; Headrace takes real numbers up to float64")
        return array

    def is_integral(self, array: Array) -> bool:
        return array.dtype.kind in "iu"

    def indices(self, array: Array, name: str) -> Array:
        if array.ndim != 1 or not self.is_integral(array):
            raise InputError(f"{name} must be a vector of integers; got {array.dtype} of shape {tuple(array.shape)}")
        return self.flat(array, self.xp.int32 if array.dtype == self.xp.int32 else self.xp.int64)

    def doubles(self, array: Array) -> Array:
        return self.flat(array, self.xp.float64)

    def flat(self, array: Array, dtype: object) -> Array:
        """The elements in C order, copied only if they must be."""
        with self.scope():
            return self.xp.ascontiguousarray(array, dtype).reshape(-1)

    def cast(self, array: Array, dtype: object) -> Array:
        with self.scope():
            return array.astype(dtype, copy=False)

    def empty(self, size: int) -> Array:
        with self.scope():
            return self.xp.empty(size, self.xp.float64)

    def count(self, size: int) -> Array:
        return self.xp.arange(size)

    def group(self, keys: Array, groups: int) -> tuple[Array, Array]:
        """The order that sorts the keys stably, and the offsets of the groups in it."""
        order = self.xp.argsort(keys, kind="stable")
        return order, self.xp.searchsorted(keys[order], self.count(groups + 1))

    def ungroup(self, offsets: Array, size: int) -> Array:
        """The group of each of `size` entries."""
        return self.xp.searchsorted(offsets[1:], self.count(size), side="right")

    @abstractmethod
    def adopt(self, array: Array) -> Array:
        """An array of any kind, as one of this."""

    @abstractmethod
    def export(self, flat: Array, stream: int) -> object:
        """For the native code, whose stream is made to wait for the work that is queued on the array."""


class NumPy(Kind):
    xp = np

    def flat(self, array: Array, dtype: Any) -> Array:
        return np.require(array, dtype, ("C", "A", "E")).reshape(-1)

    def group(self, keys: Array, groups: int) -> tuple[Array, Array]:
        # SciPy's transposition is a counting sort, many times faster than argsort.
        column_each = (np.empty(len(keys), np.int8), keys, np.arange(len(keys) + 1, dtype=keys.dtype))
        by_key = scipy.sparse.csc_matrix(column_each, shape=(groups, len(keys))).tocsr()
        return by_key.indices, by_key.indptr

    def ungroup(self, offsets: Array, size: int) -> Array:
        return np.repeat(np.arange(len(offsets) - 1, dtype=offsets.dtype), np.diff(offsets))

    def adopt(self, array: Array) -> Array:
        return array.numpy(force=True) if is_tensor(array) else array.get() if _is_cupy(array) else array

    def export(self, flat: Array, stream: int) -> object:
        return flat


class CuPy(Kind):
    def __init__(self, gpu: int | None = None) -> None:
        self.xp = sys.modules["cupy"]
        self.gpu = self.xp.cuda.Device(gpu).id

    def scope(self) -> AbstractContextManager[object]:
        device: AbstractContextManager[object] = self.xp.cuda.Device(self.gpu)
        return device

    def real(self, given: object, name: str) -> Array:
        with self.scope():
            return super().real(given, name)

    def adopt(self, array: Array) -> Array:
        is_elsewhere = is_tensor(array) and array.is_cuda
        with self.scope():
            return self.xp.asarray(self.xp.from_dlpack(array.detach()) if is_elsewhere else array)

    def export(self, flat: Array, stream: int) -> object:
        with self.scope():
            return flat.__dlpack__(stream=stream)


class Torch(Kind):
    def __init__(self, device: Any) -> None:
        if device.type not in ("cpu", "cuda"):
            raise InputError(f"a tensor is on the device {device}; Headrace works on cpu and cuda")
        self.xp = sys.modules["torch"]
        self.device = device
        self.gpu = device.index if device.type == "cuda" else None

    def scope(self) -> AbstractContextManager[object]:
        return nullcontext() if self.gpu is None else self.xp.cuda.device(self.gpu)

    def real(self, given: Any, name: str) -> Array:
        if given.layout != self.xp.strided:
            raise InputError(f"{name} must be a dense tensor; got the layout {given.layout}")
        if given.is_complex():
            raise InputError(f"{name} has the type {given.dtype}; Headrace takes real numbers up to float64")
        return given

    def is_integral(self, array: Array) -> bool:
        return not array.is_floating_point()

    def flat(self, array: Array, dtype: object) -> Array:
        return array.detach().resolve_neg().to(dtype).contiguous().reshape(-1)

    def cast(self, array: Array, dtype: object) -> Array:
        return array.to(dtype)

    def empty(self, size: int) -> Array:
        return self.xp.empty(size, dtype=self.xp.float64, device=self.device)

    def count(self, size: int) -> Array:
        return self.xp.arange(size, device=self.device)

    def group(self, keys: Array, groups: int) -> tuple[Array, Array]:
        ordered, order = self.xp.sort(keys, stable=True)
        return order, self.xp.searchsorted(ordered, self.count(groups + 1))

    def adopt(self, array: Array) -> Array:
        if isinstance(array, np.ndarray):
            # PyTorch has no read-only tensors.
            array = self.xp.from_numpy(np.require(array, requirements="W"))
        return (array if is_tensor(array) else self.xp.from_dlpack(array)).to(self.device)

    def export(self, flat: Array, stream: int) -> object:
        with self.scope():
            return flat.__dlpack__(stream=None if self.gpu is None else stream)


def is_tensor(given: object) -> bool:
    torch = sys.modules.get("torch")
    return torch is not None and isinstance(given, torch.Tensor)


def _is_cupy(given: object) -> bool:
    cupy = sys.modules.get("cupy")
    return cupy is not None and isinstance(given, cupy.ndarray)


def kind_of(given: Any) -> Kind:
    return Torch(given.device) if is_tensor(given) else CuPy(given.device.id) if _is_cupy(given) else NumPy()


def is_single(array: Array) -> bool:
    """Whether float32 holds every number of the array's type, or of an operator's."""
    dtype = getattr(array, "dtype", None)
    return str(dtype).removeprefix("torch.") in ("float32", "float16", "bfloat16")


def needs_gradient(*arrays: Any) -> bool:
    return any(is_tensor(array) and array.requires_grad for array in arrays) and sys.modules["torch"].is_grad_enabled()


def as_columns(given: object, name: str, rows: int, dimension: str = "rows") -> Array:
    """Checks for a vector of `rows` numbers, or several as columns."""
    array = kind_of(given).real(given, name)
    if array.ndim not in (1, 2) or array.shape[0] != rows:
        raise InputError(f"{name} has the shape {tuple(array.shape)}, but the matrix has {rows} {dimension}")
    return array


def stack_columns(array: Array) -> Array:
    """The columns one after another, as the native code takes them."""
    return kind_of(array).doubles(array if array.ndim == 1 else array.T)


def unstack_columns(flat: Array, shape: tuple[int, ...]) -> Array:
    return flat if len(shape) == 1 else flat.reshape(shape[::-1]).T
