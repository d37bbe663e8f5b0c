import numpy as np
import pytest
import scipy.sparse as sp
import scipy.sparse.linalg
from systems import complex_random, random, to_host

import headrace


def tall(is_complex=False):
    a = (complex_random if is_complex else random)(60, 20) * (random(60, 20, seed=3) > 0) * np.logspace(0, 1, 20)
    return sp.csr_array(a), random(60, seed=1)


@pytest.mark.parametrize("is_complex", [False, True])
def test_a_fit_takes_and_returns_each_library_s_arrays(library, is_complex):
    a, b = tall(is_complex)
    expected = np.linalg.lstsq(a.toarray(), b, rcond=None)[0]
    for fit in (headrace.lsqr, headrace.lsmr):
        x = fit(library.matrix(a), library.array(b))[0]
        assert library.holds(x)
        np.testing.assert_allclose(to_host(x), expected, atol=1e-7)
    result = headrace.lstsq(library.matrix(a), library.array(np.c_[b, 2 * b]))
    assert result.converged and not result.is_rank_deficient
    np.testing.assert_allclose(to_host(result.x), np.c_[expected, 2 * expected], atol=1e-7)


@pytest.mark.parametrize("damp", [0, 0.7])
@pytest.mark.parametrize("form", [sp.csr_array, scipy.sparse.linalg.aslinearoperator])
def test_the_tuples_are_scipy_s(form, damp):
    a, b = tall()
    options = {"damp": damp, "atol": 1e-13, "btol": 1e-13}
    own = headrace.lsqr(form(a), b, x0=random(20), calc_var=True, **options)
    theirs = scipy.sparse.linalg.lsqr(a, b, x0=random(20), iter_lim=500, **options)
    assert len(own) == len(theirs)
    for place in (0, 1, 3, 4):
        np.testing.assert_allclose(own[place], theirs[place], atol=1e-9)
    np.testing.assert_allclose(own[9], np.linalg.inv((a.T @ a).toarray() + damp**2 * np.eye(20)).diagonal(), rtol=1e-5)
    own, theirs = headrace.lsmr(form(a), b, **options), scipy.sparse.linalg.lsmr(a, b, maxiter=500, **options)
    assert len(own) == len(theirs)
    for place in (0, 1, 3, 4, 7):
        np.testing.assert_allclose(own[place], theirs[place], atol=1e-9)
    assert headrace.lsmr(form(a), a @ random(20))[1] == 1
    assert headrace.lsmr(form(a), 0 * b)[1] == 0


def test_an_early_stop_gives_scipy_s_iterate():
    a, b = tall()
    x, stop, iterations, *_ = headrace.lsmr(a, b, maxiter=5)
    assert (stop, iterations) == (7, 5)
    np.testing.assert_allclose(x, scipy.sparse.linalg.lsmr(a, b, maxiter=5)[0], atol=1e-12)


@pytest.mark.parametrize("seed", range(12))
def test_any_shape_rank_and_scaling_gives_the_dense_solver_s_x(seed):
    rng = np.random.default_rng(seed)
    rows, columns, rank = rng.integers(1, 60, 3)
    a = rng.standard_normal((rows, rank)) @ rng.standard_normal((rank, columns)) * 10 ** rng.uniform(-2, 2, columns)
    b = rng.standard_normal(rows)
    expected = np.linalg.lstsq(a, b, rcond=1e-12)[0]
    for method in ("auto", "direct"):
        result = headrace.lstsq(a, b, method=method)
        assert result.converged and result.is_rank_deficient == (min(rows, rank) < columns)
        assert np.linalg.norm(result.x - expected) < 1e-6 * np.linalg.norm(expected)


def test_a_matrix_has_transposes(library):
    a, _ = tall(is_complex=True)
    matrix, y = headrace.Matrix(library.matrix(sp.coo_array(a))), complex_random(60)
    assert matrix.T.shape == (20, 60) and matrix.T is matrix.T
    np.testing.assert_allclose(to_host(matrix.T @ library.array(y)), a.T @ y)
    np.testing.assert_allclose(to_host(matrix.rmatvec(library.array(y))), a.conj().T @ y)
    matrix.update_values(library.array(2 * a.data))
    np.testing.assert_allclose(to_host(matrix.H @ library.array(y)), 2 * a.conj().T @ y)
    own = matrix.T
    own.update_values(library.array(3 * a.data))
    np.testing.assert_allclose(to_host(own @ library.array(y)), 3 * a.T @ y)
    np.testing.assert_allclose(to_host(matrix.T @ library.array(y)), 2 * a.T @ y)


def test_a_transpose_carries_gradients_and_a_fit_refuses_them(tensors):
    a, b = tall()
    for leaf in (tensors.matrix(a), tensors.array(a.toarray())):
        headrace.Matrix(leaf.requires_grad_()).rmatvec(tensors.array(b)).sum().backward()
        np.testing.assert_allclose(to_host(leaf.grad.to_dense())[a.nonzero()], b[a.nonzero()[0]])
        with pytest.raises(headrace.InputError, match="no gradient"):
            headrace.lstsq(leaf, tensors.array(b))
