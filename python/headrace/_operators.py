"""Linear maps of the user's own, in place of a matrix or a preconditioner."""

import math
import sys
from dataclasses import dataclass
from typing import Any

import scipy.sparse.linalg

from . import _core
from ._arrays import Array, CuPy, Kind, NumPy, kind_of, needs_gradient
from ._devices import export
from ._dtypes import dtype_of, is_complex, is_single, native_dtype
from ._errors import WITHOUT_GRADIENT, InputError
from ._vectors import as_dense


@dataclass
class Function:
    """An object with `shape` and `matvec`, and the kind of array that it works on."""

    operator: Any
    kind: Kind
    # Empty where it states none, and then gets real or complex vectors as they come.
    dtype: str
    # Whether its vectors are in single precision; None until a trial in double precision shows that.
    is_single: bool | None = False

    @property
    def shape(self) -> tuple[int, ...]:
        return tuple(self.operator.shape)

    def __call__(self, x: Array) -> Array:
        """x is float64 or complex128, and the product has its type."""
        if is_complex(self) or not (self.dtype and is_complex(x)):
            return self._apply(x)
        # A real operator might refuse a complex vector, or drop its imaginary part.
        first = self._apply(self.kind.doubles(x.real))
        kind = kind_of(first)
        # This copies it, before the operator can use its array again.
        product = kind.doubles(first, as_complex=True)
        with kind.scope():
            product.imag[:] = self._apply(self.kind.doubles(x.imag))
        return product

    def _apply(self, x: Array) -> Array:
        if self.is_single is None:
            # Products in float32 would hold the residual above 1e-7, so they are only for an operator that insists.
            try:
                self.is_single = is_single(self._product(x))
            except Exception:
                self.is_single = True
        if not self.is_single:
            product = self._product(x)
            return kind_of(product).doubles(product, is_complex(x))
        # A power of two keeps the vector in float32's range, and changes no digit.
        with self.kind.scope():
            scale = math.ldexp(0.5, math.frexp(float(abs(x).max()))[1])
            product = self._product(self.kind.cast(x / scale, native_dtype(is_complex(x), is_single=True)))
            return kind_of(product).doubles(product, is_complex(x)) * scale

    def _product(self, x: Array) -> Array:
        product = self.operator.matvec(x)
        if needs_gradient(product):
            raise InputError(f"no gradient flows through an operator: give a matrix, {WITHOUT_GRADIENT}")
        flat = as_dense(product, "the operator's product").reshape(-1)
        if len(flat) != self.shape[0]:
            raise InputError(f"an operator of {self.shape[0]} rows returned {len(flat)} values")
        if is_complex(flat) and not is_complex(x):
            raise InputError(f"an operator returned {dtype_of(flat)} for a real vector; give it a complex dtype")
        return flat

    def native(self, context: _core.Context, takes_complex: bool) -> _core.Operator:
        argument = self.kind.empty(self.shape[1], native_dtype(takes_complex))
        name = "the operator's vector"
        return _core.FunctionOperator(
            context, export(context, argument, name), self.shape[0], lambda: export(context, self(argument), name)
        )


def is_operator(given: object) -> bool:
    return isinstance(given, Function) or (hasattr(given, "matvec") and hasattr(given, "shape"))


def function_of(operator: Any, likely: Kind, *, is_preconditioner: bool = False, is_square: bool = True) -> Function:
    """A LinearOperator works on its library's arrays, and any other object on the `likely` kind."""
    if isinstance(operator, Function):
        return operator
    shape = tuple(operator.shape)
    if len(shape) != 2 or min(shape) < 0 or (is_square and shape[0] != shape[1]):
        raise InputError(f"an operator must be {'square' if is_square else 'a matrix'}; this one has the shape {shape}")
    cupy_linalg = sys.modules.get("cupyx.scipy.sparse.linalg")
    if cupy_linalg is not None and isinstance(operator, cupy_linalg.LinearOperator):
        likely = CuPy()
    elif isinstance(operator, scipy.sparse.linalg.LinearOperator):
        likely = NumPy()
    dtype = dtype_of(operator)
    if dtype not in ("float32", "complex64"):
        return Function(operator, likely, dtype)
    return Function(operator, likely, dtype, is_single=True if is_preconditioner else None)
