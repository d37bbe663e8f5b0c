"""Heat spreads through an insulated plate whose conductivity rises with its temperature.

Each implicit step has a new matrix with the same pattern, so one solver serves them all.
"""

import numpy as np
import scipy.sparse as sp
from numpy.typing import NDArray

import headrace

SIDE, STEPS, DT = 200, 10, 1e-3

# `difference` takes the cells' values to their differences across the faces.
line = sp.diags_array([-1.0, 1.0], offsets=[0, 1], shape=(SIDE - 1, SIDE))
difference = sp.vstack([sp.kron(line, sp.eye_array(SIDE)), sp.kron(sp.eye_array(SIDE), line)]).tocsr()


def step_matrix(temperature: NDArray[np.float64]) -> sp.csr_array:
    conductivity = 1 + (abs(difference) @ temperature / 2) ** 2
    flow = difference.T @ sp.diags_array(conductivity) @ difference
    return (sp.eye_array(SIDE**2) + DT * SIDE**2 * flow).tocsr()


x, y = (np.indices((SIDE, SIDE)).reshape(2, -1) + 0.5) / SIDE
temperature = 2 * np.exp(-50 * ((x - 0.4) ** 2 + (y - 0.5) ** 2))
heat = temperature.sum()

solver = headrace.Solver(step_matrix(temperature))
for step in range(STEPS):
    result = solver.solve(temperature, x0=temperature, rtol=1e-10)
    if not result.converged:
        raise RuntimeError(result.message)
    temperature = result.x
    print(f"step {step + 1}: {result.iterations} iterations, peak {temperature.max():.4f}")
    solver.update_values(step_matrix(temperature))

print(f"heat lost: {abs(1 - temperature.sum() / heat):.3e}")
