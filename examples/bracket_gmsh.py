"""Meshes a steel bracket with Gmsh, loads it with scikit-fem, and draws the answer on the part.

It also writes the files for the command:

    headrace solve stiffness.npz -b load.npy --mesh bracket.msh --kept free.npy -o bracket.vtu
    headrace view bracket.vtu --warp auto --edges
"""

import gmsh
import meshio
import numpy as np
import scipy.sparse
import skfem
from skfem.models.elasticity import lame_parameters, linear_elasticity

import headrace

gmsh.initialize()
gmsh.option.setNumber("General.Terminal", 0)
gmsh.option.setNumber("Mesh.MeshSizeMax", 3.5)
gmsh.option.setNumber("Mesh.MeshSizeFromCurvature", 20)
shapes = gmsh.model.occ
wall = shapes.addBox(0, -30, 0, 8, 60, 70)
shelf = shapes.addBox(0, -30, 0, 90, 60, 8)
nose = shapes.addCylinder(90, 0, 0, 0, 0, 8, 30)
boss = shapes.addCylinder(90, 0, 0, 0, 0, 16, 19)
rib = shapes.addWedge(0, 0, 0, 62, 52, 6)
shapes.rotate([(3, rib)], 0, 0, 0, 1, 0, 0, np.pi / 2)
shapes.translate([(3, rib)], 8, 3, 8)
body, _ = shapes.fuse([(3, wall)], [(3, part) for part in (shelf, nose, boss, rib)])
holes = [shapes.addCylinder(-1, y, z, 10, 0, 0, 5) for y in (-18, 18) for z in (26, 56)]
holes += [shapes.addCylinder(90, 0, -1, 0, 0, 18, 12), shapes.addCylinder(24, -4, 23, 0, 8, 0, 8)]
shapes.cut(body, [(3, hole) for hole in holes])
shapes.synchronize()
gmsh.model.mesh.generate(3)
gmsh.write("bracket.msh")

# In millimetres and newtons. The wall is held, and the nose pulled down.
part = meshio.read("bracket.msh")
basis = skfem.Basis(skfem.MeshTet(part.points.T, part.cells_dict["tetra"].T), skfem.ElementVector(skfem.ElementTetP1()))
free = np.flatnonzero(np.repeat(part.points[:, 0] > 1e-6, 3))
stiffness = linear_elasticity(*lame_parameters(210e3, 0.3)).assemble(basis)[free][:, free]
is_loaded = part.points[:, 0] > 100
load = np.outer(is_loaded / is_loaded.sum(), [0, 0, -2000]).ravel()[free]
scipy.sparse.save_npz("stiffness.npz", stiffness)
np.save("load.npy", load)
np.save("free.npy", free)

displacement = headrace.spsolve(stiffness, load)
picture = headrace.view("bracket.msh", displacement, kept=free, warp="auto", edges=True)
picture.save("bracket.png")
print(f"{len(free)} unknowns; displacements in mm from {picture.range}")
