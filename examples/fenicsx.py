"""Elasticity and Stokes flow in FEniCSx, solved through Headrace's PETSc plug-in. Only the options name it.

PETSC_OPTIONS="-dll_append libheadrace-petsc.so" mpiexec -n 2 python3 fenicsx.py

Both have a quadratic field for their solution, which the elements hold exactly, so any error is the solver's.
"""

from typing import Any

import numpy as np
import ufl
from basix.ufl import element, mixed_element
from dolfinx import fem, mesh
from dolfinx.fem.petsc import LinearProblem
from mpi4py import MPI

OPTIONS = {"ksp_type": "preonly", "pc_type": "headrace", "ksp_error_if_not_converged": True}

cube = mesh.create_unit_cube(MPI.COMM_WORLD, 8, 8, 8)
cube.topology.create_connectivity(2, 3)
walls = mesh.exterior_facet_indices(cube.topology)
quadratic = element("Lagrange", cube.basix_cell(), 2, shape=(3,))
x = ufl.SpatialCoordinate(cube)
exact = ufl.as_vector([x[1] ** 2, x[2] ** 2, x[0] ** 2])


def on_walls(space: Any) -> Any:
    field = fem.Function(space)
    field.interpolate(lambda points: np.roll(points, -1, axis=0) ** 2)
    return field


def report(name: str, found: Any) -> None:
    square = cube.comm.allreduce(fem.assemble_scalar(fem.form(ufl.inner(found - exact, found - exact) * ufl.dx)))
    if cube.comm.rank == 0:
        print(f"{name}: error {abs(square) ** 0.5:.0e}")


def stress(displacement: Any) -> Any:
    return 2 * ufl.sym(ufl.grad(displacement)) + 1.5 * ufl.div(displacement) * ufl.Identity(3)


solid = fem.functionspace(cube, quadratic)
u, v = ufl.TrialFunction(solid), ufl.TestFunction(solid)
held = fem.dirichletbc(on_walls(solid), fem.locate_dofs_topological(solid, 2, walls))
stiffness, load = ufl.inner(stress(u), ufl.grad(v)) * ufl.dx, ufl.inner(-ufl.div(stress(exact)), v) * ufl.dx
problem = LinearProblem(stiffness, load, bcs=[held], petsc_options=OPTIONS, petsc_options_prefix="solid_")
report("elasticity", problem.solve())

# With walls all round, the pressure is known only up to a constant.
flow = fem.functionspace(cube, mixed_element([quadratic, element("Lagrange", cube.basix_cell(), 1)]))
velocities = flow.sub(0).collapse()[0]
(u, p), (v, q) = ufl.TrialFunctions(flow), ufl.TestFunctions(flow)
wall_unknowns = fem.locate_dofs_topological((flow.sub(0), velocities), 2, walls)
held = fem.dirichletbc(on_walls(velocities), wall_unknowns, flow.sub(0))
stokes = (ufl.inner(ufl.grad(u), ufl.grad(v)) - ufl.inner(p, ufl.div(v)) - ufl.inner(ufl.div(u), q)) * ufl.dx
load = ufl.inner(ufl.grad(x[0]) - ufl.div(ufl.grad(exact)), v) * ufl.dx
problem = LinearProblem(stokes, load, bcs=[held], petsc_options=OPTIONS, petsc_options_prefix="flow_")
report("Stokes", problem.solve().sub(0))
