"""The four types of numbers that the native code takes, by the names that NumPy, CuPy and PyTorch share."""

from typing import Any

import numpy as np

from ._errors import InputError

_NATIVE = ("float32", "float64", "complex64", "complex128")
_SINGLE = ("float16", "bfloat16", "float32", "complex32", "complex64")
# NumPy takes microseconds to spell a name, which the solve of a small system notices.
_NAMES = {np.dtype(name): name for name in _NATIVE}


def name_of(dtype: Any) -> str:
    if isinstance(dtype, np.dtype) and dtype in _NAMES:
        return _NAMES[dtype]
    try:
        return "" if dtype is None else str(np.dtype(dtype).name)
    except (TypeError, ValueError):
        return str(dtype).removeprefix("torch.")


def dtype_of(given: object) -> str:
    """Of an array, a matrix or an operator; empty where it states none."""
    return name_of(getattr(given, "dtype", None))


def is_complex(given: object) -> bool:
    return dtype_of(given).startswith("complex")


def is_single(given: object) -> bool:
    """Whether single precision holds every number of its type."""
    return dtype_of(given) in _SINGLE


def native_dtype(is_complex: bool, is_single: bool = False) -> str:
    return _NATIVE[2 * is_complex + (not is_single)]


def solution_dtype(asked: object, must_be_complex: bool) -> str:
    if asked is None:
        return native_dtype(must_be_complex)
    name = name_of(asked)
    if name not in _NATIVE:
        raise InputError(f"dtype must be one of {', '.join(_NATIVE)}; got {name}")
    if must_be_complex and not name.startswith("complex"):
        raise InputError(f"dtype is {name}, but x is complex where A, b or x0 is; use complex64 or complex128")
    return name
