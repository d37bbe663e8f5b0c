"""Which device does the work, and the contexts that the process keeps open for that."""

import functools
import operator
import os
import threading
import warnings
from collections.abc import Hashable, Iterator
from contextlib import contextmanager
from typing import Any

from . import _core
from ._arrays import Array, Kind, kind_of
from ._errors import InputError

# A single solve with fewer entries takes the CPU a few milliseconds, and does not repay a GPU's start.
_LEAST_ENTRIES_FOR_GPU = 200_000

# Those that spsolve keeps for its next calls, by their matrices' kind and size. The latest is last.
kept_solvers: dict[Hashable, Any] = {}

# OpenMP's threads do not survive a fork, and a child that counted on them would hang.
os.register_at_fork(before=_core.end_threads)


@functools.cache
def _open(device: str, threads: int) -> _core.Context:
    context = _core.Context(device, threads)
    for note in context.notes:
        warnings.warn(note, RuntimeWarning, stacklevel=2)
    return context


def release_memory() -> None:
    """Gives back the memory that is kept for later calls, once the matrices and solvers that exist now are gone."""
    kept_solvers.clear()
    _core.drop_xla_solvers()
    _open.cache_clear()


def open_context(device: object, threads: int, *kinds: Kind, prefers_cpu: bool = False) -> _core.Context:
    """For "auto", the GPU that holds the data, and otherwise the first there is."""
    name = str(device)
    gpu = next((kind.gpu for kind in kinds if kind.gpu is not None), None)
    if name in ("auto", "cuda") and gpu is not None:
        name = f"cuda:{gpu}"
    elif name == "auto" and prefers_cpu:
        name = "cpu"
    return _open(name, operator.index(threads))


def is_small(entries: int) -> bool:
    return entries < _LEAST_ENTRIES_FOR_GPU


def export(context: _core.Context, flat: Array, name: str) -> object:
    """Host memory suits every context, and a GPU's only its own."""
    kind = kind_of(flat)
    if kind.gpu is not None and context.device.partition(",")[0] != f"cuda:{kind.gpu}":
        raise InputError(
            f"{name} is on cuda:{kind.gpu}, but the work is on {context.device}; "
            f"move it, or pass device='cuda:{kind.gpu}'"
        )
    return kind.export(flat, context.stream)


def fingerprint(context: _core.Context, threads: int, flat: Array) -> int:
    """Hashes an array where it lives."""
    context = context if kind_of(flat).gpu is not None else _open("cpu", threads)
    return context.fingerprint(export(context, flat, "the matrix"))


class Turns:
    """Lets one thread at a time use a matrix and its solvers, and limits what their callbacks do with them."""

    def __init__(self, context: _core.Context) -> None:
        self.lock = threading.RLock()
        self._users: list[object] = []
        self._may_nest = context.parts == 1

    @contextmanager
    def take(self, user: object, *, changes_values: bool = False) -> Iterator[None]:
        with self.lock:
            if self._users and (changes_values or user in self._users or not self._may_nest):
                raise InputError("the matrix or its solver is in the middle of a solve, whose callback cannot do this")
            try:
                self._users.append(user)
                yield
            finally:
                self._users.pop()
