#!/usr/bin/env python3
"""Write the benchmark systems A x = b as NAME.npz (scipy.sparse.save_npz) and NAME.b.npy.

    problems.py OUT_DIR [NAME ...] [--scale 1.0] [--seed 0] [--mtx]

Every matrix is symmetric positive definite. Only `poisson` has few distinct values; the others
have millions, as most real problems do. b is uniform in [0, 1), so it has smooth and rough
parts. --scale multiplies the number of unknowns: 0.01 suits a laptop.
"""

import argparse
import itertools
import os
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
import scipy.io
import scipy.ndimage
import scipy.sparse as sp
import scipy.spatial
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Indices = NDArray[np.int64]
Random = np.random.Generator


def laplacian(n: int, i: Indices, j: Indices, weight: Floats, diagonal: Floats | float) -> sp.csr_array:
    """The weighted graph Laplacian of the edges (i, j), plus `diagonal`."""
    upper = sp.coo_array((weight, (i.astype(np.int32), j.astype(np.int32))), shape=(n, n)).tocsr()
    both = upper + upper.T
    return sp.diags_array(both @ np.ones(n) + diagonal).tocsr() - both


def finite_volumes(permeability: Floats, anisotropy: tuple[float, float, float]) -> sp.csr_array:
    """Seven-point diffusion with harmonic face averages and zero pressure all around."""
    cell = np.arange(permeability.size).reshape(permeability.shape)
    i, j, weight, diagonal = [], [], [], np.zeros(permeability.shape)
    for axis, factor in enumerate(anisotropy):
        k, c, d = (np.moveaxis(a, axis, 0) for a in (permeability, cell, diagonal))
        i.append(c[:-1].ravel())
        j.append(c[1:].ravel())
        weight.append((2 * factor * k[:-1] * k[1:] / (k[:-1] + k[1:])).ravel())
        d[[0, -1]] += factor * k[[0, -1]]
    return laplacian(cell.size, np.concatenate(i), np.concatenate(j), np.concatenate(weight), diagonal.ravel())


def delaunay_diffusion(rng: Random, dim: int, side: int) -> sp.csr_array:
    """Linear finite elements on a Delaunay mesh of jittered points, numbered along a Z curve."""
    lattice = np.indices((side,) * dim).reshape(dim, -1).T
    z_curve = sum(((lattice[:, d] >> b) & 1) << (b * dim + d) for b in range(12) for d in range(dim))
    lattice = lattice[np.argsort(z_curve)]
    points = lattice + rng.uniform(-0.35, 0.35, lattice.shape)
    cells = scipy.spatial.Delaunay(points).simplices
    corners = np.concatenate([np.ones(cells.shape + (1,)), points[cells] - points[cells[:, :1]]], axis=2)
    volume = np.abs(np.linalg.det(corners))
    keep = volume > 0.02  # a mesher would have removed the slivers
    gradient = np.linalg.inv(corners[keep])[:, 1:, :]
    cells, stiffness = cells[keep], volume[keep] * rng.uniform(0.5, 2, keep.sum())
    pairs = list(itertools.combinations(range(dim + 1), 2))
    i, j = (np.concatenate([cells[:, pair[end]] for pair in pairs]) for end in (0, 1))
    weight = np.concatenate([-stiffness * (gradient[:, :, a] * gradient[:, :, b]).sum(1) for a, b in pairs])
    inside = ((lattice > 0) & (lattice < side - 1)).all(1)
    return laplacian(len(points), i, j, weight, 0)[inside][:, inside]


def poisson(rng: Random, scale: float) -> sp.csr_array:
    """The constant seven-point stencil that every paper reports."""
    return finite_volumes(np.ones((round(200 * scale ** (1 / 3)),) * 3), (1, 1, 1))


def reservoir(rng: Random, scale: float) -> sp.csr_array:
    """Layered log-normal rock, some seven decades of contrast, weak vertical flow."""
    field = scipy.ndimage.gaussian_filter(rng.standard_normal((round(160 * scale ** (1 / 3)),) * 3), (1, 4, 4))
    return finite_volumes(np.exp(1.7 * field / field.std()), (0.05, 1, 1))


def triangles(rng: Random, scale: float) -> sp.csr_array:
    return delaunay_diffusion(rng, 2, round(1400 * scale ** (1 / 2)))


def tets(rng: Random, scale: float) -> sp.csr_array:
    return delaunay_diffusion(rng, 3, round(100 * scale ** (1 / 3)))


def shuffled(rng: Random, scale: float) -> sp.csr_array:
    """`tets` with its unknowns in random order."""
    a = tets(rng, scale)
    order = rng.permutation(a.shape[0])
    return a[order][:, order]


def elasticity(rng: Random, scale: float) -> sp.csr_array:
    """A block of trilinear bricks clamped on one face: three unknowns a node, Poisson ratio 0.3."""
    side = round(64 * scale ** (1 / 3))
    corners = np.array(list(itertools.product((0, 1), repeat=3)))
    lame, shear = 0.3 / (1.3 * 0.4), 1 / 2.6
    brick = np.zeros((8, 8, 3, 3))
    for point in 0.5 + (2 * corners - 1) / (2 * 3**0.5):
        shape = np.where(corners, point, 1 - point)
        g = (2 * corners - 1) * shape.prod(1, keepdims=True) / shape
        outer = np.einsum("ai,bj->abij", g, g)
        brick += (lame * outer + shear * (outer.swapaxes(2, 3) + (g @ g.T)[:, :, None, None] * np.eye(3))) / 8
    young = rng.uniform(0.5, 2, (side,) * 3)
    blocks = np.zeros((side + 1,) * 3 + (3, 3, 3) + (3, 3))  # node, neighbour offset, 3x3 block
    for (a, at), (b, to) in itertools.product(enumerate(corners), repeat=2):
        blocks[tuple(slice(c, c + side) for c in at) + tuple(to - at + 1)] += young[..., None, None] * brick[a, b]
    node = np.full((side + 3,) * 3, -1, np.int32)
    node[2:-1, 1:-1, 1:-1] = np.arange(side * (side + 1) ** 2).reshape(side, side + 1, side + 1)
    neighbour = np.lib.stride_tricks.sliding_window_view(node, (3, 3, 3))[1:].reshape(-1, 27)
    present = neighbour >= 0
    starts = np.concatenate([[0], present.sum(1).cumsum()]).astype(np.int32)
    a = sp.bsr_array((blocks[1:].reshape(-1, 27, 3, 3)[present], neighbour[present], starts)).tocsr()
    return (a + a.T) / 2


def powerlaw(rng: Random, scale: float) -> sp.csr_array:
    """The lightly grounded Laplacian of a graph with hubs: row lengths from one to tens of thousands."""
    n = round(2_000_000 * scale)
    i, j = rng.permutation(n)[(n * rng.random((2, 8 * n)) ** 2.5).astype(np.int64)]
    keep = i != j
    return laplacian(n, i[keep], j[keep], rng.uniform(0.5, 2, keep.sum()), 1e-3)


PROBLEMS = {f.__name__: f for f in (poisson, reservoir, triangles, tets, shuffled, elasticity, powerlaw)}


def write(name: str, args: argparse.Namespace) -> str:
    rng = np.random.default_rng(args.seed)
    a = sp.csr_matrix(PROBLEMS[name](rng, args.scale))
    a.sort_indices()
    b = rng.random(a.shape[0])
    if args.mtx:
        scipy.io.mmwrite(args.out / f"{name}.mtx", a, symmetry="symmetric")
        scipy.io.mmwrite(args.out / f"{name}.b.mtx", b[:, None])
    else:
        sp.save_npz(args.out / f"{name}.npz", a, compressed=False)
        np.save(args.out / f"{name}.b.npy", b)
    return f"{name}: {a.shape[0]} rows, {a.nnz} non-zeros"


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("out", type=Path)
    parser.add_argument("names", nargs="*", default=list(PROBLEMS), help=", ".join(PROBLEMS))
    parser.add_argument("--scale", type=float, default=1.0)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--mtx", action="store_true", help="write Matrix Market text instead")
    args = parser.parse_args()
    args.out.mkdir(parents=True, exist_ok=True)
    with ProcessPoolExecutor(min(len(args.names), os.cpu_count() or 1)) as pool:
        for line in pool.map(write, args.names, itertools.repeat(args)):
            print(line, flush=True)
