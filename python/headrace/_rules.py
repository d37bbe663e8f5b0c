import functools
import importlib
import io
import json
import operator
import os
import re
import tomllib
import warnings
from collections.abc import Callable, Iterable, Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _core
from ._errors import InputError, RuleProblem
from ._files import FilePath, read_file, replace_file
from ._records import check_sequence, encoded, integers


class RuleSet:
    """Compiled rules, which belong to no device. Make one with `compile`, `from_file`, `from_tables` or `load`."""

    def __init__(self, native: _core.RuleSet) -> None:
        if not isinstance(native, _core.RuleSet):
            raise TypeError("make a RuleSet with RuleSet.compile, RuleSet.from_tables or RuleSet.load")
        self._native = native

    @staticmethod
    def compile(
        patterns: Iterable[Any],
        *,
        ignore_case: bool = False,
        literal: bool = False,
        bytes: bool = False,
        skip_invalid: bool = False,
        memory: int = 0,
        threads: int = 0,
        whole_words: bool = False,
        whole_lines: bool = False,
        multi_line: bool = False,
    ) -> "RuleSet":
        """A rule matches a record if its pattern, in RE2's syntax, matches anywhere in it.

        Args:
            patterns: In the order of the rules' numbers: strings, a dict from names to strings, or what a file of rules
                in TOML, YAML or JSON is parsed to. A set, a table and an open file are refused.
            literal: Each pattern is a plain string.
            bytes: A character is a byte. A str still stands for its UTF-8.
            skip_invalid: A pattern that cannot be compiled matches nothing, and is listed in `skipped`. Otherwise a
                RuleError names every such pattern.
            memory: The most bytes that compiling may hold; 0 is 4 GiB.
            threads: CPU threads; 0 for all.
            whole_words: A match has no letter, digit or underscore on either side.
            whole_lines: A match is all of its record, or with `multi_line` whole lines of it.
            multi_line: ^ and $ also hold at a line break within a record.
        """
        named = _named_rules(patterns, bool(literal))
        flags = bool(ignore_case), bool(literal), bool(bytes), bool(skip_invalid)
        limits = operator.index(memory), operator.index(threads)
        rules = RuleSet(
            _core.RuleSet.compile(named, *flags, *limits, bool(whole_words), bool(whole_lines), bool(multi_line))
        )
        for rule, position, message in rules.warnings:
            warnings.warn(f"rule {rule}, position {position}: {message}", stacklevel=2)
        return rules

    @staticmethod
    def from_file(path: FilePath, **options: Any) -> "RuleSet":
        """From a file whose name ends in .toml, .yaml, .yml or .json, or else has a pattern on each line.

        YAML needs PyYAML. The options are those of `compile`.
        """
        return RuleSet.compile(_parsed_file(path), **options)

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

    @functools.cached_property
    def names(self) -> list[str]:
        """One for each rule, and empty where it has none."""
        return [name.decode(errors="replace") for name in self._native.names]

    def group_names(self, rule: int) -> list[str]:
        """One for each of that rule's capture groups, and empty where it has none."""
        return [name.decode(errors="replace") for name in self._native.group_names(operator.index(rule))]

    @property
    def skipped(self) -> list[RuleProblem]:
        return [RuleProblem(*problem) for problem in self._native.skipped]

    @property
    def warnings(self) -> list[RuleProblem]:
        return [RuleProblem(*problem) for problem in self._native.warnings]


# Pickles name this function, so it must stay here.
def _from_bytes(saved: bytes, memory: int = 0, threads: int = 0) -> RuleSet:
    return RuleSet(_core.RuleSet.load(saved, memory, threads))


class _Lines(list[bytes]):
    """A file's, of which the blank ones are no rules."""


def _parsed_file(path: FilePath) -> Any:
    content = read_file(path)
    name = re.sub(r"\.(gz|xz|bz2|zst)$", "", os.fsdecode(path).lower())
    if not name.endswith((".json", ".toml", ".yaml", ".yml")):
        return _Lines(_core.rule_lines(content))
    yaml = importlib.import_module("yaml") if name.endswith((".yaml", ".yml")) else None
    try:
        if yaml is not None:
            # Every value stays the text that it is, so that a pattern such as 010 or no is not changed.
            parsed = list(yaml.load_all(content, yaml.BaseLoader))
            document = parsed[0] if len(parsed) == 1 else parsed
        else:
            document = json.loads(content) if name.endswith(".json") else tomllib.loads(content.decode("utf-8-sig"))
    except (ValueError, RecursionError, getattr(yaml, "YAMLError", ValueError)) as error:
        raise InputError(f"{os.fsdecode(path)}: {error}") from None
    if not document or not isinstance(document, list | dict):
        raise InputError(f"{os.fsdecode(path)}: it holds no rules")
    return document


def _named_rules(patterns: Iterable[Any], are_literal: bool) -> list[tuple[bytes, bytes | None]]:
    if isinstance(patterns, _Lines):
        return [(b"", line if line.strip(b" \t\r") else None) for line in patterns]
    if isinstance(patterns, io.IOBase):
        raise InputError(
            "a file's lines would keep their line ends as patterns: use RuleSet.from_file, or splitlines()"
        )
    if not isinstance(patterns, Mapping):
        check_sequence(patterns, "the patterns")
    given = dict(patterns) if isinstance(patterns, Mapping) else list(patterns)
    pairs = list(given.items()) if isinstance(given, dict) else [("", pattern) for pattern in given]
    if not any(isinstance(value, dict) or (isinstance(value, list) and isinstance(given, dict)) for _, value in pairs):
        return [(encoded(str(name), "a name"), encoded(pattern, "a pattern")) for name, pattern in pairs]
    rules, warning = _core.rules_in_document(given, are_literal)
    if warning:
        warnings.warn(warning.decode(errors="replace"), stacklevel=3)
    return rules


def _flat_table(next_states: ArrayLike, start: int, accepting: Any) -> tuple[NDArray[Any], int, NDArray[Any]]:
    table = integers(next_states, np.int32, "a table's entries")
    if table.ndim != 2 or table.shape[1] != 256:
        raise InputError(f"a table must have the shape (states, 256); got {table.shape}")
    states = np.asarray(list(accepting) if isinstance(accepting, set | frozenset) else accepting)
    if states.dtype == np.bool_ and states.shape == table.shape[:1]:
        states = np.flatnonzero(states)
    first = integers(start, np.int32, "a table's start").item()
    return table.reshape(-1), first, integers(states, np.int32, "a table's accepting states").reshape(-1)
