"""Small systems, and the means to hand them to each array library."""

import importlib
import warnings
from dataclasses import dataclass
from types import ModuleType

import numpy as np
import scipy.sparse as sp


def poisson(side):
    line = sp.diags_array([-1.0, 2.0, -1.0], offsets=[-1, 0, 1], shape=(side, side))
    a = sp.csr_array(sp.kronsum(line, line))
    a.sort_indices()
    return a


def convection(side):
    line = sp.diags_array([-1.3, 2.3, -1.0], offsets=[-1, 0, 1], shape=(side, side))
    return sp.csr_array(sp.kronsum(line, line) + sp.diags_array(np.linspace(0, 1 / side**2, side**2)))


def random(*shape, seed=0):
    return np.random.default_rng(seed).standard_normal(shape)


def complex_random(*shape, seed=0):
    return random(*shape, seed=seed) + 1j * random(*shape, seed=seed + 100)


def hermitian(side):
    """A definite magnetic Laplacian."""
    upper = sp.triu(poisson(side), 1, format="csr")
    upper.data = upper.data * np.exp(0.3j * random(upper.nnz))
    return sp.csr_array(upper + upper.conj().T + 4 * sp.eye_array(side**2))


def complex_symmetric(side):
    """A damped Helmholtz operator."""
    return sp.csr_array(poisson(side) * (1 + 0.2j) + sp.diags_array(np.linspace(0.5j, 1j, side**2) - 0.1))


def complex_general(side):
    a = convection(side)
    a.data = a.data + 0.2j * random(a.nnz)
    return a


def to_host(x):
    return x if isinstance(x, np.ndarray) else x.get() if hasattr(x, "get") else x.numpy(force=True)


def residual(a, x, b):
    return np.linalg.norm(b - a @ to_host(x)) / np.linalg.norm(b)


@dataclass
class Library:
    name: str
    module: ModuleType = np
    device: str = "cpu"

    @property
    def is_torch(self):
        return self.name.startswith("torch")

    def array(self, x):
        return self.module.tensor(x, device=self.device) if self.is_torch else self.module.array(x)

    def matrix(self, a):
        """In a's format, from its arrays as they are."""
        names = ("row", "col", "data") if a.format == "coo" else ("indptr", "indices", "data")
        arrays = [self.array(getattr(a, name)) for name in names]
        if self.is_torch:
            if a.format == "coo":
                arrays = [self.module.stack(arrays[:2]), arrays[2]]
            with warnings.catch_warnings(action="ignore"):
                return getattr(self.module, f"sparse_{a.format}_tensor")(*arrays, a.shape, check_invariants=False)
        sparse = importlib.import_module("cupyx.scipy.sparse" if self.name == "cupy" else "scipy.sparse")
        matrix = getattr(sparse, f"{a.format}_matrix")(a.shape, dtype=a.dtype)
        for name, array in zip(names, arrays, strict=True):
            setattr(matrix, name, array)
        return matrix

    def holds(self, x):
        if self.is_torch:
            return isinstance(x, self.module.Tensor) and x.device.type == self.device
        return type(x) is self.module.ndarray
