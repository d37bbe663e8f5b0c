"""PyTorch's derivatives of a product and of a solve.

With x = A^-1 b and g the gradient in x, that in b is l = A^-H g, and that in the entry (i, j) is -l[i] conj(x[j]). A
real input gets the real part. The tangent of x is A^-1 (db - dA x). Each is made of the same two functions, so it has
derivatives in turn.
"""

import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from typing import Any, TypeAlias

import torch
from torch.autograd import forward_ad

from ._arrays import Array
from ._errors import WITHOUT_GRADIENT, InputError
from ._history import Moment, record
from ._matrix import Matrix
from ._result import worst_of
from ._solver import DEFAULT_RTOL, Goal, Solver
from ._sparse_autograd import mend_ancestors
from ._transforms import batch_first, for_each

# For each argument, where vmap's batch is.
Dims: TypeAlias = tuple[int | None, ...]


def _save(ctx: Any, x: Array, values: Array, moment: Moment) -> None:
    ctx.moment = moment
    ctx.save_for_backward(x, values)
    ctx.save_for_forward(x, values)
    ctx.set_materialize_grads(False)
    if values is not None:
        mend_ancestors(values)


@contextmanager
def _primals(ctx: Any) -> Iterator[list[Array]]:
    """The saved tensors for a tangent. PyTorch computes one with forward mode off, which hides it from an outer jvp."""
    with forward_ad._set_fwd_grad_enabled(True):
        yield [None if tensor is None else forward_ad.unpack_dual(tensor).primal for tensor in ctx.saved_tensors]


def _gradient_for(is_complex: bool, gradient: Array) -> Array:
    return gradient if is_complex else gradient.real


def _members(size: int, dims: Dims, *tensors: Array) -> Iterator[list[Array]]:
    for member in range(size):
        yield [given if dim is None else given.select(dim, member) for given, dim in zip(tensors, dims, strict=False)]


def _as_more_columns(function: Callable[[Array], Array], vectors: Array, dim: int | None) -> tuple[Array, int]:
    """A batch of vectors for one matrix, member after member."""
    batch = vectors.movedim(dim, 1)
    return function(batch.flatten(1)).unflatten(1, batch.shape[1:]), 1


class _Multiply(torch.autograd.Function):  # type: ignore[misc]
    @staticmethod
    def forward(x: Array, values: Array, moment: Moment) -> Array:
        return moment.apply(Matrix._multiply, x, values)

    @staticmethod
    def setup_context(ctx: Any, inputs: tuple[Array, Array, Moment], output: Array) -> None:
        _save(ctx, *inputs)
        ctx.dtype = output.dtype

    @staticmethod
    def backward(ctx: Any, gradient: Array) -> tuple[Array, Array, None]:
        if gradient is None:
            return None, None, None
        x, values = ctx.saved_tensors
        needs_x, needs_values, _ = ctx.needs_input_grad
        in_x = _gradient_for(x.is_complex(), _product(gradient, values, ctx.moment.adjoint())) if needs_x else None
        in_values = _gradient_for(values.is_complex(), ctx.moment.outer(gradient, x)) if needs_values else None
        return in_x, in_values, None

    @staticmethod
    def jvp(ctx: Any, of_x: Array, of_values: Array, _: None) -> Array:
        with _primals(ctx) as (x, values):
            if of_x is None:
                return ctx.moment.times(of_values, x).to(ctx.dtype)
            tangent = _product(of_x, values, ctx.moment)
            return tangent if of_values is None else tangent + ctx.moment.times(of_values, x)

    @staticmethod
    def vmap(info: Any, dims: Dims, x: Array, values: Array, moment: Moment) -> tuple[Array, int]:
        if dims[1] is None:
            return _as_more_columns(lambda columns: _Multiply.apply(columns, values, moment), x, dims[0])
        members = _members(info.batch_size, dims, x, values)
        return torch.stack([_Multiply.apply(*member, moment.of_member()) for member in members]), 0


def _product(x: Array, values: Array, moment: Moment) -> Array:
    return for_each(lambda member: _Multiply.apply(member, values, moment), x)


@dataclass
class _Job:
    solver: Solver
    goal: Goal
    # Of each column, and under vmap for one member after another.
    outcomes: list[dict[str, Any]] = field(default_factory=list)

    def solver_of(self, matrix: Matrix) -> Solver:
        if matrix is self.solver._matrix:
            return self.solver
        if matrix not in self.solver._companions:
            self.solver._companions[matrix] = self.solver._like(matrix)
        return self.solver._companions[matrix]


class _Solve(torch.autograd.Function):  # type: ignore[misc]
    @staticmethod
    def forward(b: Array, values: Array, guess: Array, moment: Moment, job: _Job) -> Array:
        def solve_with(matrix: Matrix, columns: Array, transpose: bool = False) -> Array:
            # Where b was conjugated, so is x.
            start = guess if guess is None or columns is b else guess.conj()
            x, outcomes = job.solver_of(matrix)._solve(columns, start, replace(job.goal, transpose=transpose))
            job.outcomes += outcomes
            return x

        with moment.matrix._turns.lock:
            if moment.is_adjoint and job.solver._has_factors and moment.is_current():
                return solve_with(moment.matrix, b.conj(), transpose=True).conj().clone()
            return moment.apply(solve_with, b, values)

    @staticmethod
    def setup_context(ctx: Any, inputs: tuple[Array, Array, Array, Moment, _Job], output: Array) -> None:
        b, values, _, moment, job = inputs
        _save(ctx, output, values, moment)
        ctx.solver = job.solver
        ctx.is_b_complex = b.is_complex()
        # The scale of an absolute tolerance does not carry over to a derivative.
        ctx.goal = replace(job.goal, rtol=job.goal.rtol or DEFAULT_RTOL, atol=0.0, monitor=None, dtype=None)

    @staticmethod
    def backward(ctx: Any, gradient: Array) -> tuple[Array, ...]:
        if gradient is None:
            return (None,) * 5
        x, values = ctx.saved_tensors
        adjoint = _solve_again(ctx, "gradient", gradient, values, ctx.moment.adjoint())
        needs_values = ctx.needs_input_grad[1]
        in_values = -_gradient_for(values.is_complex(), ctx.moment.outer(adjoint, x)) if needs_values else None
        return _gradient_for(ctx.is_b_complex, adjoint), in_values, None, None, None

    @staticmethod
    def jvp(ctx: Any, of_b: Array, of_values: Array, *_: Array) -> Array:
        with _primals(ctx) as (x, values):
            if of_values is not None:
                change = ctx.moment.times(of_values, x)
                of_b = -change if of_b is None else of_b - change
            return _solve_again(ctx, "tangent", of_b, values, ctx.moment).to(x.dtype)

    @staticmethod
    def vmap(
        info: Any, dims: Dims, b: Array, values: Array, guess: Array, moment: Moment, job: _Job
    ) -> tuple[Array, int]:
        if dims[1] is None and guess is None:
            return _as_more_columns(lambda columns: _Solve.apply(columns, values, None, moment, job), b, dims[0])
        moment = moment if dims[1] is None else moment.of_member()
        members = _members(info.batch_size, dims, b, values, guess)
        return torch.stack([_Solve.apply(*member, moment, job) for member in members]), 0


def _solve_again(ctx: Any, purpose: str, b: Array, values: Array, moment: Moment) -> Array:
    job = _Job(ctx.solver, ctx.goal)
    x = for_each(lambda member: _Solve.apply(member, values, None, moment, job), b)
    for message in {outcome["message"] for outcome in job.outcomes} - {""}:
        warnings.warn(f"the solve for the {purpose} did not converge: {message}", RuntimeWarning, stacklevel=2)
    return x


class _Precondition(torch.autograd.Function):  # type: ignore[misc]
    """For a guess, which needs no derivative."""

    @staticmethod
    def forward(b: Array, solver: Solver) -> Array:
        return solver._precondition(b)

    @staticmethod
    def setup_context(ctx: Any, inputs: object, output: Array) -> None:
        pass

    @staticmethod
    def vmap(info: Any, dims: Dims, b: Array, solver: Solver) -> tuple[Array, int]:
        return torch.stack([_Precondition.apply(member, solver) for member in batch_first(b, dims[0])]), 0


def precondition(solver: Solver, b: Array) -> Array:
    return _Precondition.apply(b.detach(), solver)


def multiply(matrix: Matrix, x: Array) -> Array:
    with matrix._turns.lock:
        moment, values = record(matrix, x)
        return _Multiply.apply(x, values, moment)


def solve(solver: Solver, b: Array, guess: Array, goal: Goal) -> tuple[Array, list[dict[str, Any]]]:
    if solver._matrix is None:
        raise InputError(f"no gradient flows through an operator: give a matrix, {WITHOUT_GRADIENT}")
    job = _Job(solver, goal)
    with solver._turns.lock:
        moment, values = record(solver._matrix, b)
        guess = guess.detach() if torch.is_tensor(guess) else guess
        if goal.transpose:
            # The plain transpose is the adjoint between two conjugations.
            x = _Solve.apply(b.conj(), values, None if guess is None else guess.conj(), moment.adjoint(), job)
            x = x.conj().resolve_conj()
        else:
            x = _Solve.apply(b, values, guess, moment, job)
    count = 1 if b.ndim == 1 else b.shape[1]
    return x, [worst_of(job.outcomes[column::count]) for column in range(count)]
