#!/usr/bin/env python3
"""Time headrace.jax.solve under jit against headrace.Solver, on arrays that are on JAX's default device.

jax_overhead.py SYSTEM.npz ...
"""

import argparse
import importlib
import itertools
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import jax
import numpy as np
import scipy.sparse as sp
from jax.experimental.sparse import BCOO, BCSR

import headrace
from headrace.jax import solve


def best_ms(run: Callable[[], Any], check: Callable[[Any], None], before: Callable[[], None]) -> float:
    times = []
    for _ in range(5):
        before()
        start = time.perf_counter()
        x = jax.block_until_ready(run())
        times.append(time.perf_counter() - start)
        check(x)
    return 1e3 * min(times)


def compare(path: Path) -> None:
    a, b = sp.csr_array(sp.load_npz(path)), np.load(path.with_suffix(".b.npy"))
    is_gpu = jax.default_backend() == "gpu"
    xp = importlib.import_module("cupy" if is_gpu else "numpy")
    sparse = importlib.import_module("cupyx.scipy.sparse" if is_gpu else "scipy.sparse")
    scales, scale = itertools.cycle((1, 2)), 1

    def check(x: Any) -> None:
        if np.linalg.norm(b - scale * (a @ (x.get() if hasattr(x, "get") else np.asarray(x)))) > 2e-8 * np.linalg.norm(
            b
        ):
            raise SystemExit(f"{path}: x is wrong")

    def change_values() -> None:
        nonlocal scale
        scale = next(scales)

    own, own_b = {s: sparse.csr_matrix(s * a) for s in (1, 2)}, xp.asarray(b)
    first = [best_ms(lambda: headrace.Solver(own[scale]).solve(own_b).x, check, headrace.release_memory)]
    solver = headrace.Solver(own[scale])

    def solve_again() -> Any:
        solver.update_values(own[scale].data)
        return solver.solve(own_b).x

    later = [best_ms(solve_again, check, change_values)]
    compiled, rhs = jax.jit(solve), jax.numpy.asarray(b)
    for form in (BCSR, BCOO):
        matrices = {s: form.from_scipy_sparse(s * a) for s in (1, 2)}

        def run(matrices: dict[int, Any] = matrices) -> Any:
            return compiled(matrices[scale], rhs)

        first.append(best_ms(run, check, headrace.release_memory))
        later.append(best_ms(run, check, change_values))
    for name, times in (("a first solve", first), ("new values", later)):
        cells = [f"{times[0]:.1f}", *(f"{ms:.1f} ({ms / times[0] - 1:+.0%})" for ms in times[1:])]
        print(f"| {path.stem}, {name} |", " | ".join(cells), "|", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("systems", nargs="+", type=Path)
    jax.config.update("jax_enable_x64", True)
    print("| system | Solver, ms | BCSR | BCOO |")
    for path in parser.parse_args().systems:
        compare(path)


if __name__ == "__main__":
    main()
