"""How the command's CPU time and peak memory grow when an input grows tenfold, also in its least friendly shapes.

python3 bench/growth.py build/bin/headrace [WORD ...]

With words, only the cases whose names have one of them are run.
"""

import argparse
import os
import random
import shlex
import string
import subprocess
import tempfile
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

Entry = tuple[int, int, float]
Text = Callable[[int], Iterable[str]]


class Case(NamedTuple):
    name: str
    size: int
    # With {n} for the size, {side} for its cube root, and {a} and {b} for the files.
    arguments: str
    a: Text | None = None
    b: Text | None = None
    status: int = 0


class Cost(NamedTuple):
    seconds: float
    megabytes: float


def matrix(entries: Callable[[int], Iterator[Entry]]) -> Text:
    def text(n: int) -> Iterator[str]:
        yield f"%%MatrixMarket matrix coordinate real general\n{n} {n} {sum(1 for _ in entries(n))}\n"
        yield from (f"{row + 1} {column + 1} {value}\n" for row, column, value in entries(n))

    return text


@matrix
def chain(n: int) -> Iterator[Entry]:
    for i in reversed(range(n)):
        yield from ((i, j, 2 if i == j else -1) for j in (i + 1, i, i - 1) if 0 <= j < n)


@matrix
def star(n: int) -> Iterator[Entry]:
    yield 0, 0, n
    for i in reversed(range(1, n)):
        yield from ((i, i, 2), (0, i, -1), (i, 0, -1))


@matrix
def unsymmetric_star(n: int) -> Iterator[Entry]:
    yield 0, 0, n
    for i in reversed(range(1, n)):
        yield from ((i, i, 2), (0, i, -1), (i, 0, -0.5))


@matrix
def loose_pairs(n: int) -> Iterator[Entry]:
    for i in range(n):
        yield from ((i, i, 1), (i, i ^ 1, -1))


@matrix
def one_entry(n: int) -> Iterator[Entry]:
    yield from ((0, 0, 1) for _ in range(n))


def repeated(piece: str, start: str = "", end: str = "\n") -> Text:
    def text(n: int) -> Iterator[str]:
        yield start
        yield from (piece for _ in range(n))
        yield end

    return text


def words(form: str) -> Text:
    def text(n: int) -> Iterator[str]:
        chance = random.Random(1)
        return (form.format("".join(chance.choices(string.ascii_lowercase, k=10))) for _ in range(n))

    return text


def first_columns(n: int) -> Iterator[int]:
    """Half of a board whose size is even, and not 2 more than a multiple of 6."""
    return iter(range(1, n, 2))


def board(n: int) -> Iterator[str]:
    yield from (f"{column} " for column in first_columns(n))
    yield from (f"{column - 1} " for column in first_columns(n))


def puzzle(n: int) -> Iterator[str]:
    yield f"letting n = {n}\nletting init = [[0, 1]"
    yield from (f", [{row}, {2 * row + 1}]" for row in range(1, n // 10))
    yield "]\n"


def helix(n: int) -> Iterator[str]:
    return (f"{i % 97} {i % 89} {i / n}\n" for i in range(n))


CASES = [
    Case("read: entries in reverse", 300_000, "info {a}", chain),
    Case("read: one full row and column", 300_000, "info {a}", star),
    Case("read: one entry, repeated", 1_000_000, "info {a}", one_entry),
    Case("read: a column of numbers", 1_000_000, "convert --vectors {a} x.npy", repeated("0.125\n")),
    Case("read: a row of numbers", 200_000, "convert --vectors {a} x.npy", repeated("0.125 ")),
    Case("write: Matrix Market", 200_000, "convert gallery:diffusion3d:{side} a.mtx"),
    Case("solve: diffusion", 200_000, "solve gallery:diffusion3d:{side} --report a.html"),
    Case("solve: elasticity", 10_000, "solve gallery:elasticity3d:{side}"),
    Case("solve: convection", 100_000, "solve gallery:convection3d:{side}"),
    Case("solve: a chain", 200_000, "solve {a}", chain),
    Case("solve: a star", 200_000, "solve {a} --precond amg", star),
    Case("solve: an unsymmetric star", 200_000, "solve {a} --precond amg", unsymmetric_star),
    Case("solve: a star, factored", 50_000, "solve {a} --precond cholesky", star),
    Case("solve: singular pairs", 200_000, "solve {a} -b {b}", loose_pairs, repeated("1\n"), status=1),
    Case("solve: right-hand sides", 500, "solve gallery:poisson2d:1 -b {a}", repeated("1 ")),
    Case("solve: in two parts by METIS", 100_000, "solve gallery:poisson3d:{side} --device cpu:0,0 --partition metis"),
    Case("match: lines", 1_000_000, "match -e 'a.{{5}}z$' -c {a}", words("{}\n")),
    Case("match: one line", 1_000_000, "match -e 'a.{{30}}z.{{30}}$' -e ^ -c {a}", words("{}")),
    Case("match: every line", 1_000_000, "match -e . -e ^ --output rules {a}", words("{}\n")),
    Case("match: plain rules", 10_000, "match -F -f {a} -c {a}", words("{}\n")),
    Case("match: patterns", 2_000, "match -f {a} --save a.hrdb", words(r"\b{}[0-9]+(x|yz)?$" + "\n")),
    Case("match: equal rules", 2_000, "match -f {a} -c {b}", repeated("a+b\n"), lambda _: ["aab\n"]),
    Case("match: one long rule", 5_000, "match -f {a} -c {a}", words("{}")),
    Case("match: one rule of many words", 5_000, "match -f {a} -c {a}", words("{}|")),
    Case("match: one rule of optional parts", 100, "match -f {a} --save a.hrdb", words("({})?[0-9]")),
    Case("queens: one board", 1_000_000, "queens solve {n} -o a.npy"),
    Case("queens: boards", 20_000, "queens solve 100 --boards {n} -o a.npy"),
    Case("queens: givens", 300_000, "queens solve --given {a} -o a.npy", puzzle),
    Case("queens: starts", 10_000, "queens solve --starts {a} -o a.npy", repeated("0" + " -1" * 19 + "\n")),
    Case("queens: check", 1_200_000, "queens check {a}", board),
    Case("view: points", 50_000, "view {a} --coords {b} --frames frames", star, helix),
]


def measure(program: Path, case: Case, size: int) -> Cost:
    with tempfile.TemporaryDirectory() as folder:
        for name, text in (("a", case.a), ("b", case.b)):
            with open(Path(folder, name), "w") as file:
                file.writelines(text(size) if text else [])
        arguments = shlex.split(case.arguments.format(n=size, side=round(size ** (1 / 3)), a="a", b="b"))
        device = [] if "--device" in arguments else ["--device", "cpu"]
        command = [str(program), *arguments, *device, "--threads", "1", "--quiet"]
        process = subprocess.Popen(command, cwd=folder, stdout=subprocess.DEVNULL)
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode != case.status:
        raise SystemExit(f"{case.name}: exit status {process.returncode} at the size {size}")
    return Cost(usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", type=Path)
    parser.add_argument("words", nargs="*", default=[""])
    arguments = parser.parse_args()
    print("| case | size | s | at ten times | ratio | MiB | at ten times | ratio |\n" + "| --- " * 8 + "|")
    for case in CASES:
        if not any(word in case.name for word in arguments.words):
            continue
        small, large = (measure(arguments.program.resolve(), case, size) for size in (case.size, 10 * case.size))
        columns = (f"{few:.2f} | {many:.2f} | {many / few:.1f}" for few, many in zip(small, large, strict=True))
        print(f"| {case.name} | {case.size:,} | {' | '.join(columns)} |", flush=True)


if __name__ == "__main__":
    main()
