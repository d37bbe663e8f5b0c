"""A mixture that separates by the Cahn-Hilliard equation in FiPy, whose matrices Headrace factors."""

import fipy
import fipy.solvers.scipy.linearLUSolver as lu_solver
import numpy as np

import headrace

lu_solver.splu = headrace.splu  # the one line

mesh = fipy.Grid2D(nx=60, ny=60, dx=0.5, dy=0.5)
share = fipy.CellVariable(mesh=mesh, value=np.random.default_rng(0).normal(0.5, 0.1, mesh.numberOfCells))
at_start = share.value.mean()
face = share.arithmeticFaceValue
equation = fipy.TransientTerm() == fipy.DiffusionTerm(1 - 6 * face * (1 - face)) - fipy.DiffusionTerm((1, 1))
for step in range(60):
    equation.solve(share, dt=min(np.exp(step / 4 - 5), 10), solver=lu_solver.LinearLUSolver())

print(f"spread between the phases: {np.ptp(share.value):.2f}")
print(f"mass lost: {abs(share.value.mean() - at_start):.1e}")
