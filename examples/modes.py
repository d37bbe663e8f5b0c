"""Meshes a steel plate with a hole, bends it under a load at its free end, and finds how it vibrates."""

import numpy as np
import skfem
from skfem.helpers import dot
from skfem.models.elasticity import lame_parameters, linear_elasticity

import headrace

length, width, thickness, young, density, force = 0.4, 0.06, 0.01, 2.1e11, 7850.0, 100.0
block = skfem.MeshTet.init_tensor(np.linspace(0, length, 41), np.linspace(0, width, 7), np.linspace(0, thickness, 2))
hole = block.elements_satisfying(lambda x: (abs(x[0] - 0.22) < 0.02) & (abs(x[1] - width / 2) < 0.01))
basis = skfem.Basis(block.remove_elements(hole), skfem.ElementVector(skfem.ElementTetP2()))
stiffness = linear_elasticity(*lame_parameters(young, 0.3)).assemble(basis)
mass = skfem.BilinearForm(lambda u, v, _: density * dot(u, v)).assemble(basis)

free = basis.complement_dofs(basis.get_dofs(lambda x: np.isclose(x[0], 0)))
tip = basis.get_dofs(lambda x: np.isclose(x[0], length)).all("u^3")
load = basis.zeros()
load[tip] = force / len(tip)
k, m = stiffness[free][:, free], mass[free][:, free]

bent = headrace.solve(k, load[free])
modes = headrace.eigs(k, 6, m)
if not (bent.converged and modes.converged):
    raise RuntimeError(bent.message or modes.message)

frequencies = np.sqrt(modes.values) / (2 * np.pi)
print(f"{len(free)} unknowns; the end moves by {1e3 * np.abs(bent.x).max():.2f} mm")
print("frequencies in Hz:", np.round(frequencies, 1), "and none is missed" if modes.is_count_proven else "")
beam = 1.8751**2 / (2 * np.pi * length**2) * np.sqrt(young * thickness**2 / (12 * density))
print(f"the first over that of a beam with no hole: {frequencies[0] / beam:.3f}")
