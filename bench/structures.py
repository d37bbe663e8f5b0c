#!/usr/bin/env python3
"""Multigrid's iterations and time on one structure, written in each of the usual ways.

    structures.py SYSTEM.npz... [--device cpu]

The systems are those of field.py that have coordinates and three unknowns a node; `beam` makes a slender cantilever.
Every answer's residual is recomputed by SciPy.
"""

import argparse
from collections.abc import Iterator
from pathlib import Path

import field
import numpy as np
import scipy.sparse as sp
from field import System

import headrace

RTOL = 1e-6


def beam() -> System:
    """Quadratic tetrahedra, thirty times as long as they are thick, clamped at one end."""
    points, hexes = field.bricks(np.random.default_rng(0), (120, 4, 4), (3, 0.1, 0.1))
    space = field.Space(points, hexes[:, field.SIX_TETS].reshape(-1, 4), order=2, gauss=2)
    a = space.elasticity(np.full(len(space.cells), 2e11), 0.3)
    b = np.outer(space.load(1.0), (1e3, 2e4, -7e4)).ravel()
    clamped = space.nodes[:, 0] < 1e-9
    return System(*field.eliminate(sp.csr_array((a + a.T) / 2), b, clamped.repeat(3)), space.nodes[~clamped])


def read(path: Path) -> System:
    if path.name == "beam":
        return beam()
    vectors = (np.load(path.with_suffix(suffix)) for suffix in (".b.npy", ".coords.npy"))
    return System(sp.csr_array(sp.load_npz(path)), *vectors)


def forms(system: System) -> Iterator[tuple[str, System]]:
    a, b, points, _ = system
    assert points is not None
    rows = np.arange(len(b))
    by_direction = rows.reshape(-1, 3).T.ravel()
    rollers = np.outer(points[:, 1] < points[:, 1].min() + 1e-9, (False, True, False)).ravel()
    scales = sp.diags_array(10 ** np.random.default_rng(1).uniform(-1, 1, len(b)))

    def picked(kept: field.Array) -> System:
        return System(a[kept][:, kept], b[kept])

    yield "plain", System(a, b)
    yield "with coordinates", system
    yield "with two axes swapped", System(a, b, points[:, [1, 0, 2]])
    yield "by direction", picked(by_direction)
    yield "less one unknown", picked(np.delete(rows, len(b) // 2))
    yield "scaled at random", System(scales @ a @ scales, scales @ b)
    yield "rollers as identity rows and columns", System(*field.pin(a.copy(), b, rollers))
    cleared = sp.diags_array(1.0 * ~rollers) @ a + sp.diags_array(1.0 * rollers)
    yield "rollers as identity rows alone", System(cleared, b * ~rollers)
    yield "rollers eliminated", picked(rows[~rollers])
    yield "rollers eliminated, by direction", picked(by_direction[~rollers[by_direction]])


def measure(system: System, device: str) -> str:
    """The iterations, and the least set-up and solve of three in ms."""
    a, b = sp.csr_array(system.a).sorted_indices(), system.b
    results = [
        headrace.solve(a, b, precond="amg", coordinates=system.coords, device=device, stop="both", rtol=RTOL)
        for _ in range(3)
    ]
    if any(np.linalg.norm(b - a @ result.x) > 1.01 * RTOL * np.linalg.norm(b) for result in results):
        return "fails"
    return f"{results[0].iterations} ({1e3 * min(r.seconds.setup + r.seconds.solve for r in results):.0f})"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("systems", type=Path, nargs="+")
    parser.add_argument("--device", default="auto")
    args = parser.parse_args()
    print("| form |", " | ".join(path.stem for path in args.systems), "|")
    print("| --- " * (len(args.systems) + 1) + "|")
    for row in zip(*(forms(read(path)) for path in args.systems), strict=True):
        print(f"| {row[0][0]} |", " | ".join(measure(system, args.device) for _, system in row), "|", flush=True)


if __name__ == "__main__":
    main()
