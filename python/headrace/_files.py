"""Files, through the command's own readers and writers."""

import operator
import os
import re
from typing import Any, Literal, TypeAlias

import numpy as np
import scipy.sparse

from . import _core
from ._errors import InputError

FilePath: TypeAlias = str | bytes | os.PathLike[str] | os.PathLike[bytes]
Triangle: TypeAlias = Literal["as-declared", "mirror", "hermitian", "keep", "refuse"]


def read_matrix(path: FilePath, *, format: str = "auto", triangle: Triangle = "as-declared", threads: int = 0) -> Any:
    """The matrix in any file that the command reads, as a `scipy.sparse.csr_array` of float64 or complex128.

    The content tells the format and any compression. Rows are sorted, duplicates summed and zeros left out. Raises
    `InputError` for a malformed file, with its line and the cause.

    Args:
        path: A file; or the text "-" for standard input, or "gallery:NAME:SIDE" for a model problem.
        format: For a file that fits two readings, the words that its error names, with commas between them.
        triangle: What a square matrix with one triangle alone is, where its format does not say. "mirror" and
            "hermitian" add the other half, "as-declared" and "keep" leave it triangular, and "refuse" raises.
        threads: 0 for all.
    """
    is_file = not (isinstance(path, str) and (path == "-" or path.startswith("gallery:")))
    if is_file:
        os.stat(path)  # for Python's own errors, such as FileNotFoundError
    try:
        rows, columns, offsets, indices, values, is_complex = _core.read_csr(
            _file_name(path) if is_file else os.fsencode(path), format, triangle, operator.index(threads)
        )
    except InputError as error:
        raise InputError(_with_keywords(str(error))) from None
    # SciPy would otherwise widen the indices to match.
    if len(indices) <= np.iinfo(np.int32).max:
        offsets = offsets.astype(np.int32)
    data = values.view(np.complex128) if is_complex else values
    return scipy.sparse.csr_array((data, indices, offsets), shape=(rows, columns))


def read_mesh(path: FilePath) -> _core.Mesh:
    os.stat(path)
    return _core.read_mesh(_file_name(path))


def read_file(path: FilePath) -> bytes:
    """With any compression taken off."""
    os.stat(path)
    return _core.read_bytes(_file_name(path))


def replace_file(path: FilePath, content: bytes) -> None:
    """The file appears whole or not at all, and is compressed if its name asks for that."""
    _core.write_bytes(_file_name(path), content)


def _file_name(path: FilePath) -> bytes:
    """One that the library cannot take for standard input, the gallery or a shorter name."""
    name = os.fsencode(path)
    if b"\0" in name:
        raise InputError("the file's name has a NUL character")
    return b"./" + name if name == b"-" or name.startswith(b"gallery:") else name


def _with_keywords(message: str) -> str:
    """The readers' advice names the command's options."""
    return re.sub(r"--(format|triangle) ([a-z0-9-]+)", r'\1="\2"', message.replace("--format takes", "format takes"))
