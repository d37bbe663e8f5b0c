#!/usr/bin/env python3
"""Time eigs against SciPy's eigsh with sigma=0, from arrays on the host to the vectors, and compare the values.

    eigenvalues.py DIR [--device auto] [--method auto] [--no-peer] [NAME:K ...]

DIR has the files of field.py and problems.py. Where there is a mass/NAME.npz, that is M.
"""

import argparse
import math
import time
from pathlib import Path

import numpy as np
import scipy.sparse as sp
import scipy.sparse.linalg

import headrace


def compare(name: str, count: int, args: argparse.Namespace) -> float:
    """Prints a row of the table, and returns the speed-up."""
    k = sp.load_npz(args.dir / f"{name}.npz")
    mass_file = args.dir / "mass" / f"{name}.npz"
    m = sp.load_npz(mass_file) if mass_file.exists() else None
    own = math.inf
    for _ in range(args.repeat):
        start = time.perf_counter()
        result = headrace.eigs(k, count, m, device=args.device, method=args.method)
        own = min(own, time.perf_counter() - start)
    if not result.converged:
        raise SystemExit(f"{name}: {result.message}")
    row = f"| {name} | {k.shape[0]:,} | {count} | {result.method} ({result.iterations}) | {1e3 * own:,.0f} |"
    if args.no_peer:
        other = "shift-invert" if result.method == "lobpcg" else "lobpcg"
        values = headrace.eigs(k, count, m, device=args.device, method=other).values
        print(f"{row} | | | {np.abs(result.values / values - 1).max():.0e} |", flush=True)
        return 1

    # SuperLU's symmetric mode is several times quicker here than what eigsh takes by itself.
    times = []
    for options in (None, {"permc_spec": "MMD_AT_PLUS_A", "diag_pivot_thresh": 0, "options": {"SymmetricMode": True}}):
        start = time.perf_counter()
        inverse = None
        if options is not None:
            factors = scipy.sparse.linalg.splu(k.tocsc(), **options)
            inverse = scipy.sparse.linalg.LinearOperator(k.shape, factors.solve, dtype=k.dtype)
        values, _ = scipy.sparse.linalg.eigsh(k, count, m, sigma=0, tol=1e-8, OPinv=inverse)
        times.append(time.perf_counter() - start)
    difference = np.abs(result.values / values - 1).max()
    print(
        f"{row} {1e3 * times[0]:,.0f} | {1e3 * times[1]:,.0f} | {min(times) / own:.1f}x | {difference:.0e} |",
        flush=True,
    )
    return min(times) / own


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("dir", type=Path)
    parser.add_argument("cases", nargs="*", default=["bracket:10", "shell:50", "triangles:10"])
    parser.add_argument("--device", default="auto")
    parser.add_argument("--method", default="auto")
    parser.add_argument("--repeat", type=int, default=3, help="runs of Headrace, of which the fastest counts")
    parser.add_argument("--no-peer", action="store_true", help="check by Headrace's other method, and leave SciPy out")
    args = parser.parse_intermixed_args()
    print("| matrix | rows | k | method (iterations) | ms | eigsh | eigsh, symmetric mode | speed-up | difference |")
    gains = [compare(name, int(count), args) for name, _, count in (case.partition(":") for case in args.cases)]
    if not args.no_peer:
        print(f"geometric mean {math.prod(gains) ** (1 / len(gains)):.1f}x")


if __name__ == "__main__":
    main()
