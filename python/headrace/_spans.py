"""Where rules matched, as arrays and as Arrow's columns."""

import importlib
import itertools
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _core
from ._errors import InputError
from ._records import Piece
from ._rules import RuleSet

Integers = NDArray[np.int64]


class Spans:
    """The matches that `Matcher.find` found, by record, then by rule, and then from left to right.

    Attributes:
        record, rule: For each match, their numbers, from 0.
        start, end: For each match, in bytes from its record's beginning, which for a str is that of its UTF-8. `end`
            is past the match. `texts` gives what lies between them.
    """

    def __init__(self, rules: RuleSet, piece: Piece, found: tuple[NDArray[Any], ...]) -> None:
        pair_offsets, pair_rules, span_offsets, bounds = found
        self._rules, self._text, self._bounds = rules, piece.text, bounds.reshape(-1, 2)
        self._groups = {rule: rules.group_names(rule) for rule in np.flatnonzero(np.bincount(pair_rules)).tolist()}
        widths = self._by_rule({rule: 1 + len(names) for rule, names in self._groups.items()})[pair_rules]
        counts = np.diff(span_offsets) // widths
        widths = widths.repeat(counts)
        present = np.arange(len(pair_offsets) - 1).repeat(np.diff(pair_offsets)).repeat(counts)
        # Each match's place among the bounds, and its record's in the text.
        self._places, self._origins = widths.cumsum() - widths, piece.offsets[present]
        self._record_count = len(piece.offsets) - 1 if piece.is_present is None else len(piece.is_present)
        self.record: Integers = present if piece.is_present is None else np.flatnonzero(piece.is_present)[present]
        self.rule: NDArray[np.int32] = pair_rules.repeat(counts)
        self.start, self.end = self.group(0)

    def __len__(self) -> int:
        return len(self.record)

    def __repr__(self) -> str:
        return f"<headrace.Spans of {len(self)} matches in {self._record_count} records>"

    def group(self, group: int | str) -> tuple[Integers, Integers]:
        """Each match's start and end of the group with this number or name; -1 where it has none or took no part."""
        if isinstance(group, str) and group not in self._all_names:
            raise InputError(f"no rule has a group named {group!r}")
        if not isinstance(group, str) and group < 0:
            raise InputError(f"groups count from 1, and 0 is the whole match; got {group}")
        numbers = {
            rule: [number for number, name in enumerate(["", *names]) if group in (number, name)]
            for rule, names in self._groups.items()
        }
        bounds = np.full((2, len(self)), -1)
        # Of several groups of one name, the first that took part.
        for column in itertools.zip_longest(*numbers.values(), fillvalue=-1):
            own = self._by_rule(dict(zip(numbers, column, strict=True)))[self.rule]
            is_open = (own >= 0) & (bounds[0] < 0)
            bounds[:, is_open] = self._bounds[(self._places + own)[is_open]].T
        return bounds[0], bounds[1]

    def texts(self, group: int | str = 0, *, binary: bool = False) -> list[Any]:
        """Of each match or that group of it, as str or else as bytes; None where `group` gives -1."""
        text, offsets, is_present = self._gather(group)
        whole = text.tobytes()
        pieces = (whole[start:end] for start, end in itertools.pairwise(offsets.tolist()))
        return [
            None if not present else piece if binary else piece.decode(errors="surrogateescape")
            for piece, present in zip(pieces, is_present.tolist(), strict=True)
        ]

    def to_arrow(self, *, by_record: bool = False, binary: bool = False) -> Any:
        """A PyArrow table with a row for each match.

        Its columns are record, rule, name (if the rules have names), start, end, text, and one for each group's name.
        A group that has no name, or one of those, gets group_1 or group_text.

        Args:
            by_record: A row for each record instead, with its lowest rule's first match, or with nulls.
            binary: The texts are bytes. Otherwise they must be UTF-8.
        """
        arrow = importlib.import_module("pyarrow")
        columns = {"record": self.record, "rule": self.rule}
        if any(self._rules.names):
            columns["name"] = arrow.array(self._rules.names, arrow.large_string()).take(self.rule)
        columns |= {"start": self.start, "end": self.end, "text": self._column(arrow, 0, binary)}
        unnamed = {number for names in self._all_groups for number, name in enumerate(names, 1) if not name}
        groups: list[int | str] = [*self._all_names, *sorted(unnamed)]
        for group in groups:
            name = group
            while not isinstance(name, str) or name in columns:
                name = f"group_{name}"
            columns[name] = self._column(arrow, group, binary)
        table = arrow.table(columns)
        if not by_record:
            return table
        records = np.arange(self._record_count)
        first = np.searchsorted(self.record, records)
        rows = arrow.array(first, mask=np.append(self.record, -1)[first] != records)
        return table.take(rows).set_column(0, "record", arrow.array(records))

    @cached_property
    def _all_groups(self) -> list[list[str]]:
        return [self._rules.group_names(rule) for rule in range(len(self._rules))]

    @cached_property
    def _all_names(self) -> dict[str, None]:
        return dict.fromkeys(name for names in self._all_groups for name in names if name)

    def _by_rule(self, numbers: dict[int, int]) -> Integers:
        table = np.zeros(len(self._rules), np.int64)
        table[list(numbers)] = list(numbers.values())
        return table

    def _gather(self, group: int | str) -> tuple[NDArray[np.uint8], Integers, NDArray[np.bool_]]:
        start, end = self.group(group)
        offsets = np.concatenate(([0], np.cumsum(end - start)))
        return _core.gather_text(self._text, self._origins + np.maximum(start, 0), offsets), offsets, start >= 0

    def _column(self, arrow: Any, group: int | str, binary: bool) -> Any:
        text, offsets, is_present = self._gather(group)
        buffers = [arrow.py_buffer(part) for part in (np.packbits(is_present, bitorder="little"), offsets, text)]
        column = arrow.Array.from_buffers(arrow.large_binary(), len(self), buffers)
        try:
            return column if binary else column.cast(arrow.large_string())
        except arrow.ArrowInvalid:
            raise InputError("some matched text is not UTF-8; pass binary=True") from None
