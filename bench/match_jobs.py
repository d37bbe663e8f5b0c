#!/usr/bin/env python3
"""Time pairs of matching jobs on the CPU that should take about as long as each other.

    match_jobs.py HEADRACE DENSE_DIR RULES TREE

DENSE_DIR has the files of dense_rules.py. RULES and TREE are gitleaks' rules and a directory of source files. The
commands are timed whole, but for the long line, where compiling would hide the scan.
"""

import argparse
import json
import subprocess
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import polars as pl

import headrace


def best_seconds(*jobs: Callable[[], float | None]) -> list[float]:
    """They take turns. One that returns a time is taken at its word."""
    best = [float("inf")] * len(jobs)
    for _ in range(7):
        for i, job in enumerate(jobs):
            start = time.perf_counter()
            best[i] = min(best[i], job() or time.perf_counter() - start)
    return best


def show(name: str, seconds: list[float], agree: bool) -> None:
    if not agree:
        raise SystemExit(f"{name}: the answers differ")
    print(f"| {name} | {1e3 * seconds[0]:.1f} | {1e3 * seconds[1]:.1f} | {seconds[0] / seconds[1]:.2f} |", flush=True)


def compare_commands(args: argparse.Namespace, scratch: Path) -> None:
    def job(output: str, *arguments: object) -> Callable[[], float | None]:
        def run() -> float | None:
            (scratch / output).unlink(missing_ok=True)
            with (scratch / output).open("wb") as file:
                subprocess.run([args.command, "match", "--device", "cpu", *map(str, arguments)], stdout=file)
            return float(json.loads(read(output))["seconds"]["scan"]) if output.startswith("scan") else None

        return run

    def read(name: str) -> bytes:
        return (scratch / name).read_bytes()

    lines = (args.dense / "numbers.txt").read_bytes()[:2_000_000]
    (scratch / "short").write_bytes(lines)
    (scratch / "long").write_bytes(lines.replace(b"\n", b";"))
    counting = ("-f", args.dense / "numbers.rules", "--output", "counts", "--json")
    seconds = best_seconds(*(job(f"scan-{name}", *counting, scratch / name) for name in ("long", "short")))
    found = [[count["lines"] > 0 for count in json.loads(read(f"scan-{name}"))["counts"]] for name in ("long", "short")]
    show("2 MB as one line; as short lines", seconds, found[0] == found[1])

    files = sorted(path for path in args.tree.rglob("*") if path.is_file())
    (scratch / "all").write_bytes(b"".join(path.read_bytes().removesuffix(b"\n") + b"\n" for path in files))
    for flags in ((), ("-U",)):
        common = ("-f", args.rules, "-h", *flags)
        seconds = best_seconds(job("tree", *common, "-r", args.tree), job("one", *common, scratch / "all"))
        agree = sorted(read("tree").splitlines()) == sorted(read("one").splitlines())
        show(f"{len(files):,} files; one file {' '.join(flags)}", seconds, agree)

    (scratch / "logs").write_bytes(10 * (args.dense / "templates.txt").read_bytes())
    seconds = best_seconds(
        job("json", "-e", "node", "--json", scratch / "logs"), job("lines", "-e", "node", scratch / "logs")
    )
    texts = [match["text"] for match in json.loads(read("json"))["matches"]]
    show("every line as JSON; as it stands", seconds, texts == read("lines").decode().splitlines())


def compare_with_polars(dense: Path) -> None:
    column = pl.Series("line", 5 * (dense / "templates.txt").read_text().splitlines()).rechunk()
    patterns = [*(dense / "templates.rules").read_text().splitlines()[:5], r"node3\d\b", r"0x[a-f]{3}", "/var/b"]
    patterns += [r"(?i)timed? out", r"\b10\.\d+\.\d+\.\d+"]
    answers = {}

    def own() -> None:
        answers["own"] = headrace.Matcher(headrace.RuleSet.compile(patterns), device="cpu").scan(column)

    def theirs() -> None:
        # In one query, so that Polars runs the rules side by side.
        tests = [pl.col("line").str.contains(pattern).alias(pattern) for pattern in patterns]
        answers["theirs"] = column.to_frame().select(tests)

    seconds = best_seconds(own, theirs)
    agree = np.array_equal(answers["own"].toarray(), answers["theirs"].to_numpy())
    show(f"10 rules on {len(column):,} strings of Polars; by str.contains", seconds, agree)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    for name in ("command", "dense", "rules", "tree"):
        parser.add_argument(name, type=Path)
    args = parser.parse_args()
    print("| two jobs | the first, ms | the second | ratio |")
    with tempfile.TemporaryDirectory() as scratch:
        compare_commands(args, Path(scratch))
    compare_with_polars(args.dense)


if __name__ == "__main__":
    main()
