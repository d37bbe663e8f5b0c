import struct
import zlib

import numpy as np
import pytest

import headrace

POINTS = np.array([[0, 0], [2, 0], [2, 1], [0, 1.0]])
TRIANGLES = np.array([[0, 1, 2], [0, 2, 3]])
FIELD = np.array([1.0, 5, 5, 1])


def view(mesh, field=None, **options):
    return headrace.view(mesh, field, width=400, height=240, **options)


def test_each_library_gives_the_same_picture(library):
    picture = view((library.array(POINTS), TRIANGLES), library.array(FIELD))
    assert picture.range == (1, 5)
    assert picture.pixels.shape == (240, 400, 3)
    greens = picture.pixels[120, 30:280:10, 1].astype(int)
    assert (np.diff(greens) > 0).all()
    assert np.abs(picture.pixels.astype(int) - view((POINTS, TRIANGLES), FIELD).pixels).mean() < 1


def test_a_notebook_gets_the_pixels_as_png(tmp_path):
    picture = view((POINTS, TRIANGLES), FIELD)
    picture.save(tmp_path / "a.png")
    png = (tmp_path / "a.png").read_bytes()
    assert png == picture._repr_png_()
    assert struct.unpack(">II", png[16:24]) == (400, 240)
    rows = np.frombuffer(zlib.decompress(png[41:-16]), np.uint8).reshape(240, -1)
    assert (rows[:, 1:] == picture.pixels.reshape(240, -1)).all()


def test_fields_of_vectors_of_cells_and_of_kept_unknowns():
    mesh = (POINTS, TRIANGLES)
    vectors = np.outer(FIELD, [3, 4])
    assert view(mesh).range is None
    assert view(mesh, vectors, warp="auto").range == view(mesh, vectors.ravel()).range == (5, 25)
    assert view(mesh, [7, 9]).range == (7, 9)
    assert view(mesh, [2, np.nan, 3, np.inf]).range == (2, 3)
    solid = (np.eye(4)[:, :3], {"triangle": [[0, 1, 2], [0, 1, 3]], "tetra": [[0, 1, 2, 3]]})
    assert view(solid, [7]).range == (7, 7)
    whole = view(mesh, [0, 5, 6, 0]).pixels
    assert (view(mesh, [6, 5], kept=[2, 1], device="cpu").pixels == whole).all()
    assert (view(mesh, [5, 6], kept=np.array([False, True, True, False])).pixels == whole).all()


@pytest.mark.parametrize(
    ("name", "options"),
    [("a.vtu", {}), ("a.msh", {"file_format": "gmsh"}), ("a.msh", {"file_format": "gmsh22"})],
)
def test_meshios_files_look_like_its_meshes(tmp_path, name, options):
    meshio = pytest.importorskip("meshio")
    points = np.array([[0, 0, 0], [1, 0, 0], [0, 1, 0], [0, 0, 1], [1, 1, 1.0]])
    mesh = meshio.Mesh(points, {"tetra": [[0, 1, 2, 3], [1, 2, 3, 4]]}, {"u": points * 2}, {"s": [[1.0, 4.0]]})
    meshio.write(tmp_path / name, mesh, **options)
    for field in ("u", "s"):
        assert (view(tmp_path / name, field, clip="x").pixels == view(mesh, field, clip="x").pixels).all()


@pytest.mark.parametrize(
    ("mesh", "field", "options", "message"),
    [
        ((POINTS, TRIANGLES + 1), FIELD, {}, "a cell has node 4"),
        ((POINTS.T, TRIANGLES), FIELD, {}, "a row of 2 or 3"),
        ((POINTS, {"polygon": TRIANGLES}), FIELD, {}, "'polygon' are not drawn"),
        ((POINTS, TRIANGLES), FIELD[:3], {}, "3 rows do not fit"),
        ((POINTS, TRIANGLES), FIELD * 1j, {}, "real"),
        ((POINTS, TRIANGLES), "u", {}, "no array 'u'"),
        ((POINTS, TRIANGLES), FIELD, {"kept": [0, 1]}, "4 rows, and 2 unknowns"),
        ((POINTS, TRIANGLES), FIELD, {"clip": "w"}, "x, y or z"),
    ],
)
def test_bad_input_is_named(mesh, field, options, message):
    with pytest.raises(headrace.InputError, match=message):
        view(mesh, field, **options)
