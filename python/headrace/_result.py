from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, Generic, Literal, TypeAlias, TypeVar

from ._arrays import Array

Status: TypeAlias = Literal["converged", "max_iterations", "stagnated", "breakdown", "stopped"]
Solution = TypeVar("Solution", covariant=True)


@dataclass(frozen=True, kw_only=True)
class Progress:
    """What a monitor is shown. The residual is the method's running estimate of |r| / |b|.

    For `eigs` it is that of the worst eigenvector, and for `lstsq` that of |A^H r| / |A^H b|.
    """

    iterations: int
    relative_residual: float


Monitor: TypeAlias = Callable[[Progress], bool | None]


def native_monitor(monitor: Monitor | None) -> Callable[[int, float], bool] | None:
    if monitor is None:
        return None

    def goes_on(iterations: int, relative_residual: float) -> bool:
        verdict = monitor(Progress(iterations=iterations, relative_residual=relative_residual))
        return verdict is None or bool(verdict)

    return goes_on


@dataclass(frozen=True, kw_only=True)
class Timings:
    """In seconds. `upload` and `setup` include what the solver took to construct, or to take its last values."""

    upload: float
    setup: float
    solve: float
    download: float


@dataclass(frozen=True, kw_only=True, eq=False)
class Result(Generic[Solution]):
    """The outcome of a solve.

    Attributes:
        x: With b's shape, kind and device, in float64 or complex128 unless `dtype` was given. Unless converged, it
            is the best that was found.
        message: Unless converged, the likely cause and what to try.
        warnings: Reasons to look again, such as a null space.
        reason: What was found in the matrix, and why the first choice followed from that.
        notes: Why the method or the preconditioner is not the first choice.
        relative_residual: |b - A x| / |b|, recomputed from x.
        scaled_residual: The same with each row divided by its diagonal.
        error_estimate: Of |x - exact x| / |x|. Unless the rule "accurate" was met, it may be far too low.
        history: The running relative residual at the start and after each iteration.
        condition_estimate: Of the preconditioned matrix, from below. Only cg gives one.
        factor_entries: With exact factors: of both for "lu", and of one otherwise.
        inertia: How many eigenvalues are positive, negative and zero, where the factors of a symmetric or Hermitian
            matrix show that for certain.
        columns: Where b has two dimensions, each column's own result. The other fields are then the worst's.
    """

    x: Solution = field(repr=False)
    status: Status
    message: str
    warnings: list[str]
    reason: str = field(repr=False)
    notes: list[str]
    iterations: int
    relative_residual: float
    scaled_residual: float
    error_estimate: float
    history: list[float] = field(repr=False)
    condition_estimate: float | None
    method: str
    precond: str
    factor_entries: int | None
    inertia: tuple[int, int, int] | None
    device: str
    seconds: Timings
    columns: tuple["Result[Solution]", ...] = field(default=(), repr=False)

    @property
    def converged(self) -> bool:
        return self.status == "converged"


def worst_of(outcomes: list[dict[str, Any]]) -> dict[str, Any]:
    worst = max(outcomes, key=lambda outcome: (outcome["status"] != "converged", outcome["relative_residual"]))
    return worst | {"error_estimate": max(outcome["error_estimate"] for outcome in outcomes)}


def result_of(x: Array, outcomes: list[dict[str, Any]], device: str) -> Result[Array]:
    def build(solution: Array, outcome: dict[str, Any], columns: tuple[Result[Array], ...] = ()) -> Result[Array]:
        fields: dict[str, Any] = outcome | {"seconds": Timings(**outcome["seconds"])}
        return Result(x=solution, device=device, columns=columns, **fields)

    if x.ndim == 1:
        return build(x, outcomes[0])
    return build(x, worst_of(outcomes), tuple(build(x[:, i], outcome) for i, outcome in enumerate(outcomes)))
