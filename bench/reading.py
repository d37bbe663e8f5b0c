#!/usr/bin/env python3
"""Time how long Headrace and scipy.io.mmread take to read Matrix Market files.

    bench/reading.py build/bin/headrace a.mtx b.mtx.gz

Headrace's time includes sorting the entries into CSR. SciPy's stops at its COO form. Both use
all cores, and both read from the page cache after the first run.
"""

import argparse
import json
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path

import scipy  # type: ignore[import-untyped, unused-ignore]


@dataclass(frozen=True)
class Reading:
    rows: int
    nonzeros: int
    seconds: float


def read_with_headrace(program: Path, file: Path) -> Reading:
    options = ["--device", "cpu", "--max-iter", "0", "--json"]
    command = [str(program.resolve()), "solve", str(file), *options]
    run = subprocess.run(command, capture_output=True, text=True, check=False)
    if run.returncode not in (0, 1):  # 1 is "not converged", as no iteration is allowed
        sys.exit(f"{file}: headrace ended with status {run.returncode}: {run.stderr.strip()}")
    report = json.loads(run.stdout)
    return Reading(report["rows"], report["nonzeros"], report["seconds"]["read"])


def read_with_scipy(file: Path) -> Reading:
    start = time.perf_counter()
    stored = scipy.io.mmread(file, spmatrix=False)
    seconds = time.perf_counter() - start
    matrix = scipy.sparse.csr_array(stored)
    return Reading(matrix.shape[0], int(matrix.count_nonzero()), seconds)


def compare(program: Path, file: Path, repeat: int) -> str:
    """One row of the table. The two take turns, so that a busy spell slows both."""
    pairs = [(read_with_headrace(program, file), read_with_scipy(file)) for _ in range(repeat)]
    for ours, theirs in pairs:
        if (ours.rows, ours.nonzeros) != (theirs.rows, theirs.nonzeros):
            sys.exit(f"{file}: Headrace read {ours}, but SciPy {theirs}")
    our_best = min(ours.seconds for ours, _ in pairs)
    their_best = min(theirs.seconds for _, theirs in pairs)
    shape = pairs[0][0]
    return (
        f"| {file.name} | {file.stat().st_size / 1e6:,.0f} | {shape.rows:,} | {shape.nonzeros:,} "
        f"| {our_best:.3f} | {their_best:.3f} | {their_best / our_best:.2f} |"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("headrace", type=Path, help="the program")
    parser.add_argument("files", type=Path, nargs="+", help="square matrices, in Matrix Market")
    parser.add_argument("--repeat", type=int, default=5, help="report the best of this many runs")
    args = parser.parse_args()
    if args.repeat < 1:
        parser.error("--repeat must be at least 1")

    peer = f"SciPy {scipy.__version__}"
    print(f"| file | MB | rows | non-zeros | Headrace, s | {peer}, s | speed-up |")
    print("| --- | ---: | ---: | ---: | ---: | ---: | ---: |")
    for file in args.files:
        print(compare(args.headrace, file, args.repeat), flush=True)


if __name__ == "__main__":
    main()
