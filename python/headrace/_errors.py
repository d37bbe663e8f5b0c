from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

WITHOUT_GRADIENT = "or detach the tensors, or in reverse mode use torch.no_grad()"


class Error(Exception):
    """The base of all that Headrace raises. A `solve` that runs and fails is a Result instead."""


class SolveError(Error, RuntimeError, np.linalg.LinAlgError):
    """`spsolve` or the factors of `splu` found no x, as for a singular matrix. The message says why."""


class InputError(Error, ValueError):
    """A bad argument, which the caller can mend."""


class RuleProblem(NamedTuple):
    """What is wrong with a pattern, or worth a warning. The rule and its character count from 0."""

    rule: int
    position: int
    message: str


class RuleError(InputError):
    """Names every pattern that cannot be compiled, in its message and in `problems`."""

    def __init__(self, message: str, problems: Iterable[tuple[int, int, str]] = ()) -> None:
        super().__init__(message)
        self.problems = [RuleProblem(*problem) for problem in problems]


class DeviceError(Error, RuntimeError):
    """A device that was asked for is missing, or has failed."""


class FileError(Error, OSError):
    """The machine failed to read or write a file, as on a full disk."""


class OutOfMemory(Error, MemoryError):
    """Host or device memory ran out. The package stays usable."""
