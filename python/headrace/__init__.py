"""Solves large sparse linear systems and n-queens, and matches text, on an NVIDIA GPU or the CPU, with nothing to tune.

x, info = headrace.cg(A, b, rtol=1e-8)  # as SciPy's; also gmres, bicgstab and minres
x = headrace.spsolve(A, b)  # also splu and factorized
result = headrace.solve(A, b)  # result.x, result.converged, result.message
solver = headrace.Solver(A)  # for many b, and for new values
values, vectors = headrace.eigsh(K, k=10, M=M, sigma=0)  # or headrace.eigs, for a result
x = headrace.lsqr(A, b)[0]  # or lsmr, or headrace.lstsq
x = headrace.jax.solve(A, b)  # under jit, grad and vmap
A = headrace.read_matrix("part.rb.gz")
headrace.view("part.msh", x, warp="auto")  # a picture that a notebook shows
y = headrace.Matrix(A) @ x
found = headrace.Matcher(headrace.RuleSet.compile(patterns)).scan(strings)  # records x rules
spans = headrace.Matcher(rules).find(strings)  # where, with the groups
boards = headrace.queens.solve(50_000, boards=100).boards
"""

import importlib
from types import ModuleType

from . import _bootstrap, _core, queens  # noqa: F401
from ._cg import cg
from ._devices import release_memory
from ._eigs import EigsResult, eigs
from ._eigsh import eigsh
from ._errors import DeviceError, Error, FileError, InputError, OutOfMemory, RuleError, RuleProblem, SolveError
from ._files import read_matrix
from ._krylov import bicgstab, gmres, minres
from ._lstsq import LstsqResult, lsmr, lsqr, lstsq
from ._matcher import Matcher
from ._matrix import Matrix
from ._result import Progress, Result, Timings
from ._rules import RuleSet
from ._solver import Solver, solve
from ._spans import Spans
from ._splu import Factors, factorized, splu
from ._spsolve import spsolve
from ._view import Picture, view

__version__: str = _core.version

__all__ = [
    "DeviceError",
    "EigsResult",
    "Error",
    "Factors",
    "FileError",
    "InputError",
    "LstsqResult",
    "Matcher",
    "Matrix",
    "OutOfMemory",
    "Picture",
    "Progress",
    "Result",
    "RuleError",
    "RuleProblem",
    "RuleSet",
    "SolveError",
    "Solver",
    "Spans",
    "Timings",
    "bicgstab",
    "cg",
    "eigs",
    "eigsh",
    "factorized",
    "gmres",
    "lsmr",
    "lsqr",
    "lstsq",
    "minres",
    "queens",
    "read_matrix",
    "release_memory",
    "solve",
    "splu",
    "spsolve",
    "view",
]

# Tracebacks and pickles then hold the names that will last.
for _name in __all__:
    if _name != "queens":
        globals()[_name].__module__ = __name__


def __getattr__(name: str) -> ModuleType:
    """JAX is loaded only for those who use it."""
    if name != "jax":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return importlib.import_module(".jax", __name__)
