import io
import operator
import os
import warnings
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _core
from ._errors import InputError, RuleProblem
from ._files import read_file, replace_file
from ._records import check_sequence, encoded, integers


class RuleSet:
    """Compiled rules, which belong to no device. Make one with `compile`, `from_tables` or `load`."""

    def __init__(self, native: _core.RuleSet) -> None:
        if not isinstance(native, _core.RuleSet):
            raise TypeError("make a RuleSet with RuleSet.compile, RuleSet.from_tables or RuleSet.load")
        self._native = native

    @staticmethod
    def compile(
        patterns: Iterable[str | bytes],
        *,
        ignore_case: bool = False,
        literal: bool = False,
        bytes: bool = False,
        skip_invalid: bool = False,
        memory: int = 0,
        threads: int = 0,
    ) -> "RuleSet":
        """A rule matches a record if its pattern, in RE2's syntax, matches anywhere in it.

        Args:
            patterns: In the order of the rules' numbers. A mapping, a set, a table and an open file are refused.
            literal: Each pattern is a plain string.
            bytes: A character is a byte. A str still stands for its UTF-8.
            skip_invalid: A pattern that cannot be compiled matches nothing, and is listed in `skipped`. Otherwise a
                RuleError names every such pattern.
            memory: The most bytes that compiling may hold; 0 is 4 GiB.
            threads: CPU threads; 0 for all.
        """
        texts = _encoded_patterns(patterns)
        flags = bool(ignore_case), bool(literal), bool(bytes), bool(skip_invalid)
        rules = RuleSet(_core.RuleSet.compile(texts, *flags, operator.index(memory), operator.index(threads)))
        for rule, position, message in rules.warnings:
            warnings.warn(f"rule {rule}, position {position}: {message}", stacklevel=2)
        return rules

    @staticmethod
    def from_tables(tables: Iterable[tuple[ArrayLike, int, ArrayLike]]) -> "RuleSet":
        """Each is (next, start, accepting): a states x 256 table, a state, and a list of states or a mask of them.

        A record matches a table if the state after its last byte is accepting.
        """
        return RuleSet(_core.RuleSet.from_tables([_flat_table(*table) for table in tables]))

    @staticmethod
    def load(path: str | os.PathLike[str], *, memory: int = 0, threads: int = 0) -> "RuleSet":
        """Reads what `save` or `headrace match --save` wrote, in this or an earlier version."""
        return _from_bytes(read_file(path), operator.index(memory), operator.index(threads))

    def save(self, path: str | os.PathLike[str]) -> None:
        """The file appears whole or not at all. A name that ends in .gz, .xz, .bz2 or .zst compresses it."""
        replace_file(path, self._native.save())

    def __reduce__(self) -> tuple[Callable[[bytes], "RuleSet"], tuple[bytes]]:
        return _from_bytes, (self._native.save(),)

    def __len__(self) -> int:
        return self._native.size

    def __repr__(self) -> str:
        return f"<headrace.RuleSet of {len(self)} rules>"

    @property
    def patterns(self) -> list[str]:
        """Empty for a set of tables."""
        return [pattern.decode(errors="surrogateescape") for pattern in self._native.patterns]

    @property
    def skipped(self) -> list[RuleProblem]:
        return [RuleProblem(*problem) for problem in self._native.skipped]

    @property
    def warnings(self) -> list[RuleProblem]:
        return [RuleProblem(*problem) for problem in self._native.warnings]


# Pickles name this function, so it must stay here.
def _from_bytes(saved: bytes, memory: int = 0, threads: int = 0) -> RuleSet:
    return RuleSet(_core.RuleSet.load(saved, memory, threads))


def _encoded_patterns(patterns: Iterable[str | bytes]) -> list[bytes]:
    check_sequence(patterns, "the patterns")
    if isinstance(patterns, io.IOBase):
        raise InputError("a file's lines would keep their line ends as patterns: pass file.read().splitlines()")
    return [encoded(pattern, "a pattern") for pattern in patterns]


def _flat_table(next_states: ArrayLike, start: int, accepting: Any) -> tuple[NDArray[Any], int, NDArray[Any]]:
    table = integers(next_states, np.int32, "a table's entries")
    if table.ndim != 2 or table.shape[1] != 256:
        raise InputError(f"a table must have the shape (states, 256); got {table.shape}")
    states = np.asarray(list(accepting) if isinstance(accepting, set | frozenset) else accepting)
    if states.dtype == np.bool_ and states.shape == table.shape[:1]:
        states = np.flatnonzero(states)
    first = integers(start, np.int32, "a table's start").item()
    return table.reshape(-1), first, integers(states, np.int32, "a table's accepting states").reshape(-1)
