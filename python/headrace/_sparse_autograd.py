"""Carries gradients from a sparse tensor's entries back to whatever the tensor was made of.

PyTorch's backward formulas for sparse tensors have faults. Those of the constructors have no derivative themselves,
and those of CSR and CSC make a dense matrix and lose the order of the values. Products assume sorted indices, and two
gradients in CSC cannot be added. So each node of the graph that one of our gradients reaches gets hooks that mend it.
The gradient still takes its usual way, and every tensor on that way has its own.

A sparse gradient here is by position: it has no duplicates, and applies to each duplicate of its tensor.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import torch

from ._arrays import Array, beneath_transforms, is_tensor, is_transforming
from ._errors import InputError
from ._patterns import Pattern, build, has_pattern, is_compressed, move, pattern_of, read, refuse_duplicates
from ._standins import INSTEAD, MakeSummable, Recorder, Summable, accumulate, expect
from ._transforms import batch_first, is_vectorized

aten = torch.ops.aten

_CONSTRUCTORS = ("SparseCompressedTensor", "SparseCooTensorWithDimsAndTensors")
_ELEMENTWISE = ("Mul", "Div", "Abs", "Pow", "Relu")
_REPLAYED = (*_CONSTRUCTORS, *_ELEMENTWISE, "T")
# These take the real part of a complex gradient for a real operand, which PyTorch does for COO alone, and once.
_PROMOTING = ("Add", "Sub", "ToCopy")
_READERS = ("Values", "ToDense")
_KEEPING_LAYOUT = (*_ELEMENTWISE, *_PROMOTING, "Neg", "ConjPhysical", "Clone", "T", "Transpose", "Permute", "Coalesce")
# Keys of a node's metadata.
_MAY_BE_SPARSE, _MENDED = "headrace may be sparse", "headrace mended"


def places_of(tensor: Array) -> Pattern:
    """Each position that the tensor stores, once. A leaf keeps its order, for its `grad` to have it too."""
    stored = pattern_of(tensor)
    places = stored.canonical()
    is_ordered_leaf = tensor.is_leaf and is_compressed(tensor) and len(places) == len(stored)
    return replace(stored, keeps_order=True) if is_ordered_leaf else places


def values_at(tensor: Array, places: Pattern) -> Array:
    """A sparse tensor's elements, differentiable to any order. They may share its memory."""
    return _Gather.apply(tensor, places)


def gather(tensor: Array, pattern: Pattern) -> Array:
    """A copy of the elements at those positions, for a tensor of any layout. A dense one is broadcast."""
    if tensor.layout == torch.strided:
        tensor = tensor[(None,) * (len(pattern.shape) - tensor.ndim)]
        return tensor[_broadcast(pattern, tensor.shape)]
    if pattern.layout != tensor.layout:
        pattern = replace(pattern, layout=tensor.layout, keeps_order=False)
    # Two leaves could otherwise get one array as their gradients.
    return values_at(tensor, pattern).clone()


def to_dense(tensor: Array) -> Array:
    tensor = tensor if has_pattern(tensor) else tensor.to_sparse_coo()
    places = places_of(tensor)
    values = gather(tensor, places)
    return values.new_zeros(tensor.shape).index_put(places.indices, values)


def mend_ancestors(tensor: Array) -> None:
    """For the sparse tensors behind a dense one, which its gradient reaches as a dense one. Each node is done once."""
    nodes = [] if tensor.grad_fn is None else [tensor.grad_fn]
    while nodes:
        node = nodes[-1]
        parents = [parent for parent, _ in node.next_functions if parent is not None]
        if waiting := [parent for parent in parents if _MAY_BE_SPARSE not in parent.metadata]:
            nodes += waiting
            continue
        operation = _operation(nodes.pop())
        if not node.next_functions:
            may_be_sparse = hasattr(node, "variable") and node.variable.layout != torch.strided
        elif operation in _KEEPING_LAYOUT:
            may_be_sparse = any(parent.metadata[_MAY_BE_SPARSE] for parent in parents)
        else:
            may_be_sparse = operation in _CONSTRUCTORS or operation.startswith("ToSparse")
        node.metadata[_MAY_BE_SPARSE] = may_be_sparse
        if operation in _READERS + _CONSTRUCTORS or (operation == "Mul" and may_be_sparse):
            _mend(node)


def _broadcast(pattern: Pattern, shape: Sequence[int]) -> tuple[Array, ...]:
    return tuple(index % size for index, size in zip(pattern.indices, shape, strict=False))


class _Gather(torch.autograd.Function):  # type: ignore[misc]
    @staticmethod
    def forward(tensor: Array, pattern: Pattern) -> Array:
        return read(tensor, pattern)

    @staticmethod
    def setup_context(ctx: Any, inputs: tuple[Array, Pattern], output: Array) -> None:
        ctx.pattern = inputs[1]

    @staticmethod
    def backward(ctx: Any, gradient: Array) -> tuple[Array, None]:
        if is_vectorized(gradient):
            raise InputError(f"PyTorch cannot vectorize the gradient of a sparse tensor: {INSTEAD}")
        return _hand_over(_Scatter.apply(gradient, ctx.pattern), ctx.next_functions[0][0]), None

    @staticmethod
    def vmap(info: Any, dims: tuple[int, None], tensor: Array, pattern: Pattern) -> tuple[Array, int]:
        values = _Gather.apply(batch_first(tensor, dims[0]), beneath_transforms(pattern.repeated, info.batch_size))
        return values.unflatten(0, (info.batch_size, len(pattern))), 0


class _Scatter(torch.autograd.Function):  # type: ignore[misc]
    """The adjoint of _Gather."""

    @staticmethod
    def forward(values: Array, pattern: Pattern) -> Array:
        target = pattern if pattern.keeps_order else pattern.canonical()
        return build(move(values, pattern, target), target)

    @staticmethod
    def setup_context(ctx: Any, inputs: tuple[Array, Pattern], output: Array) -> None:
        ctx.pattern = inputs[1]

    @staticmethod
    def backward(ctx: Any, gradient: Array) -> tuple[Array, None]:
        return gather(gradient, ctx.pattern), None

    @staticmethod
    def jvp(ctx: Any, *tangents: Array) -> Array:
        raise InputError(f"in PyTorch the gradient of a sparse tensor cannot have a tangent: {INSTEAD}")

    @staticmethod
    def vmap(info: Any, dims: tuple[int, None], values: Array, pattern: Pattern) -> tuple[Array, int]:
        if pattern.layout != torch.sparse_coo:
            raise InputError(f"PyTorch cannot vectorize the gradient of a CSR or CSC tensor: {INSTEAD}")
        batch = beneath_transforms(pattern.repeated, info.batch_size)
        return _Scatter.apply(batch_first(values, dims[0]).flatten(0, 1), batch), 0


def _operation(node: Any) -> str:
    return str(node.name()).partition("Backward")[0]


def _claim(node: Any) -> bool:
    """True for the first caller alone, who then mends the node."""
    mark = object()
    return node.metadata.setdefault(_MENDED, mark) is mark


def _hand_over(gradient: Array, node: Any) -> Array:
    """Prepares a sparse gradient and the node that gets it next."""
    is_leaf = not node.next_functions
    if not is_leaf:
        _mend(node)
    elif gradient.layout == torch.sparse_csc and _claim(node):
        node.register_prehook(partial(accumulate, node.variable))
    if not is_compressed(gradient) or isinstance(gradient, Summable):
        return gradient
    if is_leaf and gradient.layout == torch.sparse_csr and pattern_of(gradient).is_canonical:
        return gradient
    return MakeSummable.apply(gradient)


def _mend(node: Any) -> None:
    if _claim(node):
        # A hook that held its own node would never be freed.
        operation, parents = _operation(node), [parent for parent, _ in node.next_functions]
        if operation in _REPLAYED + _PROMOTING:
            node.register_prehook(partial(_before, operation))
        node.register_hook(partial(_after, operation, parents))


def _before(operation: str, gradients: tuple[Array]) -> tuple[Array] | None:
    (gradient,) = gradients
    if gradient is None or not (gradient.layout == torch.strided or has_pattern(gradient)):
        return None
    if operation in _PROMOTING and (not gradient.is_complex() or gradient.layout == torch.strided):
        return None
    if operation in _ELEMENTWISE + _PROMOTING and is_transforming():
        # A recorder would see the operands without their wrappers. Only COO exists there, whose formulas are right.
        return None
    if is_compressed(gradient):
        refuse_duplicates(gradient)
    recorder = beneath_transforms(Recorder.like, gradient, tuple(gradient.shape))
    recorder.gradient, recorder.replacements = gradient, _REPLACEMENTS
    if operation in _ELEMENTWISE and gradient.is_complex() and torch.is_grad_enabled():
        # For the result's graph, from which the replay takes the conjugated operands.
        recorder.requires_grad_()
    return (recorder,)


def _after(operation: str, parents: list[Any], results: tuple[Array], gradients: tuple[Array]) -> tuple[Array, ...]:
    gradient = gradients[0]

    def mended(result: Array, parent: Any) -> Array:
        if isinstance(gradient, Recorder):
            result = gradient.replay(result)
        elif operation in _READERS and has_pattern(result):
            result = _undo_read(operation, gradient, result)
        elif torch.is_grad_enabled() and getattr(gradient, "requires_grad", False) and not result.requires_grad:
            raise InputError(f"PyTorch has no second derivative of {operation} for this sparse tensor: {INSTEAD}")
        return result if result.layout == torch.strided or parent is None else _hand_over(result, parent)

    return tuple(
        None if result is None else mended(result, parent) for result, parent in zip(results, parents, strict=True)
    )


def _undo_read(operation: str, gradient: Array, result: Array) -> Array:
    """Of PyTorch's result, only the positions can be trusted."""
    if operation == "ToDense":
        places = pattern_of(result).canonical()
        return _Scatter.apply(gather(gradient, places), places)
    refuse_duplicates(result)
    return _Scatter.apply(gradient, pattern_of(result))


def _elementwise(operator: Any, gradient: Array, other: Any, *rest: object) -> Array:
    if not is_tensor(other) or other.ndim == 0 or gradient.layout == other.layout == torch.strided:
        return operator(gradient, other, *rest)
    if gradient.layout == torch.strided:
        return operator(gradient, to_dense(other), *rest)
    places = pattern_of(gradient).canonical()
    return _Scatter.apply(operator(gather(gradient, places), gather(other, places), *rest), places)


def _sum(gradient: Array, dims: Sequence[int] = (), keepdim: bool = False, dtype: Any = None) -> Array:
    """It undoes the broadcast of a dense factor, so it is dense."""
    if gradient.layout == torch.strided:
        return gradient.sum(dims, keepdim, dtype=dtype)
    places = pattern_of(gradient).canonical()
    values = gather(gradient, places)
    if not dims:
        return values.sum()
    expect(keepdim)
    shape = [1 if dim in dims else size for dim, size in enumerate(gradient.shape)]
    values = values.sum_to_size(len(values), *shape[len(places.indices) :])
    return values.new_zeros(shape).index_put(_broadcast(places, shape), values, accumulate=True)


def _real_part(gradient: Array) -> Array:
    if gradient.layout == torch.strided:
        return gradient.real
    places = pattern_of(gradient).canonical()
    return _Scatter.apply(gather(gradient, places).real, places)


def _skip(gradient: Array, *arguments: object, **options: object) -> Array:
    return gradient


_REPLACEMENTS: dict[Any, Callable[..., Array]] = {
    aten.mul.Tensor: partial(_elementwise, torch.mul),
    aten.threshold_backward.default: partial(_elementwise, aten.threshold_backward),
    aten.sum.default: _sum,
    aten.sum.dim_IntList: _sum,
    # The real part is view_as_real().select(-1, 0).
    aten.view_as_real.default: _real_part,
    aten.select.int: _skip,
    # Under vmap, t() refuses a sparse tensor.
    aten.t.default: lambda gradient: gradient.transpose(0, -1),
    # A constructor's formula is to_dense().sparse_mask(tensor).values(), which is one gather.
    aten._to_dense.default: _skip,
    aten.sparse_mask.default: lambda gradient, mask: gather(gradient, pattern_of(mask)),
    aten.values.default: _skip,
    aten._values.default: _skip,
    aten.detach.default: _skip,
}
