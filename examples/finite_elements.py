"""Solves -div(grad u) = f on a cube with scikit-fem, through its own hook for a linear solver."""

import numpy as np
import skfem
from numpy.typing import NDArray
from skfem.models.poisson import laplace, mass

import headrace


def by_headrace(A: object, b: NDArray[np.float64]) -> NDArray[np.float64]:
    result = headrace.solve(A, b)
    if not result.converged:
        raise RuntimeError(result.message)
    print(f"{len(b)} unknowns: {result.iterations} iterations of {result.method} with {result.precond}")
    return result.x


for side in (17, 33):
    ticks = np.linspace(0, 1, side)
    basis = skfem.Basis(skfem.MeshTet.init_tensor(ticks, ticks, ticks), skfem.ElementTetP1())
    exact = np.sin(np.pi * basis.doflocs).prod(axis=0)
    stiffness, load = laplace.assemble(basis), mass.assemble(basis) @ (3 * np.pi**2 * exact)

    u = skfem.solve(*skfem.condense(stiffness, load, D=basis.get_dofs()), solver=by_headrace)
    print(f"largest error: {abs(u - exact).max():.3e}")
