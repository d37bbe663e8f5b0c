"""Linear maps of the user's own, in place of a matrix or a preconditioner."""

import sys
from dataclasses import dataclass
from typing import Any

import scipy.sparse.linalg

from . import _core
from ._arrays import Array, CuPy, Kind, NumPy, kind_of, needs_gradient
from ._devices import export
from ._errors import InputError


@dataclass(frozen=True)
class Function:
    """An object with `shape` and `matvec`, and the kind of array that it works on."""

    operator: Any
    kind: Kind

    @property
    def shape(self) -> tuple[int, ...]:
        return tuple(self.operator.shape)

    def __call__(self, x: Array) -> Array:
        product = self.operator.matvec(x)
        if needs_gradient(product):
            raise InputError("no gradient flows through an operator: give a matrix, or use torch.no_grad()")
        kind = kind_of(product)
        flat = kind.doubles(kind.real(product, "the operator's product"))
        if len(flat) != len(x):
            raise InputError(f"an operator of {len(x)} rows returned {len(flat)} values")
        return flat

    def native(self, context: _core.Context) -> _core.Operator:
        argument = self.kind.empty(self.shape[0])
        name = "the operator's vector"
        return _core.FunctionOperator(
            context, export(context, argument, name), lambda: export(context, self(argument), name)
        )


def is_operator(given: object) -> bool:
    return isinstance(given, Function) or (hasattr(given, "matvec") and hasattr(given, "shape"))


def function_of(operator: Any, likely: Kind) -> Function:
    """A LinearOperator works on its library's arrays, and any other object on the `likely` kind."""
    if isinstance(operator, Function):
        return operator
    if len(operator.shape) != 2 or operator.shape[0] != operator.shape[1] or operator.shape[0] < 0:
        raise InputError(f"an operator must be square; this one has the shape {tuple(operator.shape)}")
    if "complex" in str(getattr(operator, "dtype", "")):
        raise InputError(f"the operator has the type {operator.dtype}; Headrace takes real numbers up to float64")
    cupy_linalg = sys.modules.get("cupyx.scipy.sparse.linalg")
    if cupy_linalg is not None and isinstance(operator, cupy_linalg.LinearOperator):
        return Function(operator, CuPy())
    return Function(operator, NumPy() if isinstance(operator, scipy.sparse.linalg.LinearOperator) else likely)
