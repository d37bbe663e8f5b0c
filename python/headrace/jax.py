"""A sparse solve for JAX, on the CPU or the GPU, under jit, grad, jvp and vmap."""

import functools
import operator
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax.experimental.sparse import BCOO, BCSR
from jax.typing import ArrayLike

from . import _core
from ._errors import InputError
from ._solver import default_rtol

__all__ = ["solve"]

_TARGET = "headrace_solve"
jax.ffi.register_ffi_target(_TARGET, _core.xla_handler(False), platform="cpu")
jax.ffi.register_ffi_target(_TARGET, _core.xla_handler(True), platform="CUDA")


def solve(
    A: BCSR | BCOO,
    b: ArrayLike,
    *,
    rtol: float | None = None,
    atol: float = 0.0,
    maxiter: int | None = None,
    method: str = "auto",
    precond: str = "auto",
    block_size: int = 0,
    coordinates: ArrayLike | None = None,
) -> jax.Array:
    """Solves A x = b on the device that holds them. x is differentiable in b and in A's values.

    b is a vector, or several as columns. The options are those of `headrace.solve`. A solve that fails raises JAX's
    runtime error, at the latest when x is read.
    """
    if not isinstance(A, BCSR | BCOO):
        raise InputError(f"A must be a BCSR or a BCOO; got {type(A).__name__}. BCSR.from_scipy_sparse makes one")
    if A.ndim != 2 or A.n_batch or A.n_dense:
        raise InputError(f"A must be one matrix, sparse in both dimensions; got {A}. For a batch, use jax.vmap")
    if A.shape[0] != A.shape[1]:
        raise InputError(f"A must be square; got the shape {A.shape}")
    rhs = jnp.asarray(b)
    if rhs.ndim not in (1, 2) or rhs.shape[0] != A.shape[0]:
        raise InputError(f"b has the shape {rhs.shape}, but A has {A.shape[0]} rows")
    points = jnp.zeros((0, 3)) if coordinates is None else jnp.asarray(coordinates)
    if points.ndim != 2 or jnp.iscomplexobj(points):
        raise InputError(f"coordinates need a row of real numbers for each node; got the shape {points.shape}")
    if maxiter is not None and maxiter < 0:
        raise InputError(f"maxiter is {maxiter}, but must not be negative")

    dtype = _computed_type(A.data, rhs)
    if rhs.size == 0:
        return rhs.astype(dtype)
    settings = {
        "rtol": np.float64(default_rtol(dtype.name) if rtol is None else rtol),
        "atol": np.float64(atol),
        "maxiter": np.int64(-1 if maxiter is None else min(operator.index(maxiter), 2**62)),
        "method": method,
        "precond": precond,
        "block_size": np.int32(operator.index(block_size)),
    }
    offsets = A.indptr if isinstance(A, BCSR) else np.zeros(0, np.int32)
    x: jax.Array = _solve(offsets, A.indices, A.data, points, rhs, tuple(settings.items()))
    return x


def _computed_type(*arrays: jax.Array) -> np.dtype[Any]:
    """Single precision at least, and for whole numbers JAX's default."""
    dtype: np.dtype[Any] = np.dtype(jnp.promote_types(jnp.result_type(*arrays, float), jnp.float32))
    return dtype


def _as_indices(array: jax.Array) -> jax.Array:
    return array if array.dtype in (jnp.int32, jnp.int64) else array.astype(int)


@functools.partial(jax.jit, static_argnums=5)
def _solve(
    offsets: jax.Array,
    indices: jax.Array,
    values: jax.Array,
    points: jax.Array,
    b: jax.Array,
    settings: tuple[tuple[str, Any], ...],
) -> jax.Array:
    offsets, indices = _as_indices(offsets), _as_indices(indices)
    b = b.astype(_computed_type(values, b))
    values = values.astype(_computed_type(values) if jnp.iscomplexobj(values) else jnp.finfo(b.dtype).dtype)
    size = len(b)
    constants = jax.lax.stop_gradient((offsets, indices, values, points.astype(_computed_type(points))))

    # Only its derivative in the values is ever computed.
    def multiply(x: jax.Array) -> jax.Array:
        if offsets.size:
            rows, columns = jnp.zeros_like(indices).at[offsets[1:]].add(1, mode="drop").cumsum(), indices
        else:
            rows, columns = indices.T
        terms = values * x.at[:, columns].get(mode="fill", fill_value=0)
        return jnp.zeros_like(x).at[:, rows].add(terms.astype(x.dtype), mode="drop")

    def invert(_: object, rhs: jax.Array, transpose: bool) -> Any:
        call = jax.ffi.ffi_call(_TARGET, jax.ShapeDtypeStruct(rhs.shape, rhs.dtype), vmap_method="expand_dims")
        return call(*constants, rhs, transpose=np.int32(transpose), **dict(settings))

    forward, transposed = (functools.partial(invert, transpose=transpose) for transpose in (False, True))
    x: jax.Array = jax.lax.custom_linear_solve(multiply, b.reshape(size, -1).T, forward, transposed)
    return x.T.reshape(b.shape)
