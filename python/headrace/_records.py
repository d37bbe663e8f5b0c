"""Strings as the matcher takes them: their bytes in one array, and offsets into it."""

import itertools
import math
import sys
from collections.abc import Iterator, Mapping, MappingView, Set
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ._errors import InputError

# About so much of a column is joined at a time. Polars holds no string past 4 GB.
_POLARS_PIECE_BYTES = 1 << 24


class Piece(NamedTuple):
    """Consecutive records. Those that are missing are left out of the offsets."""

    text: NDArray[np.uint8]
    offsets: NDArray[np.int64]
    is_present: NDArray[np.bool_] | None = None


def encoded(text: object, name: str) -> bytes:
    if isinstance(text, bytes | bytearray | memoryview):
        return bytes(text)
    if not isinstance(text, str):
        raise InputError(f"{name} must be str or bytes; got {type(text).__name__}")
    try:
        return text.encode(errors="surrogateescape")
    except UnicodeEncodeError as error:
        raise InputError(f"{name} has no form in UTF-8: {error}") from None


def integers(given: object, dtype: type[np.int32 | np.int64], name: str) -> NDArray[Any]:
    """As `dtype`, with no value changed on the way."""
    array = np.asarray(given)
    limits = np.iinfo(dtype)
    if array.size > 0 and (array.dtype.kind not in "iu" or array.min() < limits.min or array.max() > limits.max):
        raise InputError(f"{name} must be integers of at most {limits.bits} bits; got {array.dtype}")
    return np.require(array, dtype, ("C", "A"))


def piece_of_buffer(text: Any, offsets: object) -> Piece:
    places = integers(offsets, np.int64, "the offsets")
    if places.ndim != 1 or places.size == 0:
        raise InputError(f"the offsets must be a vector, one longer than the records; got the shape {places.shape}")
    try:
        return Piece(np.frombuffer(text, np.uint8), places)
    except (TypeError, ValueError, BufferError) as error:
        raise InputError(f"with offsets, the records must be one contiguous buffer of bytes: {error}") from None


def joined(pieces: list[Piece]) -> Piece:
    if len(pieces) == 1:
        return pieces[0]
    texts = [piece.text[piece.offsets[0] : piece.offsets[-1]] for piece in pieces]
    lengths = [np.diff(piece.offsets) for piece in pieces]
    masks = [
        np.ones(len(piece.offsets) - 1, bool) if piece.is_present is None else piece.is_present for piece in pieces
    ]
    return Piece(
        np.concatenate([np.empty(0, np.uint8), *texts]),
        np.concatenate([[0], *lengths]).cumsum(),
        np.concatenate([np.empty(0, bool), *masks]),
    )


def check_sequence(given: object, name: str) -> None:
    """Refuses what iterates over something other than the strings meant, or in no order that a result could follow."""
    if isinstance(given, Mapping):
        advice = "pass its values(), or its keys()"
    elif isinstance(given, Set) and not isinstance(given, MappingView):
        advice = "it has no order, so pass sorted() of it"
    elif hasattr(type(given), "columns"):
        advice = "pass one of its columns"
    elif isinstance(given, str | bytes | bytearray | memoryview) or not np.iterable(given):
        advice = "put a single string in a list"
    else:
        return
    raise InputError(f"{name} must be a sequence of strings; got one {type(given).__name__}: {advice}")


def pieces_of(records: Any) -> Iterator[Piece]:
    check_sequence(records, "the records")
    arrow, polars = sys.modules.get("pyarrow"), sys.modules.get("polars")
    if arrow is not None and getattr(getattr(records, "dtype", None), "storage", None) == "pyarrow":
        # A column of pandas whose text is in Arrow's buffers already.
        records = arrow.array(records)
    if arrow is not None and isinstance(records, arrow.Array | arrow.ChunkedArray):
        for chunk in getattr(records, "chunks", [records]):
            yield _piece_of_arrow(arrow, chunk)
    elif polars is not None and isinstance(records, polars.Series) and _holds_text(polars, records):
        step = max(1, _POLARS_PIECE_BYTES * len(records) // max(1, records.estimated_size()))
        for first in range(0, len(records), step):
            yield _piece_of_polars(polars, records.slice(first, step))
    else:
        yield _piece_of_strings(records if isinstance(records, list) else list(records))


def _is_missing(record: object) -> bool:
    if isinstance(record, float | np.floating):
        return math.isnan(record)
    pandas = sys.modules.get("pandas")
    return record is None or (pandas is not None and (record is pandas.NA or record is pandas.NaT))


def _piece_of_strings(records: list[Any]) -> Piece:
    is_present, types = None, set(map(type, records))
    if not types <= {str, bytes}:
        is_present = np.array([type(record) is str or not _is_missing(record) for record in records])
        records = list(itertools.compress(records, is_present))
        types = set(map(type, records))
    if types == {str} and (joined := "".join(records)).isascii():
        # A character is a byte, which saves a call for each record.
        text = joined.encode()
    else:
        records = [encoded(record, "a record") for record in records]
        text = b"".join(records)
    offsets = np.zeros(len(records) + 1, np.int64)
    np.cumsum(np.fromiter(map(len, records), np.int64, len(records)), out=offsets[1:])
    return Piece(np.frombuffer(text, np.uint8), offsets, is_present)


def _holds_text(polars: Any, column: Any) -> bool:
    return column.dtype in (polars.String, polars.Categorical, polars.Enum)


def _piece_of_polars(polars: Any, column: Any) -> Piece:
    """Polars keeps each string apart, and joins them sooner than PyArrow would."""
    is_present = column.is_not_null().to_numpy() if column.null_count() > 0 else None
    strings = column.drop_nulls().cast(polars.String)
    offsets = np.zeros(len(strings) + 1, np.int64)
    np.cumsum(strings.str.len_bytes().to_numpy(), out=offsets[1:])
    return Piece(np.frombuffer(strings.str.join("").cast(polars.Binary).item(), np.uint8), offsets, is_present)


def _piece_of_arrow(arrow: Any, array: Any) -> Piece:
    if arrow.types.is_dictionary(array.type):
        array = array.dictionary_decode()
    if 0 < array.null_count == len(array):
        # Readers of CSV take a column of empty cells for numbers.
        array = arrow.nulls(len(array))
    if str(array.type).removeprefix("large_").removesuffix("_view") not in ("string", "binary", "null"):
        raise InputError(f"the records must be strings; got an Arrow array of {array.type}")
    is_present = array.is_valid().to_numpy(zero_copy_only=False) if array.null_count > 0 else None
    # Only the offsets are copied, unless there are nulls or views.
    array = array.cast(arrow.large_binary())
    array = array if is_present is None else array.drop_null()
    _, offsets, text = array.buffers()
    places = np.frombuffer(offsets, np.int64, len(array) + 1, 8 * array.offset) if len(array) else np.zeros(1, np.int64)
    return Piece(np.frombuffer(text or b"", np.uint8), places, is_present)
