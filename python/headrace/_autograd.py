"""PyTorch's gradients of a product and of a solve.

With x = A^-1 b and g the gradient in x, that in b is l = A^-T g, and that in the entry (i, j) is -l[i] x[j]. Each
backward pass is made of the same two functions, so it has gradients in turn.
"""

import warnings
from dataclasses import dataclass, replace
from typing import Any

import torch

from ._arrays import Array, Torch, is_tensor, kind_of
from ._entries import Entries, from_coo
from ._errors import InputError
from ._matrix import Matrix, PrivateMatrix
from ._solver import Goal, Solver

# For the gradient of a solve that had only an absolute tolerance, whose scale does not carry over.
_DEFAULT_RTOL = 1e-8
# 32 MB of doubles.
_MOST_DENSE_ELEMENTS = 2**22


class History:
    """What lets a backward pass use a matrix's transpose, or values that it has since replaced."""

    def __init__(self, entries: Entries) -> None:
        self.kind = _tensors_beside(entries.indices)
        self.rows = self.kind.ungroup(self.kind.adopt(entries.offsets).long(), len(entries.values))
        self.columns = self.kind.adopt(entries.indices).clone()
        # The latest values that were recorded, and a copy of them.
        self.entries: Entries | None = None
        self.values: Array = None
        # By whether it is transposed: a second matrix, and the values that it holds.
        self.copies: dict[bool, tuple[Matrix, Array]] = {}


@dataclass(frozen=True)
class _Moment:
    """A matrix or its transpose, with the values of one forward pass."""

    matrix: Matrix
    history: History
    values: Array
    # Of each element of the tensor that takes the matrix's gradient.
    rows: Array
    columns: Array
    is_transposed: bool = False

    def transposed(self) -> "_Moment":
        return replace(self, rows=self.columns, columns=self.rows, is_transposed=not self.is_transposed)

    def restore(self) -> Matrix:
        """The caller holds the matrix's lock."""
        matrix, history = self.matrix, self.history
        is_current = history.entries is matrix._entries and history.values is self.values
        if is_current and (not self.is_transposed or matrix._is_own_transpose()):
            return matrix
        copy, held = history.copies.get(self.is_transposed, (None, None))
        if copy is None:
            step = -1 if self.is_transposed else 1
            (rows, columns), (height, width) = (history.rows, history.columns)[::step], matrix.shape[::step]
            entries = from_coo((height, width), rows, columns, history.kind.adopt(self.values))
            copy = PrivateMatrix(entries, device=matrix.device, threads=matrix._threads)
        elif held is not self.values:
            copy.update_values(self.values)
        history.copies[self.is_transposed] = (copy, self.values)
        return copy

    def outer(self, left: Array, right: Array) -> Array:
        """left right^T at the entries."""
        products = left.to(self.rows.device)[self.rows] * right.to(self.rows.device)[self.columns]
        return products if left.ndim == 1 else products.sum(-1)


def _tensors_beside(array: Array) -> Torch:
    gpu = kind_of(array).gpu
    return Torch(torch.device("cpu" if gpu is None else f"cuda:{gpu}"))


def _record(matrix: Matrix, vector: Array) -> tuple[_Moment, Array]:
    """Returns the present moment, and the matrix's values as a node of the graph, if they are one."""
    if not is_tensor(vector):
        raise InputError("the matrix requires a gradient, so the vector must be a tensor; or use torch.no_grad()")
    entries = matrix._entries
    is_recorded = matrix._history is not None and matrix._history.entries is entries
    if matrix._is_source_changed() or not (is_recorded or matrix._has_intact_arrays()):
        raise InputError(
            "the matrix was changed in place after Headrace took it, so the gradient would be wrong; "
            "pass it to update_values first"
        )
    history = matrix._history = matrix._history or History(entries)
    if not is_recorded:
        history.entries, history.values = entries, _tensors_beside(entries.values).adopt(entries.values).clone()
    values, rows, columns = _differentiable_entries(entries, history)
    return _Moment(matrix, history, history.values, rows, columns), values


def _differentiable_entries(entries: Entries, history: History) -> tuple[Array, Array, Array]:
    source = entries.source
    if source is None or not source.requires_grad:
        return None, None, None
    kind = kind_of(source)
    if source.layout == torch.sparse_coo:
        summed = source.coalesce()
        return summed.values(), summed.indices()[0], summed.indices()[1]
    if source.layout == torch.sparse_csc:
        rows, columns = source.row_indices(), kind.ungroup(source.ccol_indices(), len(entries.values))
        return _compressed_values(source, columns, rows), rows, columns
    if source.layout == torch.strided and source.ndim == 2:
        return source, kind.count(source.shape[0])[:, None], kind.count(source.shape[1])[None, :]
    if source.layout == torch.sparse_csr:
        values = _compressed_values(source, history.rows, history.columns)
    else:
        values = source if entries.order is None else source[kind.adopt(entries.order)]
    return values, kind.adopt(history.rows), kind.adopt(history.columns)


def _compressed_values(source: Array, groups: Array, indices: Array) -> Array:
    """The backward pass of torch.sparse_csr_tensor makes a dense matrix, and sorts each row.

    So the gradient of a large or an unsorted tensor goes around it.
    """
    if source.grad_fn is None or not source.grad_fn.name().startswith("SparseCompressedTensorBackward"):
        return source.values()
    is_large = source.numel() > _MOST_DENSE_ELEMENTS and not source.retains_grad
    if is_large or ((groups[1:] == groups[:-1]) & (indices[1:] <= indices[:-1])).any():
        return source.grad_fn._saved_values
    return source.values()


class _Multiply(torch.autograd.Function):  # type: ignore[misc]
    @staticmethod
    def forward(ctx: Any, x: Array, values: Array, moment: _Moment) -> Array:
        ctx.moment = moment
        ctx.save_for_backward(x, values)
        with moment.matrix._turns.lock:
            return moment.restore()._multiply(x).clone()

    @staticmethod
    def backward(ctx: Any, gradient: Array) -> tuple[Array, Array, None]:
        x, values = ctx.saved_tensors
        needs_x, needs_values, _ = ctx.needs_input_grad
        in_x = _Multiply.apply(gradient, values, ctx.moment.transposed()) if needs_x else None
        return in_x, ctx.moment.outer(gradient, x) if needs_values else None, None


@dataclass
class _Job:
    solver: Solver
    goal: Goal
    guess: Array = None
    outcomes: list[dict[str, Any]] | None = None

    def solver_of(self, matrix: Matrix) -> Solver:
        if matrix is self.solver._matrix:
            return self.solver
        if matrix not in self.solver._companions:
            self.solver._companions[matrix] = self.solver._like(matrix)
        return self.solver._companions[matrix]


class _Solve(torch.autograd.Function):  # type: ignore[misc]
    @staticmethod
    def forward(ctx: Any, b: Array, values: Array, moment: _Moment, job: _Job) -> Array:
        with moment.matrix._turns.lock:
            x, job.outcomes = job.solver_of(moment.restore())._solve(b, job.guess, job.goal)
        # PyTorch restricts what may be done to an output that is a view.
        x = x.clone()
        ctx.moment, ctx.solver, ctx.goal = moment, job.solver, job.goal
        ctx.save_for_backward(x, values)
        return x

    @staticmethod
    def backward(ctx: Any, gradient: Array) -> tuple[Array, Array, None, None]:
        x, values = ctx.saved_tensors
        job = _Job(ctx.solver, replace(ctx.goal, rtol=ctx.goal.rtol or _DEFAULT_RTOL, atol=0.0, monitor=None))
        adjoint = _Solve.apply(gradient, values, ctx.moment.transposed(), job)
        for message in {outcome["message"] for outcome in job.outcomes or ()} - {""}:
            warnings.warn(f"the solve for the gradient did not converge: {message}", RuntimeWarning, stacklevel=2)
        return adjoint, -ctx.moment.outer(adjoint, x) if ctx.needs_input_grad[1] else None, None, None


def multiply(matrix: Matrix, x: Array) -> Array:
    with matrix._turns.lock:
        moment, values = _record(matrix, x)
        return _Multiply.apply(x, values, moment)


def solve(solver: Solver, b: Array, guess: Array, goal: Goal) -> tuple[Array, list[dict[str, Any]]]:
    if solver._matrix is None:
        raise InputError("no gradient flows through an operator: give a matrix, or use torch.no_grad()")
    job = _Job(solver, goal, guess)
    with solver._turns.lock:
        moment, values = _record(solver._matrix, b)
        return _Solve.apply(b, values, moment, job), job.outcomes or []
