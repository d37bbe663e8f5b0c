"""Writes files/: the box [0, 2] x [0, 1] x [0, 1], or its bottom, with the field u = x + 10 y + 100 z.

It needs the packages gmsh and meshio.
"""

from pathlib import Path

import gmsh
import meshio

FOLDER = Path(__file__).parent / "files"
SLOPES = [1, 10, 100]


def write(name, dimension, kind, order, version, is_binary, is_complete=True):
    gmsh.clear()
    face = gmsh.model.occ.addRectangle(0, 0, 0, 2, 1)
    if dimension == 3:
        layers = {"numElements": [2], "recombine": True} if kind != "simplex" else {}
        gmsh.model.occ.extrude([(2, face)], 0, 0, 1, **layers)
    gmsh.model.occ.synchronize()
    if kind == "box":
        gmsh.model.mesh.setTransfiniteSurface(face)
        gmsh.model.mesh.setRecombine(2, face)
    # Version 2.2 then has each cell twice.
    if version == 2.2:
        for group in (1, 2):
            gmsh.model.addPhysicalGroup(dimension, [1], group, f"group {group}")
    options = {"MeshSizeMin": 1, "MeshSizeMax": 1, "ElementOrder": order, "SecondOrderIncomplete": not is_complete}
    for option, value in (options | {"MshFileVersion": version, "Binary": is_binary}).items():
        gmsh.option.setNumber(f"Mesh.{option}", value)
    gmsh.model.mesh.generate(dimension)
    tags, points, _ = gmsh.model.mesh.getNodes()
    view = gmsh.view.add("u")
    gmsh.view.addHomogeneousModelData(
        view, 0, gmsh.model.getCurrent(), "NodeData", tags, points.reshape(-1, 3) @ SLOPES
    )
    gmsh.view.write(view, str(FOLDER / name))


gmsh.initialize()
gmsh.option.setNumber("General.Terminal", 0)
gmsh.option.setNumber("PostProcessing.SaveInterpolationMatrices", 0)
write("tetra-4.1.msh", 3, "simplex", 1, 4.1, False)
write("tetra-2.2.msh", 3, "simplex", 1, 2.2, False)
write("tetra10-4.1-binary.msh", 3, "simplex", 2, 4.1, True)
write("hexahedron-2.2-binary.msh", 3, "box", 1, 2.2, True)
write("hexahedron20-4.1.msh", 3, "box", 2, 4.1, False, False)
write("hexahedron27-2.2.msh", 3, "box", 2, 2.2, False)
write("wedge-4.1.msh", 3, "prism", 1, 4.1, False)
write("triangle6-4.1.msh", 2, "simplex", 2, 4.1, False)
write("quad8-4.1.msh", 2, "box", 2, 4.1, False, False)
write("quad9-2.2.msh", 2, "box", 2, 2.2, False)

for source, name, options in [
    ("hexahedron20-4.1.msh", "hexahedron20-text.vtu", {"binary": False}),
    ("tetra-4.1.msh", "tetra-binary.vtu", {"compression": None}),
    ("tetra10-4.1-binary.msh", "tetra10-zlib.vtu", {"header_type": "UInt64"}),
    ("quad8-4.1.msh", "quad8-lzma.vtu", {"compression": "lzma"}),
]:
    read = meshio.read(FOLDER / source)
    meshio.vtu.write(FOLDER / name, meshio.Mesh(read.points, read.cells, {"u": read.points @ SLOPES}), **options)
