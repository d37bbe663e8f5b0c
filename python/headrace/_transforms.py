"""PyTorch's transforms hand a function wrappers that have no memory. These reach the tensors inside."""

import itertools
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import torch

from ._arrays import Array, is_wrapper


@dataclass
class _Call:
    """PyTorch does not look inside it, and so wraps no tensor that it holds."""

    function: Callable[..., Any]
    result: Any = None


class _Beneath(torch.autograd.Function):  # type: ignore[misc]
    """A Function's forward pass is the one place where the transforms are switched off."""

    @staticmethod
    def forward(call: _Call, *tensors: Array) -> _Call:
        call.result = call.function(*tensors)
        return call

    @staticmethod
    def setup_context(ctx: Any, inputs: object, output: object) -> None:
        pass

    @staticmethod
    def jvp(ctx: Any, *tangents: Array) -> None:
        return None

    @staticmethod
    def vmap(info: Any, dims: tuple[int | None, ...], call: _Call, *tensors: Array) -> tuple[_Call, None]:
        return _Beneath.apply(call, *map(batch_first, tensors, dims[1:])), None


def call_beneath(function: Callable[..., Any], *arguments: object) -> Any:
    # The others go around, since PyTorch would try to wrap them, and cannot wrap CSR or CSC.
    places = [place for place, argument in enumerate(arguments) if is_wrapper(argument)]

    def call(*tensors: Array) -> Any:
        return function(*(dict(enumerate(arguments)) | dict(zip(places, tensors, strict=True))).values())

    return _Beneath.apply(_Call(call), *(arguments[place] for place in places)).result


def batch_first(tensor: Array, dim: int | None) -> Array:
    return tensor.movedim(dim, 0) if dim else tensor


def is_vectorized(tensor: Array) -> bool:
    """Whether it is a batch of `vectorize=True` or `is_grads_batched`, which use an older vmap than torch.func."""
    return bool(torch._C._functorch.is_legacy_batchedtensor(tensor))


# That vmap ignores a Function's rule, but it loops over an operator that has none.
_functions: dict[int, Callable[[Array], Array]] = {}
_numbers = itertools.count()
torch.library.define("headrace::each", "(Tensor tensor, int function) -> Tensor")
torch.library.impl("headrace::each", "CompositeImplicitAutograd", lambda tensor, number: _functions[number](tensor))


def for_each(function: Callable[[Array], Array], tensor: Array) -> Array:
    """function(tensor), or that of each member where the tensor is vectorized."""
    if not is_vectorized(tensor):
        return function(tensor)
    number = next(_numbers)
    _functions[number] = function
    try:
        return torch.ops.headrace.each(tensor, number)
    finally:
        del _functions[number]
