#!/usr/bin/env python3
"""Time headrace.solve from Python against what its users would otherwise call.

    python_speed.py cupy|pyamg SYSTEM.npz ...

`cupy` compares with CuPy's Jacobi cg on a GPU, and also times a solve from SciPy's arrays. `pyamg` compares with
SciPy's cg under PyAMG on the CPU. problems.py writes the systems. Every time is of set-up and solve from nothing,
and every x is checked by SciPy.
"""

import argparse
import functools
import statistics
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import scipy.sparse as sp
import scipy.sparse.linalg

import headrace

RTOL = 1e-8
# The peers stop on a running residual, which drifts a little from the true one.
PEER_TOLERANCE = 1.1 * RTOL
# A setting that needs more iterations than this is not a peer's best.
PEER_LIMIT = 500


def best_seconds(run: Callable[[], Any], check: Callable[[Any], None], repeats: int) -> float:
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        outcome = run()
        times.append(time.perf_counter() - start)
        check(outcome)
    return min(times)


def checker(a: Any, b: Any, tolerance: float) -> Callable[[Any], None]:
    def check(x: Any) -> None:
        residual = np.linalg.norm(b - a @ (x if isinstance(x, np.ndarray) else x.get())) / np.linalg.norm(b)
        if not residual <= tolerance:
            raise ArithmeticError(f"the relative residual is {residual:.2e}")

    return check


def against_cupy(a: Any, b: Any) -> dict[str, float]:
    import cupy
    import cupyx.scipy.sparse
    import cupyx.scipy.sparse.linalg

    def finished(outcome: Any) -> Any:
        cupy.cuda.Device().synchronize()
        return outcome

    gpu_a, gpu_b = finished((cupyx.scipy.sparse.csr_matrix(a), cupy.asarray(b)))

    def jacobi_cg() -> Any:
        # A product of elements is faster than one with a diagonal matrix.
        inverse = 1 / gpu_a.diagonal()
        jacobi = cupyx.scipy.sparse.linalg.LinearOperator(a.shape, matvec=lambda r: inverse * r, dtype=np.float64)
        return finished(cupyx.scipy.sparse.linalg.cg(gpu_a, gpu_b, rtol=RTOL, M=jacobi)[0])

    def copy_by_cupy() -> Any:
        arrays = [cupy.asarray(array) for array in (a.indptr, a.indices, a.data, b)]
        return arrays[-1].get()

    transfers = []

    def from_scipy() -> Any:
        result = headrace.solve(a, b, rtol=RTOL)
        transfers.append(result.seconds.upload + result.seconds.download)
        return result.x

    peer = best_seconds(jacobi_cg, checker(a, b, PEER_TOLERANCE), 3)
    device = best_seconds(lambda: finished(headrace.solve(gpu_a, gpu_b, rtol=RTOL).x), checker(a, b, RTOL), 5)
    host = best_seconds(from_scipy, checker(a, b, RTOL), 5)
    return {
        "CuPy": 1e3 * peer,
        "Headrace": 1e3 * device,
        "speed-up": peer / device,
        "from SciPy": 1e3 * host,
        "extra": 1e3 * (host - device),
        "its transfers": 1e3 * min(transfers),
        "CuPy's transfers": 1e3 * best_seconds(copy_by_cupy, lambda back: np.testing.assert_array_equal(back, b), 3),
    }


def against_pyamg(a: Any, b: Any, block: int) -> dict[str, float]:
    import pyamg

    blocked = a.tobsr((block, block)) if block > 1 else a
    one_sweep = {"presmoother": ("gauss_seidel", {"sweep": "forward"})}
    one_sweep["postsmoother"] = ("gauss_seidel", {"sweep": "backward"})
    # Row sums in place of an estimate of the spectral radius, and no smoothing of the null vectors.
    light = {"smooth": ("jacobi", {"weighting": "local"}), "improve_candidates": None}
    settings = {
        "aggregation": lambda: pyamg.smoothed_aggregation_solver(blocked),
        "light aggregation": lambda: pyamg.smoothed_aggregation_solver(blocked, **light, **one_sweep),
        "with strength": lambda: pyamg.smoothed_aggregation_solver(
            blocked, strength=("symmetric", {"theta": 0.05}), **light, **one_sweep
        ),
        "plain aggregation": lambda: pyamg.smoothed_aggregation_solver(blocked, smooth=None, **one_sweep),
    }
    # On a graph with hubs, classical coarsening fills the memory.
    if np.diff(a.indptr).max() < 1000:
        settings["classical"] = lambda: pyamg.ruge_stuben_solver(a, **one_sweep)

    def preconditioned_cg(build: Callable[[], Any]) -> Any:
        return scipy.sparse.linalg.cg(a, b, rtol=RTOL, maxiter=PEER_LIMIT, M=build().aspreconditioner())[0]

    def seconds_of(name: str) -> float:
        try:
            return best_seconds(functools.partial(preconditioned_cg, settings[name]), checker(a, b, PEER_TOLERANCE), 1)
        except ArithmeticError:
            return np.inf

    times = {name: seconds_of(name) for name in settings}
    best = min(times, key=times.__getitem__)
    peer = min(times[best], seconds_of(best))

    def own(threads: int) -> float:
        run = functools.partial(headrace.solve, a, b, rtol=RTOL, device="cpu", threads=threads)
        return best_seconds(lambda: run().x, checker(a, b, RTOL), 3)

    all_threads, one_thread = own(0), own(1)
    print(f"# PyAMG in ms: {', '.join(f'{name} {1e3 * seconds:.0f}' for name, seconds in times.items())}")
    return {
        "PyAMG": 1e3 * peer,
        "Headrace": 1e3 * all_threads,
        "speed-up": peer / all_threads,
        "on one thread": 1e3 * one_thread,
        "speed-up on one": peer / one_thread,
    }


def block_size(a: Any) -> int:
    """The most consecutive rows that have their entries in the same dense blocks, give or take dropped zeros."""
    return max(n for n in (1, 2, 3) if n == 1 or (a.shape[0] % n == 0 and a.tobsr((n, n)).nnz < 1.1 * a.nnz))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("peer", choices=["cupy", "pyamg"])
    parser.add_argument("systems", nargs="+", type=Path)
    args = parser.parse_args()

    rows = []
    for path in args.systems:
        a, b = sp.load_npz(path), np.load(path.with_suffix(".b.npy"))
        rows.append(against_cupy(a, b) if args.peer == "cupy" else against_pyamg(a, b, block_size(a)))
        print(f"{path.stem} in ms: {', '.join(f'{name} {value:.1f}' for name, value in rows[-1].items())}", flush=True)
    for name in rows[0]:
        if name.startswith("speed-up"):
            print(f"geometric mean of the {name}: {statistics.geometric_mean(row[name] for row in rows):.2f}")


if __name__ == "__main__":
    main()
