import numpy as np
import pytest
import scipy.sparse as sp
from scipy.sparse.linalg import LinearOperator, aslinearoperator
from systems import convection, poisson, random, residual

import headrace

CALLS = [headrace.Matrix, headrace.Solver, lambda a: headrace.solve(a, np.ones(16)), lambda a: headrace.cg(a, [1] * 16)]


@pytest.mark.parametrize("layout", ["csr", "csc"])
@pytest.mark.parametrize(
    ("array", "place", "value", "cause"),
    [
        ("indptr", 3, 1, "offsets fall"),
        ("indptr", 3, 2**30, "offsets fall"),
        ("indptr", 0, 1, "offsets run from 1"),
        ("indptr", -1, 2**30, "offsets run from"),
        ("indices", 5, 16, "out of range"),
        ("indices", 5, 2**30, "out of range"),
        ("indices", 5, -1, "out of range"),
        ("data", 5, np.nan, "not finite"),
    ],
)
def test_malformed_compressed_arrays(library, layout, array, place, value, cause):
    a = poisson(4).asformat(layout)
    getattr(a, array)[place] = value
    for call in CALLS:
        with pytest.raises(headrace.InputError, match=cause):
            call(library.matrix(a))


@pytest.mark.parametrize("array", ["row", "col"])
@pytest.mark.parametrize("value", [-1, 16, 2**30])
def test_coordinates_out_of_range(library, array, value):
    a = poisson(4).tocoo()
    getattr(a, array)[7] = value
    with pytest.raises(headrace.InputError, match="out of range"):
        headrace.Matrix(library.matrix(a))


def test_wide_index_is_not_wrapped():
    a = poisson(4)
    a.indices = a.indices.astype(np.int64)
    a.indices[0] += 2**32
    with pytest.raises(headrace.InputError, match="out of range"):
        headrace.Matrix(a)


@pytest.mark.parametrize(
    ("layout", "array"),
    [(layout, array) for layout in ("csr", "csc", "bsr") for array in ("indptr", "indices", "data")]
    + [("coo", "row"), ("coo", "data"), ("dia", "offsets"), ("dia", "data"), ("lil", "rows"), ("lil", "data")],
)
def test_array_of_the_wrong_length(layout, array):
    a = poisson(4).asformat(layout)
    setattr(a, array, getattr(a, array)[:-1])
    with pytest.raises(headrace.InputError):
        headrace.Matrix(a)


def test_malformed_blocks_and_lists():
    blocks, lists = poisson(4).tobsr((2, 2)), poisson(4).tolil()
    blocks.indices[1], lists.rows[2][0] = 2**30, 99
    for a in (blocks, lists):
        with pytest.raises(headrace.InputError, match="out of range|malformed"):
            headrace.Matrix(a)


@pytest.mark.parametrize(
    ("a", "cause"),
    [
        (poisson(4).astype(np.clongdouble), "up to float64 and complex128"),
        (poisson(4).astype(np.longdouble), "up to float64"),
        (poisson(4)[:, :15], "not square"),
        (aslinearoperator(poisson(4)[:, :15]), "square"),
        (np.ones(16), "two dimensions"),
        ([[1, 2], [3]], "not an array of numbers"),
        (None, "got NoneType"),
        ("a.mtx", "takes numbers"),
        (sp.coo_array((2**40, 2**40)), "2.1 billion"),
    ],
)
def test_what_is_no_square_matrix(a, cause):
    for call in CALLS[1:]:
        with pytest.raises(headrace.InputError, match=cause):
            call(a)


@pytest.mark.parametrize(
    ("b", "cause"),
    [
        (np.ones(15), r"shape \(15,\)"),
        (np.ones(0), r"shape \(0,\)"),
        (np.ones((4, 4)), r"shape \(4, 4\)"),
        (np.ones((16, 1, 1)), "shape"),
        (np.ones((16, 0)), "shape|no columns"),
        (np.full(16, complex(1, np.nan)), "not finite"),
        (np.full(16, np.inf), "not finite"),
    ],
)
def test_bad_vectors(library, b, cause):
    a, good = library.matrix(poisson(4)), library.array(np.ones(16))
    for call in (headrace.solve, headrace.cg):
        with pytest.raises(headrace.InputError, match=cause):
            call(a, library.array(b))
        with pytest.raises(headrace.InputError, match=cause):
            call(a, good, library.array(b))


@pytest.mark.parametrize("layout", ["csr", "csc", "coo"])
def test_bad_sparse_vectors(library, layout):
    good = sp.coo_array(np.ones((16, 2))).asformat(layout)
    outside = good.copy()
    (outside.row if layout == "coo" else outside.indices)[3] = -1
    for b, cause in [(good.T, "shape"), (np.inf * good, "finite"), (outside, "out of range")]:
        with pytest.raises(headrace.InputError, match=cause):
            headrace.solve(poisson(4), library.matrix(b))


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"method": "qr"}, "unknown method 'qr': use one of auto, cg"),
        ({"precond": "sor"}, "unknown preconditioner"),
        ({"precond": None}, "'none'"),
        ({"precond": sp.eye_array(15)}, "preconditioner has the shape"),
        ({"layout": "ell"}, "unknown layout"),
        ({"stop": "never"}, "unknown stop rule"),
        ({"device": "tpu"}, "unknown device"),
        ({"threads": -1}, "thread count"),
        ({"rtol": -1}, "rtol"),
        ({"atol": np.nan}, "atol"),
        ({"maxiter": -1}, "iteration limit"),
        ({"block_size": 5}, "does not divide"),
        ({"coordinates": np.ones((3, 16))}, "a row for each node"),
        ({"near_null": np.ones((2, 16))}, "near_null has the shape"),
        ({"device": "cpu:0,0", "precond": sp.eye_array(16)}, "cannot be split"),
    ],
)
def test_bad_options(options, cause):
    with pytest.raises(headrace.InputError, match=cause):
        headrace.solve(poisson(4), np.ones(16), **options)


def test_a_missing_device_is_no_fallback():
    with pytest.raises(headrace.DeviceError):
        headrace.Matrix(poisson(4), device="cuda:99")


def test_data_on_the_wrong_device(on_gpu):
    a, b = poisson(4), np.ones(16)
    with pytest.raises(headrace.InputError, match="the matrix is on cuda:0, but the work is on cpu"):
        headrace.Matrix(on_gpu.matrix(a), device="cpu")
    solver, matrix = headrace.Solver(a, device="cpu"), headrace.Matrix(a, device="cpu")
    for call in (solver.solve, lambda x: solver.solve(b, x), matrix.matvec):
        with pytest.raises(headrace.InputError, match="is on cuda:0"):
            call(on_gpu.array(b))
    with pytest.raises(headrace.InputError, match="is on cuda:0"):
        solver.update_values(on_gpu.array(a.data))


def test_tensor_without_memory(tensors):
    with pytest.raises(headrace.InputError, match="device meta"):
        headrace.solve(poisson(4), tensors.module.ones(16, device="meta"))


def test_refused_values_leave_the_old_ones():
    a, b = convection(4), random(16)
    solver = headrace.Solver(a)
    moved = a.copy()
    moved.indices[2] += 1
    for values, cause in [(a.data[1:], "stored entries"), (a.data * np.nan, "finite"), (moved, "another pattern")]:
        with pytest.raises(headrace.InputError, match=cause):
            solver.update_values(values)
    with pytest.raises(headrace.InputError, match="unknown reuse"):
        solver.update_values(2 * a.data, reuse="some")
    assert residual(a, solver.solve(b).x, b) <= 1e-8


def test_pattern_that_was_sorted_in_place_is_noticed():
    a = sp.csr_array(([1.0, 4.0, 5.0], [1, 0, 1], [0, 2, 3]))
    matrix = headrace.Matrix(a)
    a.sort_indices()
    with pytest.raises(headrace.InputError, match="another pattern"):
        matrix.update_values(a)


def test_operator_that_returns_the_wrong_length():
    class Short:
        shape = (16, 16)

        def matvec(self, x):
            return x[:-1]

    with pytest.raises(headrace.InputError, match="returned 15 values"):
        headrace.solve(Short(), np.ones(16))
    with pytest.raises(headrace.InputError, match="complex128"):
        headrace.solve(LinearOperator((16, 16), lambda x: 1j * x, dtype=float), np.ones(16))


def test_a_callback_cannot_pull_the_solver_from_under_its_solve():
    a, b = poisson(20), random(400)
    matrix = headrace.Matrix(a)
    solver = headrace.Solver(matrix, precond="jacobi")
    for meddle in (lambda _: solver.solve(b), lambda _: matrix.update_values(a), lambda _: solver.update_values(a)):
        with pytest.raises(headrace.InputError, match="middle of a solve"):
            solver.solve(b, monitor=meddle)
    assert solver.solve(b, monitor=lambda _: (matrix @ b).any()).converged
