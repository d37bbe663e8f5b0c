"""Pictures of a field on its mesh."""

import math
import operator
import os
import struct
import zlib
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from . import _core
from ._arrays import Array, is_tensor, kind_of
from ._devices import export, open_context
from ._dtypes import is_complex
from ._errors import InputError
from ._files import FilePath, read_mesh, replace_file

# By the nodes of a cell, in meshio's names.
_FLAT_KINDS = {3: "triangle", 4: "quad", 6: "triangle6", 8: "quad8", 9: "quad9"}
_SOLID_KINDS = {4: "tetra", 8: "hexahedron", 10: "tetra10", 20: "hexahedron20", 27: "hexahedron27"}


@dataclass(frozen=True, eq=False, repr=False)
class Picture:
    """What `view` drew. A notebook shows it.

    Attributes:
        pixels: Height x width x RGB, from the top row down.
        range: The field's lowest and highest value, or length. None without a field.
    """

    pixels: NDArray[np.uint8]
    range: tuple[float, float] | None

    def save(self, path: FilePath) -> None:
        """Writes a PNG file."""
        if not os.fsdecode(path).lower().endswith(".png"):
            raise InputError(f"a picture is saved as .png; got {os.fsdecode(path)!r}")
        replace_file(path, self._repr_png_())

    def _repr_png_(self) -> bytes:
        height, width, _ = self.pixels.shape
        # A zero before each row says that it has no filter.
        rows = np.pad(self.pixels.reshape(height, -1), ((0, 0), (1, 0)))
        header = struct.pack(">IIBBBBB", width, height, 8, 2, 0, 0, 0)
        chunks = (b"IHDR" + header, b"IDAT" + zlib.compress(rows.tobytes()), b"IEND")
        return b"\x89PNG\r\n\x1a\n" + b"".join(
            struct.pack(">I", len(chunk) - 4) + chunk + struct.pack(">I", zlib.crc32(chunk)) for chunk in chunks
        )

    def __repr__(self) -> str:
        return f"Picture({self.pixels.shape[1]} x {self.pixels.shape[0]}, range={self.range})"


def view(
    mesh: Any,
    field: Array = None,
    *,
    kept: Array | None = None,
    warp: float | Literal["auto"] | None = None,
    clip: str | None = None,
    edges: bool = False,
    width: int = 1080,
    height: int = 720,
    azimuth: float | None = None,
    elevation: float | None = None,
    device: str = "auto",
) -> Picture:
    """Draws a field on its mesh, with no window. A field on a GPU stays there.

    Args:
        mesh: A .msh, .vtu or .obj file; a `meshio.Mesh`; or a pair of points and cells, each with a row apiece.
            The cells may be a dict by meshio's names of their kinds. Without a name, those of 4 or 8 nodes are
            solids, unless all points have one z.
        field: A NumPy, CuPy or PyTorch array: a vector with each node's values together, or a row for each node
            or cell. Or the name of one of the mesh's arrays. A vector is coloured by its length.
        kept: Where supports were eliminated, the unknown that each of the field's values is for; or a mask of those.
        warp: Displaces the mesh by the field times this.
        clip: "x", "y" or "z" cuts the mesh open in the middle, and "z=0.25" there.
        edges: Shows the cells.
        azimuth, elevation: Where the eye is, in degrees around z and above the horizon. By default they suit the
            shape.
    """
    if min(operator.index(width), operator.index(height)) < 16 or max(width, height) >= 2**31:
        raise InputError(f"a picture cannot be {width} x {height} pixels")
    if not (math.isfinite(azimuth or 0) and abs(elevation or 0) <= 90):
        raise InputError("azimuth must be finite, and elevation from -90 to 90")
    name = field if isinstance(field, str) else None
    if name is not None:
        field = _array_named(mesh, name) if hasattr(mesh, "point_data") else None
    if kept is not None and field is None:
        raise InputError("kept goes with a field that is an array")
    native = read_mesh(mesh) if isinstance(mesh, str | bytes | os.PathLike) else _mesh_of_arrays(mesh)

    kind = kind_of(field)
    context = open_context(device, 0, kind, prefers_cpu=True)
    values, components, places = None, 0, None
    if field is not None:
        array = kind.numbers(field.detach() if is_tensor(field) else field, "the field")
        if is_complex(array) or array.ndim not in (1, 2) or 0 in array.shape:
            raise InputError(f"the field must be a real vector or table; got {array.dtype} of {tuple(array.shape)}")
        components = array.shape[1] if array.ndim == 2 and array.shape[1] > 1 else 0
        values = export(context, kind.doubles(array), "the field")
    if kept is not None:
        listed = _on_host(kept, "kept").reshape(-1)
        places = (np.flatnonzero(listed) if listed.dtype == bool else listed).astype(np.float64)
    options: dict[str, object] = {
        "width": operator.index(width),
        "height": operator.index(height),
        "azimuth": None if azimuth is None else float(azimuth),
        "elevation": None if elevation is None else float(elevation),
        "edges": bool(edges),
        "clip": None if clip is None else str(clip),
        "warp": warp if warp is None or isinstance(warp, str) else str(float(warp)),
    }
    pixels, span = _core.draw_mesh(context, native, values, components, name, places, options)
    return Picture(pixels.reshape(height, width, 3), span)


def _on_host(given: Any, name: str) -> NDArray[Any]:
    if is_tensor(given):
        given = given.detach().cpu()
    array: NDArray[Any] = kind_of(None).numbers(given if kind_of(given).gpu is None else given.get(), name)
    return array


def _is_drawn(kind: str) -> bool:
    return not kind.startswith(("vertex", "line"))


def _array_named(mesh: Any, name: str) -> Array:
    """Of a `meshio.Mesh`, whose cells' data comes block by block."""
    if name in mesh.point_data:
        return mesh.point_data[name]
    if name not in mesh.cell_data:
        raise InputError(f"the mesh has no array {name!r}; it has {[*mesh.point_data, *mesh.cell_data]}")
    blocks = zip(mesh.cells, mesh.cell_data[name], strict=True)
    return np.concatenate([values for block, values in blocks if _is_drawn(block.type)])


def _mesh_of_arrays(mesh: Any) -> _core.Mesh:
    if hasattr(mesh, "points") and hasattr(mesh, "cells_dict"):
        mesh = mesh.points, mesh.cells
        blocks = [(block.type, block.data) for block in mesh[1]]
    elif isinstance(mesh, tuple | list) and len(mesh) == 2:
        blocks = list(mesh[1].items()) if isinstance(mesh[1], Mapping) else [("", mesh[1])]
    else:
        raise InputError(f"the mesh must be a file, a meshio.Mesh or (points, cells); got {type(mesh).__name__}")
    points = _on_host(mesh[0], "the points")
    if points.ndim != 2 or points.shape[1] not in (2, 3) or is_complex(points):
        raise InputError(f"the points must have a row of 2 or 3 real coordinates each; got the shape {points.shape}")
    points = np.pad(points.astype(np.float64), ((0, 0), (0, 3 - points.shape[1])))
    usual = _FLAT_KINDS if (points[:, 2] == points[:1, 2]).all() else _FLAT_KINDS | _SOLID_KINDS
    named = []
    for kind, given in blocks:
        if not _is_drawn(kind):
            continue
        cells = _on_host(given, "the cells")
        if cells.ndim != 2 or cells.dtype.kind not in "iu" or not (kind or cells.shape[1] in usual):
            raise InputError(f"each cell must be a row of its nodes' numbers; got {cells.dtype} of {cells.shape}")
        named.append((kind or usual[cells.shape[1]], cells.astype(np.int64).reshape(-1), cells.shape[1]))
    return _core.make_mesh(points.reshape(-1), named)
