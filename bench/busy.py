#!/usr/bin/env python3
"""Time whole commands with the default threads and with one, beside processes that keep the cores busy.

busy.py PROGRAM [--busy N] [--runs 7]

N is the count of cores by default. Each figure is a median, in ms, and a command that fails ends the run.
"""

import argparse
import os
import random
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


@contextmanager
def busy_processes(count: int) -> Iterator[None]:
    processes = [subprocess.Popen([sys.executable, "-c", "while True: pass"]) for _ in range(count)]
    try:
        yield
    finally:
        for process in processes:
            process.kill()
            process.wait()


def write_jobs(program: str, folder: Path) -> dict[str, list[str]]:
    rng = random.Random(0)
    loads, matrix, log = folder / "b.txt", folder / "a.mtx", folder / "log.txt"
    loads.write_text("".join(" ".join(f"{rng.random():.4f}" for _ in range(100)) + "\n" for _ in range(2500)))
    subprocess.run([program, "convert", "gallery:diffusion3d:48", matrix, "--quiet"], check=True, capture_output=True)
    log.write_text("".join(f"{line} user{rng.randrange(999)} took {rng.random()} ms\n" for line in range(10**6)))
    return {
        "2,500 rows, 100 right-hand sides": ["solve", "gallery:poisson2d:50", "-b", str(loads)],
        "10,000 rows, Jacobi": ["solve", "gallery:poisson2d:100", "--precond", "jacobi"],
        "40,000 rows, Jacobi": ["solve", "gallery:poisson2d:200", "--precond", "jacobi"],
        "32,768 rows of flow": ["solve", "gallery:convection3d:32"],
        "110,592 rows from a file": ["solve", str(matrix)],
        "a million rows": ["solve", "gallery:poisson3d:100"],
        "a million lines": ["match", "-e", "user12 took 0\\.9", "--output", "rules", str(log)],
        "a million queens": ["queens", "solve", "1000000", "-o", os.devnull],
    }


def medians(command: list[str], runs: int) -> tuple[float, float]:
    """With the default threads and with one, in turns."""
    times: tuple[list[float], list[float]] = ([], [])
    for _ in range(runs):
        for own, threads in zip(times, ([], ["--threads", "1"]), strict=True):
            start = time.perf_counter()
            subprocess.run([*command, "--device", "cpu", *threads], check=True, capture_output=True)
            own.append(1e3 * (time.perf_counter() - start))
    return statistics.median(times[0]), statistics.median(times[1])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("program")
    parser.add_argument("--busy", type=int, default=len(os.sched_getaffinity(0)))
    parser.add_argument("--runs", type=int, default=7)
    args = parser.parse_args()
    print(f"{'job':34}{'default':>9}{'one':>9}{'ratio':>7}   beside {args.busy} busy processes", flush=True)
    with tempfile.TemporaryDirectory() as folder:
        jobs = write_jobs(args.program, Path(folder))
        with busy_processes(args.busy):
            for name, job in jobs.items():
                default, one = medians([args.program, *job], args.runs)
                print(f"{name:34}{default:9.1f}{one:9.1f}{default / one:7.2f}", flush=True)


if __name__ == "__main__":
    main()
