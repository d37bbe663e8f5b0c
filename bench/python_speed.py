#!/usr/bin/env python3
"""Time headrace.solve from Python against what its users would otherwise call.

    python_speed.py cupy|pyamg SYSTEM.npz ...

`cupy` compares with CuPy's Jacobi cg on a GPU, and also times a solve from SciPy's arrays. `pyamg` compares with
SciPy's cg under PyAMG on the CPU. problems.py writes the systems. Every time is of set-up and solve from nothing,
and every x is checked by SciPy.
"""

import argparse
import functools
import multiprocessing
import os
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
# After a check, NumPy's BLAS threads spin on every core for about this long.
SETTLE_SECONDS = 0.2

ONE_SWEEP = {
    "presmoother": ("gauss_seidel", {"sweep": "forward"}),
    "postsmoother": ("gauss_seidel", {"sweep": "backward"}),
}
# Row sums in place of an estimate of the spectral radius, and no smoothing of the null vectors.
LIGHT = {"smooth": ("jacobi", {"weighting": "local"}), "improve_candidates": None, **ONE_SWEEP}
AGGREGATIONS: dict[str, dict[str, Any]] = {
    "default": {},
    "light": LIGHT,
    "light, with a threshold": {**LIGHT, "strength": ("symmetric", {"theta": 0.05})},
    "unsmoothed": {**LIGHT, "smooth": None},
}


def best_seconds(run: Callable[[], Any], check: Callable[[Any], None], repeats: int) -> float:
    times = []
    for _ in range(repeats):
        time.sleep(SETTLE_SECONDS)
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


def pyamg_run(a: Any, b: Any, setting: str) -> Callable[[], Any]:
    import pyamg

    if setting == "classical":
        build = functools.partial(pyamg.ruge_stuben_solver, a, **ONE_SWEEP)
    else:
        # Nodes of several unknowns are handed over as blocks, and the conversion is not timed.
        blocked = [a.tobsr((n, n)) for n in (3, 2) if a.shape[0] % n == 0]
        given = next((blocks for blocks in blocked if blocks.nnz < 1.1 * a.nnz), a)
        build = functools.partial(pyamg.smoothed_aggregation_solver, given, **AGGREGATIONS[setting])
    return lambda: scipy.sparse.linalg.cg(a, b, rtol=RTOL, M=build().aspreconditioner())[0]


def try_setting(path: Path, setting: str) -> float:
    a, b = load(path)
    return best_seconds(pyamg_run(a, b, setting), checker(a, b, PEER_TOLERANCE), 1)


def best_setting(path: Path) -> str:
    """Races the settings, each on a core of its own, since a poor one can take hours."""
    settings = [*AGGREGATIONS, "classical"]
    os.environ["OPENBLAS_NUM_THREADS"] = "1"
    with multiprocessing.get_context("spawn").Pool(len(settings)) as pool:
        trials = {setting: pool.apply_async(try_setting, (path, setting)) for setting in settings}
        while not all(trial.ready() for trial in trials.values()):
            if any(trial.ready() and trial.successful() for trial in trials.values()):
                break
            time.sleep(0.1)
        # They did not all start at the same moment.
        time.sleep(1)
        times = {setting: trial.get() for setting, trial in trials.items() if trial.ready() and trial.successful()}
    return min(times, key=times.__getitem__)


def against_pyamg(a: Any, b: Any, setting: str) -> dict[str, float]:
    def own(threads: int) -> float:
        run = functools.partial(headrace.solve, a, b, rtol=RTOL, device="cpu", threads=threads)
        return best_seconds(lambda: run().x, checker(a, b, RTOL), 3)

    peer = best_seconds(pyamg_run(a, b, setting), checker(a, b, PEER_TOLERANCE), 3)
    all_threads, one_thread = own(0), own(1)
    return {
        f"PyAMG ({setting})": 1e3 * peer,
        "Headrace": 1e3 * all_threads,
        "speed-up": peer / all_threads,
        "on one thread": 1e3 * one_thread,
        "speed-up on one": peer / one_thread,
    }


def load(path: Path) -> tuple[Any, Any]:
    return sp.load_npz(path), np.load(path.with_suffix(".b.npy"))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("peer", choices=["cupy", "pyamg"])
    parser.add_argument("systems", nargs="+", type=Path)
    args = parser.parse_args()

    rows = []
    for path in args.systems:
        a, b = load(path)
        rows.append(against_cupy(a, b) if args.peer == "cupy" else against_pyamg(a, b, best_setting(path)))
        print(f"{path.stem} in ms: {', '.join(f'{name} {value:.1f}' for name, value in rows[-1].items())}", flush=True)
    for name in rows[0]:
        if name.startswith("speed-up"):
            print(f"geometric mean of the {name}: {statistics.geometric_mean(row[name] for row in rows):.2f}")


if __name__ == "__main__":
    main()
