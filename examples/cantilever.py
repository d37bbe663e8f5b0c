"""Bends a steel cantilever of quadratic tetrahedra, assembled by scikit-fem, and compares it with beam theory."""

import numpy as np
import skfem
from skfem.models.elasticity import lame_parameters, linear_elasticity

import headrace

length, side, young, force = 1.0, 0.05, 2.1e11, 1000.0
across = np.linspace(0, side, 4)
mesh = skfem.MeshTet.init_tensor(np.linspace(0, length, 61), across, across)
basis = skfem.Basis(mesh, skfem.ElementVector(skfem.ElementTetP2()))
stiffness = linear_elasticity(*lame_parameters(young, 0.3)).assemble(basis)

wall = basis.get_dofs(lambda x: np.isclose(x[0], 0)).all()
tip = basis.get_dofs(lambda x: np.isclose(x[0], length)).all("u^3")
load = basis.zeros()
load[tip] = force / len(tip)

# enforce clears the supports' rows and leaves their columns. condense and penalize would do as well.
result = headrace.solve(*skfem.enforce(stiffness, load, D=wall), precond="amg")
if not result.converged:
    raise RuntimeError(result.message)
print(f"{basis.N} unknowns: {result.iterations} iterations of {result.method} with {result.precond}")
print(f"deflection over beam theory's: {result.x[tip].mean() / (4 * force * length**3 / (young * side**4)):.3f}")
