"""PyTorch's derivatives of eigenvalues: v^H (dK - lambda dM) v over v^H M v.

That is the derivative of a quadratic form in a fixed v, which the matrices' own products supply. A second derivative
would need that of v, and is refused.
"""

from typing import Any

import torch

from ._arrays import Array, is_tensor
from ._errors import InputError
from ._matrix import Matrix

_ONCE = "eigenvalues have first derivatives alone, and take one transform of torch.func at a time, other than vmap"


class _Final(torch.autograd.Function):  # type: ignore[misc]
    """A gradient that depends on the forms in a way that is not known."""

    generate_vmap_rule = True

    @staticmethod
    def forward(gradient: Array, forms: Array) -> Array:
        return gradient.clone()

    @staticmethod
    def setup_context(ctx: Any, inputs: object, output: Array) -> None:
        pass

    @staticmethod
    def backward(ctx: Any, gradient: Array) -> None:
        raise InputError(_ONCE)


class _Values(torch.autograd.Function):  # type: ignore[misc]
    """The values, with the forms' derivatives."""

    @staticmethod
    def forward(forms: Array, values: Array) -> Array:
        return values.clone()

    @staticmethod
    def setup_context(ctx: Any, inputs: tuple[Array, Array], output: Array) -> None:
        ctx.save_for_backward(inputs[0])

    @staticmethod
    def backward(ctx: Any, gradient: Array) -> tuple[Array, None]:
        return _Final.apply(gradient, *ctx.saved_tensors), None

    @staticmethod
    def jvp(ctx: Any, of_forms: Array, _: Array) -> Array:
        return of_forms


def follow(values: Array, vectors: Array, stiffness: Matrix, mass: Matrix | None = None) -> Array:
    if not is_tensor(vectors):
        raise InputError("M requires a gradient, so K must be a tensor too")
    transforms = torch._C._functorch.get_interpreter_stack() or []
    if len(transforms) > 1 or any(one.key() == torch._C._functorch.TransformType.Vmap for one in transforms):
        raise InputError(_ONCE)

    def form(matrix: Matrix) -> Array:
        return (vectors.conj() * (matrix @ vectors)).sum(0).real

    forms = form(stiffness)
    if mass is not None:
        masses = form(mass)
        forms = (forms - values * masses) / masses.detach()
    return _Values.apply(forms, values)
