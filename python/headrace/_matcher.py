import operator
import threading
from typing import Any

import numpy as np
import scipy.sparse
from numpy.typing import ArrayLike

from . import _core
from ._devices import open_context
from ._errors import InputError
from ._records import Piece, joined, piece_of_buffer, pieces_of
from ._rules import RuleSet
from ._spans import Spans

# The library's Locate.
_NOWHERE, _FIRST, _ALL = range(3)


class Matcher:
    """A rule set on a device. Threads that share one take turns.

    Args:
        device: "cpu", "cuda" or "cuda:N". "auto" is the first GPU, or else the CPU.
        threads: CPU threads; 0 for all.
        memory: The most bytes that the tables and buffers take, the records and the result aside. 0 is the tables
            and up to 1 GiB, or 4 GiB on a large GPU.
        first_only: Gives only the lowest rule that matches each record.
    """

    def __init__(
        self, rules: RuleSet, *, device: str = "auto", threads: int = 0, memory: int = 0, first_only: bool = False
    ) -> None:
        if not isinstance(rules, RuleSet):
            raise InputError(f"the rules must be a RuleSet, as RuleSet.compile makes; got {type(rules).__name__}")
        self._context = open_context(device, threads)
        self._rules, self._rule_count = rules, len(rules)
        self._options = operator.index(memory), bool(first_only)
        self._lock = threading.Lock()
        self._locate = _NOWHERE
        self._native: _core.Matcher | None = None
        self._native_for(_NOWHERE)

    @property
    def device(self) -> str:
        return self._context.device

    def __repr__(self) -> str:
        return f"<headrace.Matcher of {self._rule_count} rules on {self.device}>"

    def scan(self, records: Any, offsets: ArrayLike | None = None) -> scipy.sparse.csr_array:
        """A boolean matrix with a row for each record and a column for each rule.

        Args:
            records: An iterable of str or bytes, or a column of pandas, Polars or PyArrow. A missing value (None, NaN,
                pandas.NA or null) matches nothing.
            offsets: With these, `records` is one buffer, and record i is its bytes from offsets[i] to offsets[i + 1].
        """
        pieces = pieces_of(records) if offsets is None else [piece_of_buffer(records, offsets)]
        parts = [self._scan(piece) for piece in pieces] or [scipy.sparse.csr_array((0, self._rule_count), dtype=bool)]
        return parts[0] if len(parts) == 1 else scipy.sparse.vstack(parts, format="csr")

    def find(self, records: Any, offsets: ArrayLike | None = None, *, first: bool = False) -> Spans:
        """Where each rule matches each record, with its groups. The matches are RE2's, and do not overlap.

        Args:
            records, offsets: As for `scan`.
            first: Only a rule's leftmost match in each record.
        """
        piece = joined(list(pieces_of(records))) if offsets is None else piece_of_buffer(records, offsets)
        with self._lock:
            found = self._native_for(_FIRST if first else _ALL).scan(piece.text, piece.offsets)
        return Spans(self._rules, piece, found)

    def _native_for(self, locate: int) -> _core.Matcher:
        """One at a time, which keeps within the memory."""
        if self._native is None or locate != self._locate:
            self._native = None
            self._native = _core.Matcher(self._context, self._rules._native, *self._options, locate)
            self._locate = locate
        return self._native

    def _scan(self, piece: Piece) -> scipy.sparse.csr_array:
        with self._lock:
            starts, rules, *_ = self._native_for(_NOWHERE).scan(piece.text, piece.offsets)
        if piece.is_present is not None:
            starts = starts[np.concatenate(([0], np.cumsum(piece.is_present)))]
        # SciPy would widen the rules, which are the longer array, to the type of the starts.
        if len(rules) <= np.iinfo(np.int32).max:
            starts = starts.astype(np.int32)
        shape = len(starts) - 1, self._rule_count
        return scipy.sparse.csr_array((np.ones(len(rules), bool), rules, starts), shape=shape)
