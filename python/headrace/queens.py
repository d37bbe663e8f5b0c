"""Places n queens so that none attacks another, and counts the ways. A board is each row's column, from 0.

boards = headrace.queens.solve(50_000, boards=100, seed=1).boards
ways = headrace.queens.count(8, given=[(3, 1), (4, 3)])

The device is "auto", "cpu", "cuda[:N]" or "opencl[:N]". No result depends on it, nor on `threads` or `memory`.
"""

import operator
import os
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _core
from ._errors import InputError
from ._files import read_file, replace_file

__all__ = ["Clash", "Completions", "Solutions", "check", "complete", "count", "repair", "solve"]

_ANSWERS = np.array(["solved", "none", "not_found"])


@dataclass(frozen=True, kw_only=True, eq=False)
class Solutions:
    """`status` is "solved", or else there are too few boards: "none" if no more exist, or "not_found"."""

    boards: NDArray[np.int32]
    status: str
    device: str


@dataclass(frozen=True, kw_only=True, eq=False)
class Completions:
    """Each start's answer is "solved", "none" or "not_found". One that is not solved keeps its open rows."""

    boards: NDArray[np.int32]
    answers: NDArray[np.str_]
    device: str


class Clash(NamedTuple):
    """The first row that is wrong, and the row above that it attacks, unless its column is off the board."""

    row: int
    other_row: int | None
    message: str


def _integers(values: ArrayLike, name: str) -> NDArray[np.int32]:
    array = np.asarray(values)
    if array.size > 0 and array.dtype.kind not in "iu":
        raise InputError(f"{name} must be integers; got {array.dtype}")
    if array.size > 0 and not -(2**31) <= int(array.min()) <= int(array.max()) < 2**31:
        raise InputError(f"{name} must be within 32 bits")
    return np.ascontiguousarray(array, np.int32)


def _within(value: int, name: str, least: int, bits: int) -> int:
    if not least <= operator.index(value) < 2**bits:
        raise InputError(f"{name} must be from {least} to 2**{bits} - 1; got {value}")
    return operator.index(value)


def _puzzle(n: int, given: ArrayLike, sums: ArrayLike, differences: ArrayLike) -> _core.Puzzle:
    squares = _integers(given, "the given queens")
    if squares.size > 0 and squares.shape[1:] != (2,):
        raise InputError(f"the given queens must be pairs of a row and a column; got the shape {squares.shape}")
    diagonals = [_integers(values, "the forbidden diagonals").ravel() for values in (sums, differences)]
    return _core.Puzzle.of(_within(n, "n", 1, 31), squares.ravel(), diagonals[0], diagonals[1])


def _joined(parts: list[NDArray[Any]]) -> NDArray[Any]:
    return parts[0] if len(parts) == 1 else np.concatenate([np.empty(0, np.int32), *parts])


def solve(
    n: int,
    *,
    boards: int = 1,
    seed: int = 0,
    given: ArrayLike = (),
    forbidden_sums: ArrayLike = (),
    forbidden_differences: ArrayLike = (),
    receive: Callable[[NDArray[np.int32]], object] | None = None,
    device: str = "auto",
    threads: int = 0,
    memory: int = 0,
) -> Solutions:
    """Different, verified boards, one in each row of the result.

    Args:
        given: The (row, column) of queens that every board keeps.
        forbidden_sums: Values of row + column where no queen may stand.
        forbidden_differences: The same of row - column.
        receive: Takes the boards as they come, some at a time. The result then holds none.
        memory: The most bytes that boards under search take. 0 is 256 MiB, or one board.
    """
    parts: list[NDArray[Any]] = []
    status, used = _core.solve_queens(
        _puzzle(n, given, forbidden_sums, forbidden_differences),
        lambda columns, _: receive(columns.reshape(-1, n)) if receive else parts.append(columns),
        str(device),
        _within(threads, "threads", 0, 31),
        _within(boards, "boards", 1, 63),
        _within(seed, "the seed", 0, 64),
        _within(memory, "memory", 0, 63),
    )
    return Solutions(boards=_joined(parts).reshape(-1, n), status=status, device=used)


def complete(
    starts: ArrayLike, *, seed: int = 0, device: str = "auto", threads: int = 0, memory: int = 0
) -> Completions:
    """Answers each row of `starts`, which is a partial board with -1 for an open row."""
    return _answer(False, starts, seed, device, threads, memory)


def repair(boards: ArrayLike, *, seed: int = 0, device: str = "auto", threads: int = 0, memory: int = 0) -> Completions:
    """Mends each row of `boards`, whose queens may clash. Those that can stay where they are do."""
    return _answer(True, boards, seed, device, threads, memory)


def _answer(repairs: bool, starts: ArrayLike, seed: int, device: str, threads: int, memory: int) -> Completions:
    array = _integers(starts, "the starts")
    if array.ndim != 2 or array.shape[1] == 0:
        raise InputError(f"the starts must be rows of partial boards; got the shape {array.shape}")
    parts: list[tuple[NDArray[Any], NDArray[Any]]] = []
    _, used = _core.complete_queens(
        repairs,
        _within(array.shape[1], "the length of a start", 1, 31),
        array.ravel(),
        lambda columns, answers: parts.append((columns, answers)),
        str(device),
        _within(threads, "threads", 0, 31),
        _within(seed, "the seed", 0, 64),
        _within(memory, "memory", 0, 63),
    )
    columns, answers = (_joined([part[i] for part in parts]) for i in range(2))
    return Completions(boards=columns.reshape(array.shape), answers=_ANSWERS[answers], device=used)


def count(
    n: int,
    *,
    given: ArrayLike = (),
    forbidden_sums: ArrayLike = (),
    forbidden_differences: ArrayLike = (),
    checkpoint: str | os.PathLike[str] | None = None,
    progress: Callable[[float, float | None], object] | None = None,
    device: str = "auto",
    threads: int = 0,
) -> int:
    """How many boards there are, by an exact search on all GPUs of a kind, or on a list such as "cuda:0,2".

    Args:
        checkpoint: A file that keeps the progress, and that a later call or `headrace queens count` resumes from.
        progress: Called now and then with the fraction that is done, and the seconds that are left or None.
    """
    path = None if checkpoint is None else Path(checkpoint)
    return _core.count_queens(
        _puzzle(n, given, forbidden_sums, forbidden_differences),
        str(device),
        _within(threads, "threads", 0, 31),
        read_file(path) if path and path.exists() else None,
        (lambda text: replace_file(path, text)) if path else None,
        progress or (lambda *_: None),
    )


def check(board: ArrayLike) -> Clash | None:
    """None for a solution."""
    columns = _integers(board, "the board")
    if columns.ndim != 1:
        raise InputError(f"a board is one column for each row; got the shape {columns.shape}")
    clash = _core.check_queens(columns)
    return None if clash is None else Clash(*clash)
