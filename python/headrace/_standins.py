"""Tensor subclasses that go through PyTorch's backward pass in place of a sparse gradient."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import torch

from ._arrays import Array, beneath_transforms, is_tensor
from ._errors import InputError
from ._patterns import Pattern, build, is_compressed, pattern_of, read, refuse_duplicates

aten = torch.ops.aten

INSTEAD = "make a Solver or a Matrix of the tensor's detach(), and give the values to its update_values"


class _Standin(torch.Tensor):  # type: ignore[misc]
    """A hook may replace a gradient only by a tensor of the same layout, which a subclass is."""

    __torch_function__ = torch._C._disabled_torch_function_impl
    plain: Array

    def __new__(cls, plain: Array) -> Any:
        self = torch.Tensor._make_subclass(cls, plain)
        self.plain = plain
        return self


@dataclass(frozen=True)
class _Step:
    operator: Any
    arguments: tuple[Any, ...]
    options: dict[str, Any]

    def take(self, gradient: Array, replacements: dict[Any, Callable[..., Array]]) -> Array:
        return replacements.get(self.operator, self.operator)(gradient, *self.arguments, **self.options)


def _with_graphs(steps: tuple[_Step, ...], result: Array) -> tuple[_Step, ...]:
    """PyTorch resolves a lazily conjugated operand beneath autograd, so a recorder sees a copy that has no graph."""
    operands, node = [], result.grad_fn
    while node is not None and node.next_functions:
        if node.name() in ("MulBackward0", "DivBackward0"):
            operands.append(node._saved_other)
        node = node.next_functions[0][0]
    scalings = aten.mul.Tensor, aten.div.Tensor
    expect(len(operands) == sum(step.operator in scalings for step in steps))
    return tuple(replace(step, arguments=(operands.pop(),)) if step.operator in scalings else step for step in steps)


class Recorder(_Standin):
    """Goes through a backward formula as an empty tensor, and notes the steps, which the gradient then takes."""

    gradient: Array
    # What to do in place of some of PyTorch's operators.
    replacements: dict[Any, Callable[..., Array]]
    steps: tuple[_Step, ...] = ()

    @staticmethod
    def like(gradient: Array, shape: tuple[int, ...]) -> Array:
        zero = torch.zeros((), dtype=gradient.dtype, device=gradient.device)
        if gradient.layout == torch.strided:
            return Recorder(zero.expand(shape))
        dims = len(shape) - gradient.dense_dim()
        nowhere = Pattern(shape, gradient.layout, torch.int64, (zero.new_zeros(0).long(),) * dims)
        return Recorder(build(zero.new_zeros((0, *shape[dims:])), nowhere))

    @classmethod
    def __torch_dispatch__(cls, operator: Any, types: Any, arguments: Any = (), options: Any = None) -> Array:
        recorder, *rest = arguments
        expect(isinstance(recorder, cls))
        step = _Step(operator, tuple(rest), options or {})
        with torch.no_grad():
            result = cls(step.take(recorder.plain, recorder.replacements))
        result.replacements, result.steps = recorder.replacements, (*recorder.steps, step)
        return result

    def replay(self, result: Array) -> Array:
        if result is self:
            return self.gradient
        steps: tuple[_Step, ...] = beneath_transforms(lambda plain: getattr(plain, "steps", ()), result)
        expect(bool(steps))
        gradient = self.gradient
        for step in _with_graphs(steps, result) if self.requires_grad else steps:
            gradient = step.take(gradient, self.replacements)
        return gradient


def expect(is_as_known: bool) -> None:
    if not is_as_known:
        raise InputError(f"PyTorch {torch.__version__} differentiates sparse tensors in an unknown way: {INSTEAD}")


class Summable(_Standin):
    """A gradient in CSR or CSC that can be added to the others of its tensor. Most else gives plain tensors."""

    @classmethod
    def __torch_dispatch__(cls, operator: Any, types: Any, arguments: Any = (), options: Any = None) -> Any:
        def plain(given: Any) -> Any:
            if isinstance(given, list | tuple):
                return type(given)(map(plain, given))
            return given.plain if isinstance(given, cls) else given

        first, *rest = plain(arguments)
        options = {name: plain(option) for name, option in (options or {}).items()}
        is_pair = bool(rest) and is_tensor(first) and is_tensor(rest[0]) and rest[0].shape == first.shape
        if operator is aten.add.Tensor and is_pair:
            total = _add(first, *rest, **options)
            return cls(total) if is_compressed(total) else total
        if operator is aten.add_.Tensor and is_pair:
            total = _add(first, *rest, **options)
            (first.resize_as_sparse_(total) if is_compressed(first) else first).copy_(total)
            return arguments[0]
        # PyTorch has no kernels for what retain_grad() and detect_anomaly() ask.
        if operator is aten.clone.default:
            return first.clone()
        if operator is aten.isnan.default:
            return cls(first.isnan())
        if operator is aten._is_any_true.default:
            return first.values().any()
        return operator(first, *rest, **options)

    def __reduce_ex__(self, protocol: Any) -> Any:
        return self.detach().__reduce_ex__(protocol)

    def __deepcopy__(self, memo: object) -> Array:
        return self.detach().clone()


def _add(left: Array, right: Array, alpha: float = 1) -> Array:
    terms = left.detach(), alpha * right.detach()
    for term in filter(is_compressed, terms):
        refuse_duplicates(term)
    if torch.strided in (left.layout, right.layout):
        dense, sparse = terms if left.layout == torch.strided else terms[::-1]
        places = pattern_of(sparse).canonical()
        return dense.index_put(places.indices, read(sparse, places).to(dense.dtype), accumulate=True)
    first, second = map(pattern_of, terms)
    if not (first.has_same_indices(second) and is_compressed(left)):
        both = tuple(map(torch.cat, zip(first.indices, second.indices, strict=True)))
        first = replace(first, indices=both).canonical()
    return build(read(terms[0], first) + read(terms[1], first), first)


class MakeSummable(torch.autograd.Function):  # type: ignore[misc]
    @staticmethod
    def forward(ctx: Any, gradient: Array) -> Array:
        return Summable(gradient.detach())

    @staticmethod
    def backward(ctx: Any, gradient: Array) -> Array:
        return gradient


def accumulate(leaf: Array, gradients: tuple[Array]) -> tuple[None] | None:
    """A hook for a leaf in CSC, whose `grad` PyTorch cannot store."""
    (gradient,) = gradients
    if not isinstance(gradient, Summable):
        return None
    leaf.grad = (gradient if leaf.grad is None else gradient + leaf.grad).clone()
    return (None,)
