import inspect
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import scipy.linalg
import scipy.sparse as sp
import scipy.sparse.linalg as linalg
from systems import complex_general, complex_random, convection, poisson, random, residual, to_host

import headrace
from headrace import _spsolve


@pytest.fixture
def set_ups(monkeypatch):
    """Grows by one for each solver that spsolve makes."""
    made, make = [], _spsolve.solver_for_one_use
    monkeypatch.setattr(_spsolve, "solver_for_one_use", lambda *args, **named: made.append(1) or make(*args, **named))
    headrace.release_memory()
    return made


def assert_solves(a, x, b):
    np.testing.assert_allclose(to_host(x), np.linalg.solve(a.toarray(), b), rtol=0, atol=1e-13 * abs(to_host(x)).max())


@pytest.mark.parametrize("name", ["spsolve", "splu", "factorized"])
def test_arguments_are_scipys(name):
    own, theirs = (list(inspect.signature(getattr(library, name)).parameters) for library in (headrace, linalg))
    assert own == theirs


@pytest.mark.parametrize("make", [poisson, convection, complex_general])
def test_solves_on_each_librarys_arrays(library, make):
    a, b = make(9), random(81)
    for solve in (lambda b: headrace.spsolve(library.matrix(a), b), headrace.factorized(library.matrix(a))):
        x = solve(library.array(b))
        assert library.holds(x)
        assert_solves(a, x, b)


def test_a_large_system_reaches_the_rounding_floor():
    line = sp.diags_array([-1.0, 2, -1], offsets=[-1, 0, 1], shape=(33, 33))
    a = sp.kronsum(sp.kronsum(line, line), line, format="csr")
    for scale in (1, 3):
        exact = random(33**3, seed=scale)
        assert abs(headrace.spsolve(scale * a, scale * a @ exact) - exact).max() < 1e-13 * abs(exact).max()


@pytest.mark.parametrize("b_type", [np.int64, np.float32, np.float64, np.complex64])
@pytest.mark.parametrize("a_type", [np.float32, np.float64, np.complex64])
@pytest.mark.parametrize("shape", [(16,), (16, 1), (16, 3)])
def test_shapes_and_types_are_scipys(a_type, b_type, shape):
    a, b = convection(4).astype(a_type), (9 * random(*shape)).astype(b_type)
    x, theirs = headrace.spsolve(a, b), linalg.spsolve(a, b)
    assert (x.shape, x.dtype) == (theirs.shape, theirs.dtype)
    np.testing.assert_allclose(x, theirs, atol=1e-4)


def test_a_sparse_b_gives_a_sparse_x_unless_it_is_one_column():
    a = sp.csc_array(convection(4))
    inverse = headrace.spsolve(a, sp.csc_array(sp.identity(16)))
    assert isinstance(inverse, sp.csc_array)
    assert_solves(a, inverse.toarray(), np.eye(16))
    assert_solves(a, headrace.spsolve(a, sp.csc_array(np.eye(16, 1))), np.eye(16)[0])
    assert headrace.spsolve(a, np.zeros((16, 0))).shape == (16, 0)


@pytest.mark.parametrize("form", ["csr", "csc", "coo", "bsr", "lil", "dia"])
def test_a_pattern_is_analysed_once_whatever_its_values(set_ups, form):
    base, b = sp.csr_array(poisson(8)), random(64)
    for seed in range(4):
        a = base.copy()
        # From definite to unsymmetric, with pivots that must move.
        a.data = a.data * (1 + seed * seed * random(a.nnz, seed=seed))
        x = headrace.spsolve(a.asformat(form), b)
        assert residual(a, x, b) < 1e-12
    assert len(set_ups) == 1


def test_a_pattern_that_was_changed_in_place_is_new(set_ups):
    a, b = sp.csr_array(np.array([[2.0, 1, 0], [0, 3, 0], [0, 0, 4]])), np.array([1.0, 2, 3])
    assert_solves(a, headrace.spsolve(a, b), b)
    a.indices[1] = 2
    assert_solves(a, headrace.spsolve(a, b), b)
    assert len(set_ups) == 2


def test_what_is_kept_is_limited_and_can_be_released(set_ups, monkeypatch):
    def count(sides):
        before = len(set_ups)
        for side in sides:
            headrace.spsolve(poisson(side), np.ones(side**2))
        return len(set_ups) - before

    assert (count(range(2, 11)), count(range(3, 11)), count([2])) == (9, 0, 1)
    headrace.release_memory()
    assert count([2, 2]) == 1
    monkeypatch.setattr(_spsolve, "_MOST_BYTES", 100_000)
    assert count([30, 30, 2]) == 2


def test_threads_do_not_share_a_kept_solver():
    def error(scale):
        return abs(headrace.spsolve(scale * poisson(10), scale * (poisson(10) @ np.ones(100))) - 1).max()

    with ThreadPoolExecutor(4) as pool:
        assert max(pool.map(error, range(1, 60))) < 1e-13


def test_no_answer_raises_and_the_next_call_is_unharmed():
    def matrix(last):
        return sp.csr_array(np.array([[1.0, 1], [1, last]]))

    assert_solves(matrix(2), headrace.spsolve(matrix(2), [1, 2]), [1, 2])
    for solve in (headrace.spsolve, lambda a, b: headrace.splu(a).solve(b)):
        with pytest.raises(headrace.SolveError, match="singular"):
            solve(matrix(1), [1, 2])
        with pytest.raises(np.linalg.LinAlgError, match="ill-conditioned"):
            solve(sp.csr_array(scipy.linalg.hilbert(14)), np.ones(14))
        with pytest.raises(headrace.InputError, match="not finite"):
            solve(matrix(np.nan), [1, 2])
        with pytest.warns(linalg.MatrixRankWarning):
            assert solve(matrix(1), [2, 2]).sum() == pytest.approx(2)
        assert_solves(matrix(3), solve(matrix(3), [1, 2]), [1, 2])


@pytest.mark.parametrize(("entries", "line"), [([[1, 1], [0, 0]], "row 1"), ([[0, 1], [0, 1]], "column 0")])
def test_splu_refuses_a_line_of_zeros(library, entries, line):
    with pytest.raises(RuntimeError, match=f"exactly singular: {line}"):
        headrace.splu(library.matrix(sp.csr_array(np.array(entries, float))))


@pytest.mark.parametrize("make", [convection, complex_general])
def test_factors_solve_with_either_transpose_and_outlive_the_matrix(library, make):
    a, b = make(6), complex_random(36, 2)
    given = a.copy()
    factors = headrace.splu(library.matrix(given))
    given.data[:] = 0
    assert factors.shape == (36, 36) and a.nnz <= factors.nnz <= 2 * 36**2
    for trans, matrix in {"N": a, "T": a.T, "H": a.conj().T}.items():
        assert_solves(matrix, factors.solve(library.array(b), trans), b)
    with pytest.raises(ValueError, match="trans"):
        factors.solve(b, "C")


def test_gradients_flow_through_both(tensors):
    a, weights = convection(4), random(16, seed=1)
    for solve in (lambda b: headrace.spsolve(tensors.matrix(a), b), headrace.splu(tensors.matrix(a)).solve):
        b = tensors.array(random(16)).requires_grad_()
        (solve(b) @ tensors.array(weights)).backward()
        np.testing.assert_allclose(to_host(b.grad), np.linalg.solve(a.toarray().T, weights), atol=1e-12)
