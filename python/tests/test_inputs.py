"""Every way to give a matrix or a vector means the same."""

import copy

import numpy as np
import pytest
import scipy.sparse as sp
from systems import convection, poisson, random, residual, to_host

import headrace


def scrambled(a):
    """As COO in no order, with every entry in two parts."""
    a = a.tocoo()
    order = np.random.default_rng(1).permutation(2 * a.nnz)
    rows, columns, values = np.tile(a.row, 2), np.tile(a.col, 2), np.concatenate([a.data / 4, 3 * a.data / 4])
    return sp.coo_array((values[order], (rows[order], columns[order])), shape=a.shape)


@pytest.mark.parametrize("container", ["array", "matrix"])
@pytest.mark.parametrize("layout", ["csr", "csc", "coo", "bsr", "dia", "lil", "dok"])
def test_every_scipy_format(layout, container):
    a, b = convection(6), random(36)
    given = getattr(sp, f"{layout}_{container}")(a)
    np.testing.assert_allclose(headrace.Matrix(given) @ b, a @ b, atol=1e-13)
    assert residual(a, headrace.solve(given, b).x, b) <= 1e-8


@pytest.mark.parametrize("layout", ["csr", "csc", "coo"])
@pytest.mark.parametrize("index", [np.int32, np.int64])
@pytest.mark.parametrize("value", [np.float32, np.float64])
def test_types_of_each_library(library, layout, index, value):
    a, b = convection(9).astype(value).asformat(layout), random(81).astype(value)
    for name in ("row", "col") if layout == "coo" else ("indptr", "indices"):
        setattr(a, name, getattr(a, name).astype(index))
    result = headrace.solve(library.matrix(a), library.array(b))
    assert result.converged and library.holds(result.x)
    assert result.device.startswith(library.device)
    assert residual(a.astype(float), result.x, b.astype(float)) <= 1e-8

    y = headrace.Matrix(library.matrix(a)) @ library.array(b)
    assert library.holds(y) and to_host(y).dtype == value
    np.testing.assert_allclose(to_host(y), a @ b, atol=1e-5)


def test_cupys_diagonal_format(cupy):
    import cupyx.scipy.sparse

    a, x = convection(6).todia(), random(36)
    given = cupyx.scipy.sparse.dia_matrix((cupy.array(a.data), cupy.array(a.offsets)), shape=a.shape)
    np.testing.assert_allclose(headrace.Matrix(given) @ x, a @ x, atol=1e-13)


def test_dense_matrix(library):
    a, b = convection(4), random(16)
    assert residual(a, headrace.solve(library.array(a.toarray()), library.array(b)).x, b) <= 1e-8


def test_lists_and_integers():
    np.testing.assert_allclose(headrace.solve([[2, 1], [1, 3]], [3, 4]).x, [1, 1])
    np.testing.assert_allclose(headrace.solve(sp.eye_array(2, dtype=bool), np.array([3, 4], np.uint8)).x, [3, 4])


def test_rectangular_product_of_several_columns(library):
    a, x = sp.csc_array(convection(5)[:11]), random(25, 3)
    matrix = headrace.Matrix(library.matrix(a))
    assert (matrix.shape, matrix.nnz) == ((11, 25), a.nnz)
    np.testing.assert_allclose(to_host(matrix @ library.array(x)), a @ x, atol=1e-13)


def test_strided_and_offset_vectors(library):
    a, wide = poisson(40), random(1601, 3)
    solver, matrix, given = headrace.Solver(library.matrix(a)), headrace.Matrix(library.matrix(a)), library.array(wide)
    for view in (lambda v: v[1:, 1], lambda v: v.reshape(-1)[1:1601], lambda v: v[1:, ::2]):
        assert residual(a, solver.solve(view(given), x0=view(given)).x, view(wide)) <= 1e-8
        np.testing.assert_allclose(to_host(matrix @ view(given)), a @ view(wide), atol=1e-13)


@pytest.mark.parametrize("layout", ["csr", "csc", "coo"])
@pytest.mark.parametrize("count", [1, 3])
def test_sparse_columns(library, layout, count):
    a, dense = convection(4), random(16, count) * (random(16, count, seed=1) > 0)
    given = scrambled(sp.coo_array(dense)) if layout == "coo" else sp.coo_array(dense).asformat(layout)
    matrix, b = headrace.Matrix(library.matrix(a)), library.matrix(given)
    x = headrace.solve(library.matrix(a), b, near_null=b).x
    assert library.holds(x) and x.shape == dense.shape and residual(a, x, dense) <= 1e-8
    np.testing.assert_allclose(to_host(matrix @ b), a @ dense, atol=1e-13)
    assert headrace.Solver(matrix).solve(library.array(a @ dense), x0=b).iterations == 0
    if count == 1:
        assert residual(a, headrace.cg(matrix, b, b)[0], dense[:, 0]) <= 1e-5
    assert not to_host(headrace.solve(matrix, library.matrix(sp.coo_array(dense.shape).asformat(layout))).x).any()


@pytest.mark.parametrize("layout", ["csr", "csc", "coo", "bsr", "dia", "lil", "dok"])
def test_a_sparse_b_in_every_scipy_format(layout):
    a, b = poisson(4), np.eye(16, 2, dtype=np.int8)
    assert residual(a, headrace.solve(a, getattr(sp, f"{layout}_matrix")(b)).x, b) <= 1e-8


@pytest.mark.skipif(not hasattr(sp.coo_array((1, 1)), "coords"), reason="SciPy has no sparse vectors yet")
@pytest.mark.parametrize("layout", ["csr", "coo", "dok"])
def test_sparse_vectors(layout):
    a, dense = poisson(4).astype(np.float32), np.float32(np.arange(16) % 3)
    b = sp.coo_array(dense).asformat(layout)
    np.testing.assert_array_equal(headrace.solve(a, b).x, headrace.solve(a, dense).x, strict=True)
    np.testing.assert_array_equal(headrace.cg(a, b)[0], headrace.cg(a, dense)[0], strict=True)
    matrix = headrace.Matrix(sp.eye_array(16, format="csr"))
    matrix.update_values(b)
    np.testing.assert_array_equal(matrix @ b, dense**2)


def test_unusual_numpy_vectors():
    a, b = poisson(5), random(25)
    unaligned = np.frombuffer(b"x" + b.tobytes(), offset=1)
    expected = headrace.solve(a, b).x
    for same in (b[::-1].copy()[::-1], b.astype(">f8"), unaligned, np.broadcast_to(b, 25)):
        np.testing.assert_array_equal(headrace.solve(a, same).x, expected)


def test_duplicates_are_summed(library):
    a, x = convection(6), random(36)
    np.testing.assert_allclose(to_host(headrace.Matrix(library.matrix(scrambled(a))) @ library.array(x)), a @ x)


@pytest.mark.parametrize("layout", ["csr", "csc", "coo"])
def test_the_callers_arrays_are_left_alone(layout):
    a, b, guess = scrambled(poisson(6)), random(36), random(36, seed=1)
    if layout != "coo":
        order = np.argsort(a.row, kind="stable")
        offsets = np.searchsorted(a.row[order], np.arange(37))
        a = getattr(sp, f"{layout}_array")((a.data[order], a.col[order], offsets), shape=a.shape)
    before = copy.deepcopy((vars(a), b, guess))
    solver = headrace.Solver(a)
    solver.update_values(2 * a.data)
    assert solver.solve(b, guess).converged
    assert headrace.cg(a, b, guess, callback=len)[1] == 0
    np.testing.assert_equal((vars(a), b, guess), before)


def test_the_matrix_is_a_copy():
    a, b = poisson(6), random(36)
    solver = headrace.Solver(a)
    a.data[:], a.indices[:] = np.nan, -1
    assert residual(poisson(6), solver.solve(b).x, b) <= 1e-8


@pytest.mark.parametrize("convert", [sp.csr_array, sp.csc_array, scrambled])
def test_new_values_come_in_the_order_of_data(library, convert):
    a, b = convert(convection(6)), random(36)
    solver = headrace.Solver(library.matrix(a))
    for seed, as_given in enumerate([lambda a: library.array(a.data), library.matrix, lambda a: a.data]):
        a.data *= 1 + 0.02 * random(a.nnz, seed=seed)
        solver.update_values(as_given(a))
        assert residual(a.copy(), solver.solve(library.array(b)).x, b) <= 1e-8


def test_new_values_of_blocks():
    a, x = sp.bsr_array(convection(6), blocksize=(2, 3)), random(36)
    matrix = headrace.Matrix(a)
    a.data = random(*a.data.shape)
    matrix.update_values(a.data.ravel())
    np.testing.assert_allclose(matrix @ x, a @ x, atol=1e-13)


@pytest.mark.parametrize("layout", ["csr", "csc", "coo"])
def test_no_unknowns(layout):
    a = sp.csr_array((0, 0)).asformat(layout)
    assert headrace.solve(a, np.zeros(0)).converged
    x, info = headrace.cg(a, np.zeros(0))
    assert (x.shape, info) == ((0,), 0)
