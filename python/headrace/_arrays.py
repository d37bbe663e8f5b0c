"""The few things that differ between NumPy, CuPy and PyTorch. The last two are imported only by their users."""

import sys
from abc import ABC, abstractmethod
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from typing import Any, TypeAlias, TypeVar, cast

import numpy as np
import scipy.sparse

from ._dtypes import is_complex, is_single, native_dtype
from ._errors import InputError

# A dense array of any of the three.
Array: TypeAlias = Any
Returned = TypeVar("Returned")


class Kind(ABC):
    """An array library, and where its array lives: on the GPU of that number, or on the host."""

    xp: Any
    gpu: int | None = None

    def scope(self) -> AbstractContextManager[object]:
        """Makes the array's GPU the current one."""
        return nullcontext()

    def numbers(self, given: object, name: str) -> Array:
        """`given` as a dense array of real or complex numbers that double precision can hold."""
        try:
            array = self.xp.asarray(given)
        except ValueError as error:
            raise InputError(f"{name} is not an array of numbers: {error}") from None
        if array.dtype.kind == "O":
            raise InputError(f"{name} must be a dense array of numbers; got {type(given).__name__}")
        if array.dtype.kind not in "biufc" or array.dtype.itemsize > (16 if array.dtype.kind == "c" else 8):
            raise InputError(
                f"{name} has the type {array.dtype.name}; Headrace takes numbers up to float64 and complex128"
            )
        return array

    def is_integral(self, array: Array) -> bool:
        return array.dtype.kind in "iu"

    def indices(self, array: Array, name: str) -> Array:
        if array.ndim != 1 or not self.is_integral(array):
            raise InputError(f"{name} must be a vector of integers; got {array.dtype} of shape {tuple(array.shape)}")
        return self.flat(array, "int32" if array.dtype == self.xp.int32 else "int64")

    def values(self, array: Array) -> Array:
        """Flat, and in its own type where the native code takes that."""
        return self.flat(array, native_dtype(is_complex(array), is_single(array)))

    def doubles(self, array: Array, as_complex: bool = False) -> Array:
        return self.flat(array, native_dtype(as_complex or is_complex(array)))

    def flat(self, array: Array, dtype: str) -> Array:
        """The elements in C order, copied only if they must be."""
        with self.scope():
            return self.xp.ascontiguousarray(array, dtype).reshape(-1)

    def cast(self, array: Array, dtype: str) -> Array:
        with self.scope():
            return array.astype(dtype, copy=False)

    def empty(self, size: int, dtype: str) -> Array:
        with self.scope():
            return self.xp.empty(size, dtype)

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

    def flat(self, array: Array, dtype: str) -> Array:
        flat = np.ascontiguousarray(array, dtype).reshape(-1)
        return flat if flat.flags.aligned else flat.copy()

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

    def numbers(self, given: object, name: str) -> Array:
        with self.scope():
            return super().numbers(given, name)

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

    def numbers(self, given: Any, name: str) -> Array:
        if given.layout != self.xp.strided:
            raise InputError(f"{name} must be a dense tensor; got the layout {given.layout}")
        return given

    def is_integral(self, array: Array) -> bool:
        return not (array.is_floating_point() or array.is_complex())

    def flat(self, array: Array, dtype: str) -> Array:
        if array._is_zerotensor():
            # Forward mode makes zeros that have no memory.
            array = self.xp.zeros(array.shape, device=array.device)
        return self.cast(array.detach().resolve_conj().resolve_neg(), dtype).contiguous().reshape(-1)

    def cast(self, array: Array, dtype: str) -> Array:
        return array.to(getattr(self.xp, dtype))

    def empty(self, size: int, dtype: str) -> Array:
        return self.xp.empty(size, dtype=getattr(self.xp, dtype), device=self.device)

    def count(self, size: int) -> Array:
        return self.xp.arange(size, device=self.device)

    def group(self, keys: Array, groups: int) -> tuple[Array, Array]:
        ordered, order = self.xp.sort(keys, stable=True)
        return order, self.xp.searchsorted(ordered, self.count(groups + 1))

    def ungroup(self, offsets: Array, size: int) -> Array:
        return self.xp.repeat_interleave(offsets.diff(), output_size=size).long()

    def adopt(self, array: Array) -> Array:
        if isinstance(array, np.ndarray):
            # PyTorch has no read-only tensors.
            array = self.xp.from_numpy(np.require(array, requirements="W"))
        return (array if is_tensor(array) else self.xp.from_dlpack(array)).to(self.device)

    def export(self, flat: Array, stream: int) -> object:
        tracer = sys.modules.get("torch.fx.experimental.proxy_tensor")
        if tracer is not None and tracer.get_innermost_proxy_mode() is not None:
            raise InputError("a trace would miss Headrace's native code: in place of linearize, use torch.func.jvp")
        with self.scope():
            return beneath_transforms(lambda: flat.__dlpack__(stream=None if self.gpu is None else stream))


def is_tensor(given: object) -> bool:
    torch = sys.modules.get("torch")
    return torch is not None and isinstance(given, torch.Tensor)


def _is_cupy(given: object) -> bool:
    cupy = sys.modules.get("cupy")
    return cupy is not None and isinstance(given, cupy.ndarray)


def is_cupy_sparse(given: object) -> bool:
    sparse = sys.modules.get("cupyx.scipy.sparse")
    return sparse is not None and bool(sparse.issparse(given))


def kind_of(given: Any) -> Kind:
    given = given.data if is_cupy_sparse(given) else given
    return Torch(given.device) if is_tensor(given) else CuPy(given.device.id) if _is_cupy(given) else NumPy()


def is_wrapper(given: object) -> bool:
    """Whether it is a tensor that a transform of torch.func has made."""
    return is_tensor(given) and bool(sys.modules["torch"]._C._functorch.is_functorch_wrapped_tensor(given))


def is_transforming() -> bool:
    torch = sys.modules.get("torch")
    return torch is not None and bool(torch._C._are_functorch_transforms_active())


def beneath_transforms(function: Callable[..., Returned], *arguments: object) -> Returned:
    """Calls it outside torch.func's transforms, on plain tensors, which have vmap's dimensions in front."""
    if not is_transforming():
        return function(*arguments)
    from . import _transforms

    return cast(Returned, _transforms.call_beneath(function, *arguments))


def first_of_batch(array: Array, ndim: int) -> Array:
    """Without the dimensions that vmap has put in front of its own `ndim`."""
    return array[(0,) * (array.ndim - ndim)] if array.ndim > ndim else array


def needs_gradient(*arrays: Any) -> bool:
    """Whether PyTorch follows any of them: in reverse mode, in forward mode, or by a transform."""
    return any(is_tensor(array) and (_has_tangent(array) or _has_graph(array)) for array in arrays)


def may_need_gradient(array: Any) -> bool:
    return is_tensor(array) and (array.requires_grad or _has_tangent(array))


def _has_graph(tensor: Array) -> bool:
    return bool(tensor.requires_grad and sys.modules["torch"].is_grad_enabled())


def _has_tangent(tensor: Array) -> bool:
    """A wrapper may hide one. A sparse tensor cannot have one."""
    torch = sys.modules["torch"]
    if is_wrapper(tensor):
        return True
    return tensor.layout == torch.strided and torch.autograd.forward_ad.unpack_dual(tensor).tangent is not None
