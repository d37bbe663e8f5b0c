from collections.abc import Callable
from typing import Any, TypeAlias

from numpy.typing import NDArray

# A contiguous vector: a NumPy array or a DLPack capsule.
_Flat: TypeAlias = object

version: str

def end_threads() -> None: ...
def xla_handler(is_on_gpu: bool, /) -> object: ...
def drop_xla_solvers() -> None: ...
def read_csr(
    path: bytes, format: str, triangle: str, threads: int, /
) -> tuple[int, int, NDArray[Any], NDArray[Any], NDArray[Any], bool]: ...
def read_bytes(path: bytes, /) -> bytes: ...
def write_bytes(path: bytes, content: bytes, /) -> None: ...

class Context:
    def __init__(self, device: str, threads: int) -> None: ...
    @property
    def device(self) -> str: ...
    @property
    def parts(self) -> int: ...
    @property
    def notes(self) -> list[str]: ...
    @property
    def stream(self) -> int: ...
    def fingerprint(self, words: _Flat) -> int: ...

class Matrix:
    def __init__(
        self,
        context: Context,
        rows: int,
        columns: int,
        offsets: _Flat,
        indices: _Flat,
        values: _Flat,
        layout: str,
        block_size: int,
    ) -> None: ...
    @property
    def nonzeros(self) -> int: ...
    @property
    def is_complex(self) -> bool: ...
    @property
    def is_symmetric(self) -> bool: ...
    @property
    def is_hermitian(self) -> bool: ...
    @property
    def layout(self) -> str: ...
    @property
    def version(self) -> int: ...
    @property
    def asymmetry(self) -> float: ...
    @property
    def plain_asymmetry(self) -> float: ...
    @property
    def diagonal_spread(self) -> float: ...
    def update_values(self, values: _Flat) -> None: ...
    def multiply(self, x: _Flat, y: _Flat) -> None: ...

class Operator: ...

class MatrixOperator(Operator):
    def __init__(self, matrix: Matrix, is_complex: bool) -> None: ...

class FunctionOperator(Operator):
    def __init__(self, context: Context, argument: _Flat, rows: int, function: Callable[[], _Flat]) -> None: ...

class Solver:
    def __init__(
        self,
        context: Context,
        matrix: Matrix | None,
        operator: Operator | None,
        method: str,
        precond: str,
        custom_precond: Operator | None,
        block_size: int,
        coordinates: _Flat | None,
        dimensions: int,
        near_null: _Flat | None,
        fields: list[int],
    ) -> None: ...
    def solve(
        self,
        columns: int,
        b: _Flat,
        x: _Flat,
        guess: _Flat | None,
        rtol: float,
        atol: float,
        limit: int | None,
        stop: str,
        monitor: Callable[[int, float], bool] | None,
        transpose: bool,
    ) -> list[dict[str, Any]]: ...
    def log_determinant(self) -> tuple[complex, float]: ...
    def precondition(self, r: _Flat, z: _Flat) -> None: ...
    def update_values(self, values: _Flat, reuse: str) -> None: ...

def eigs(
    context: Context,
    k: Matrix | None,
    operator: Operator | None,
    m: Matrix | None,
    vectors: _Flat,
    count: int,
    which: str,
    shift: float,
    rtol: float,
    method: str,
    limit: int | None,
    block_size: int,
    coordinates: _Flat | None,
    dimensions: int,
    monitor: Callable[[int, float], bool] | None,
) -> dict[str, Any]: ...
def lstsq(
    context: Context,
    a: Matrix | None,
    forward: Operator | None,
    adjoint: Operator | None,
    b: _Flat,
    x: _Flat,
    damp: float,
    rtol: float,
    method: str,
    limit: int | None,
    scales_columns: bool,
    monitor: Callable[[int, float], bool] | None,
) -> dict[str, Any]: ...

class RuleSet:
    @staticmethod
    def compile(
        rules: list[tuple[bytes, bytes | None]],
        ignore_case: bool,
        literal: bool,
        latin1: bool,
        skip_invalid: bool,
        memory: int,
        threads: int,
        whole_words: bool,
        whole_lines: bool,
        multi_line: bool,
        /,
    ) -> RuleSet: ...
    @staticmethod
    def from_tables(tables: list[tuple[NDArray[Any], int, NDArray[Any]]], /) -> RuleSet: ...
    @staticmethod
    def load(saved: bytes, memory: int, threads: int, /) -> RuleSet: ...
    def save(self) -> bytes: ...
    @property
    def size(self) -> int: ...
    @property
    def patterns(self) -> list[bytes]: ...
    @property
    def names(self) -> list[bytes]: ...
    def group_names(self, rule: int) -> list[bytes]: ...
    @property
    def skipped(self) -> list[tuple[int, int, str]]: ...
    @property
    def warnings(self) -> list[tuple[int, int, str]]: ...

class Matcher:
    def __init__(self, context: Context, rules: RuleSet, memory: int, first_only: bool, locate: int) -> None: ...
    def scan(self, text: _Flat, offsets: _Flat) -> tuple[NDArray[Any], ...]: ...

def rules_in_document(document: object, are_literal: bool) -> tuple[list[tuple[bytes, bytes | None]], bytes]: ...
def rule_lines(text: bytes, /) -> list[bytes]: ...
def gather_text(text: _Flat, starts: _Flat, offsets: _Flat, /) -> NDArray[Any]: ...

class Puzzle:
    @staticmethod
    def of(size: int, squares: NDArray[Any], sums: NDArray[Any], differences: NDArray[Any], /) -> Puzzle: ...

_Receive: TypeAlias = Callable[[NDArray[Any], NDArray[Any]], object]

def solve_queens(
    puzzle: Puzzle, receive: _Receive, device: str, threads: int, boards: int, seed: int, memory: int, /
) -> tuple[str, str]: ...
def complete_queens(
    repairs: bool,
    size: int,
    starts: NDArray[Any],
    receive: _Receive,
    device: str,
    threads: int,
    seed: int,
    memory: int,
    /,
) -> tuple[str, str]: ...
def count_queens(
    puzzle: Puzzle,
    device: str,
    threads: int,
    resume: bytes | None,
    save: Callable[[bytes], None] | None,
    progress: Callable[[float, float | None], object],
    /,
) -> int: ...
def check_queens(board: NDArray[Any], /) -> tuple[int, int | None, str] | None: ...

class Mesh: ...

def make_mesh(points: NDArray[Any], blocks: list[tuple[str, NDArray[Any], int]], /) -> Mesh: ...
def read_mesh(path: bytes, /) -> Mesh: ...
def draw_mesh(
    context: Context,
    mesh: Mesh,
    values: object,
    components: int,
    name: str | None,
    kept: NDArray[Any] | None,
    options: dict[str, object],
    /,
) -> tuple[NDArray[Any], tuple[float, float] | None]: ...
