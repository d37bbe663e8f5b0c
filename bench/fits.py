#!/usr/bin/env python3
"""Time lstsq against CuPy's lsmr, or with --device cpu against SciPy's, to the same error.

    fits.py [--scale 1.0] [--device cuda] [tomography] [surface]

The reference is a fit to a far tighter tolerance, whose gradient is checked. The peer is stopped at the first count of
iterations, in steps of 20%, that brings it as near to that as 1e-6, and is timed with and without scaled columns.
"""

import argparse
import importlib
import math
import time
from collections.abc import Callable
from typing import Any

import numpy as np
import scipy.sparse as sp

import headrace

Fit = tuple[sp.csr_array, Any, float]
ERROR = 1e-6


def tomography(rng: np.random.Generator, scale: float) -> Fit:
    """A million straight rays between random points on a disc's rim, through 256 x 256 cells, with noise."""
    rays, side = round(1e6 * scale), round(256 * scale**0.5)
    along = (np.arange(side) + 0.5) / side
    parts = []
    for first in range(0, rays, 20_000):
        start, end = 0.5 + 0.5j + 0.499 * np.exp(2j * np.pi * rng.random((2, min(20_000, rays - first), 1)))
        points = (start + (end - start) * along) * side
        cells = points.real.astype(np.int32) * side + points.imag.astype(np.int32)
        lengths = np.abs(end - start).repeat(side)
        part = sp.csr_array((lengths, cells.ravel(), side * np.arange(len(start) + 1)), (len(start), side**2))
        part.sum_duplicates()
        parts.append(part)
    a = sp.csr_array(sp.vstack(parts))
    slowness = 1 + 0.2 * np.outer(np.sin(9 * along), np.cos(7 * along)).ravel()
    return a, a @ slowness * (1 + 1e-3 * rng.standard_normal(rays)), 1.0


def surface(rng: np.random.Generator, scale: float) -> Fit:
    """Heights on a grid of a million nodes from a hundredth as many scattered samples, with curvature penalised."""
    side = round(1000 * scale**0.5)
    at = rng.uniform(0, side - 1, (2, side**2 // 100))
    cell, share = at.astype(int), at % 1
    samples = sum(
        sp.csr_array(
            (
                abs(1 - i - share[0]) * abs(1 - j - share[1]),
                (np.arange(at.shape[1]), (cell[0] + i) * side + cell[1] + j),
            ),
            (at.shape[1], side**2),
        )
        for i in (0, 1)
        for j in (0, 1)
    )
    first = sp.diags_array([-1.0, 1.0], offsets=[0, 1], shape=(side - 1, side))
    second, same = sp.csr_array(first)[:-1, :-1] @ first, sp.eye_array(side)
    a = sp.csr_array(sp.vstack([samples, sp.kron(second, same), sp.kron(same, second), 2**0.5 * sp.kron(first, first)]))
    a.eliminate_zeros()
    heights = np.sin(9 * at[0] / side) * np.cos(7 * at[1] / side) + 0.01 * rng.standard_normal(at.shape[1])
    return a, np.pad(heights, (0, a.shape[0] - len(heights))), 0.0


def timed(run: Callable[[], Any], exact: Any) -> tuple[float, float]:
    """Seconds and the error, whose transfer waits for the device."""
    start = time.perf_counter()
    error = float(((run() - exact) ** 2).sum() / (exact**2).sum()) ** 0.5
    return time.perf_counter() - start, error


def time_peer(lsmr: Any, a: Any, b: Any, damp: float, scales: Any, exact: Any) -> tuple[float, int]:
    def run() -> Any:
        return scales * lsmr(a, b, damp=damp, atol=0, btol=0, conlim=0, maxiter=iterations)[0]

    iterations = 8
    while True:
        seconds, error = timed(run, exact)
        if error <= ERROR:
            return seconds, iterations
        iterations = math.ceil(iterations * (1.2 if error < 100 * ERROR else 1.6))


def compare(name: str, build: Callable[[np.random.Generator, float], Fit], args: argparse.Namespace) -> float:
    is_gpu = args.device != "cpu"
    xp = importlib.import_module("cupy" if is_gpu else "numpy")
    sparse = importlib.import_module("cupyx.scipy.sparse" if is_gpu else "scipy.sparse")
    lsmr = importlib.import_module(f"{sparse.__name__}.linalg").lsmr
    host_a, host_b, damp = build(np.random.default_rng(args.seed), args.scale)
    a, b = sparse.csr_matrix(host_a), xp.asarray(host_b)
    exact = headrace.lstsq(a, b, damp=damp, rtol=1e-13, device=args.device).x
    if xp.linalg.norm(a.T @ (b - a @ exact) - damp**2 * exact) > 1e-11 * xp.linalg.norm(a.T @ b):
        raise SystemExit(f"{name}: the reference is not a minimum")

    result = headrace.lstsq(a, b, damp=damp, device=args.device)
    own, error = min(timed(lambda: headrace.lstsq(a, b, damp=damp, device=args.device).x, exact) for _ in range(3))
    if error > ERROR:
        raise SystemExit(f"{name}: the error is {error:.0e}")
    stacked = sp.csr_array(sp.vstack([host_a, damp * sp.eye_array(a.shape[1])])) if damp else host_a
    scales = 1 / np.sqrt(stacked.power(2).sum(0))
    scaled = sparse.csr_matrix(stacked @ sp.diags_array(scales))
    padded = xp.pad(b, (0, scaled.shape[0] - len(b)))
    peers = [time_peer(lsmr, a, b, damp, 1, exact), time_peer(lsmr, scaled, padded, 0, xp.asarray(scales), exact)]
    cells = [name, f"{a.shape[0]:,} x {a.shape[1]:,}", f"{result.method} ({result.iterations})", f"{1e3 * own:,.0f}"]
    cells += [f"{1e3 * seconds:,.0f} ({iterations})" for seconds, iterations in peers]
    print("|", " | ".join(cells), f"| {min(peers)[0] / own:.1f}x | {error:.0e} |", flush=True)
    return min(peers)[0] / own


def main() -> None:
    fits = {"tomography": tomography, "surface": surface}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("names", nargs="*", default=list(fits))
    parser.add_argument("--scale", type=float, default=1.0)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--device", default="cuda")
    args = parser.parse_intermixed_args()
    print("| fit | shape | method (iterations) | ms | lsmr | lsmr, columns scaled | speed-up | error |")
    gains = [compare(name, fits[name], args) for name in args.names]
    print(f"geometric mean {math.prod(gains) ** (1 / len(gains)):.1f}x")


if __name__ == "__main__":
    main()
