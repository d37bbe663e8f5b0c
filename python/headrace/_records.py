"""Strings as the matcher takes them: their bytes in one array, and offsets into it."""

import sys
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ._errors import InputError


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


def pieces_of(records: Any) -> Iterator[Piece]:
    if isinstance(records, str | bytes | bytearray) or not hasattr(records, "__iter__") or hasattr(records, "columns"):
        raise InputError(f"the records must be a sequence of strings; got one {type(records).__name__}")
    arrow = sys.modules.get("pyarrow")
    if arrow is not None and isinstance(records, arrow.Array | arrow.ChunkedArray):
        for chunk in getattr(records, "chunks", [records]):
            yield _piece_of_arrow(arrow, chunk)
    else:
        yield _piece_of_strings(records if isinstance(records, list) else list(records))


def _piece_of_strings(records: list[Any]) -> Piece:
    is_present = None
    if None in records:
        is_present = np.array([record is not None for record in records])
        records = [record for record in records if record is not None]
    if set(map(type, records)) == {str} and (joined := "".join(records)).isascii():
        # A character is a byte, which saves a call for each record.
        text = joined.encode()
    else:
        records = [encoded(record, "a record") for record in records]
        text = b"".join(records)
    offsets = np.zeros(len(records) + 1, np.int64)
    np.cumsum(np.fromiter(map(len, records), np.int64, len(records)), out=offsets[1:])
    return Piece(np.frombuffer(text, np.uint8), offsets, is_present)


def _piece_of_arrow(arrow: Any, array: Any) -> Piece:
    if arrow.types.is_dictionary(array.type):
        array = array.dictionary_decode()
    if str(array.type).removeprefix("large_").removesuffix("_view") not in ("string", "binary", "null"):
        raise InputError(f"the records must be strings; got an Arrow array of {array.type}")
    is_present = array.is_valid().to_numpy(zero_copy_only=False) if array.null_count > 0 else None
    # Only the offsets are copied, unless there are nulls or views.
    array = array.cast(arrow.large_binary())
    array = array if is_present is None else array.drop_null()
    _, offsets, text = array.buffers()
    places = np.frombuffer(offsets, np.int64, len(array) + 1, 8 * array.offset) if len(array) else np.zeros(1, np.int64)
    return Piece(np.frombuffer(text or b"", np.uint8), places, is_present)
