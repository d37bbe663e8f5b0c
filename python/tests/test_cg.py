import inspect

import numpy as np
import pytest
import scipy.sparse as sp
import scipy.sparse.linalg as linalg
from systems import convection, poisson, random, residual, to_host

import headrace


@pytest.fixture(params=[None, len], ids=["native", "with callback"])
def callback(request):
    return request.param


def test_arguments_are_scipys():
    def arguments(function):
        return [(p.name, p.kind, p.default) for p in inspect.signature(function).parameters.values()]

    assert arguments(headrace.cg) == [own for own in arguments(linalg.cg) if own[0] != "tol"]


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_solves_to_the_default_tolerance(library, callback, dtype):
    a, b = poisson(12).astype(dtype), random(144).astype(dtype)
    x, info = headrace.cg(library.matrix(a), library.array(b[:, None]), callback=callback)
    assert info == 0 and library.holds(x)
    assert (x.shape, to_host(x).dtype) == ((144,), dtype)
    assert 1e-7 < residual(a, x, b) <= 1.1e-5


def test_the_rule_is_the_plain_residual(callback):
    a, b = poisson(10).tolil(), np.ones(100)
    a[0, 0], b[0] = 1e30, 1e30
    x, info = headrace.cg(a, b, callback=callback)
    assert info == 0 and abs(x[1:] - linalg.spsolve(a.tocsr(), b)[1:]).max() > 1


def test_absolute_tolerance(callback):
    a, b = poisson(20), random(400)
    x, info = headrace.cg(a, b, rtol=0, atol=0.1, callback=callback)
    assert info == 0 and 1e-3 < np.linalg.norm(b - a @ x) <= 0.1


@pytest.mark.parametrize("wrap", [lambda m: m, linalg.aslinearoperator, lambda m: m.toarray(), headrace.Matrix])
@pytest.mark.parametrize("start", [None, "Mb", random(100, seed=1)])
def test_iterates_are_scipys(callback, wrap, start):
    a, b = poisson(10) + sp.diags_array(np.linspace(0, 9, 100)), random(100)
    m = sp.diags_array(np.linspace(1, 2, 100))
    expected, expected_info = linalg.cg(a, b, start, maxiter=5, M=m)
    x, info = headrace.cg(wrap(a), b, start, maxiter=5, M=wrap(m), callback=callback)
    assert info == expected_info == 5
    np.testing.assert_allclose(x, expected, rtol=1e-10)


def test_callback_sees_every_iterate():
    a, b, seen, expected = poisson(10), random(100), [], []
    linalg.cg(a, b, callback=lambda x: expected.append(x.copy()))
    x, info = headrace.cg(a, b, M=sp.eye_array(100), callback=seen.append)
    assert info == 0
    np.testing.assert_allclose(seen, expected, atol=1e-9)
    np.testing.assert_array_equal(seen[-1], x)


def test_an_operators_own_preconditioner():
    a = poisson(10)
    operator = linalg.aslinearoperator(a)
    operator.psolve = linalg.splu(a.tocsc()).solve
    assert headrace.cg(operator, random(100), maxiter=2)[1] == 0


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_a_preconditioner_in_single_precision(callback, dtype):
    a, b = poisson(10).astype(dtype), random(100).astype(dtype)
    # SuperLU refuses a vector in another precision.
    m = linalg.LinearOperator(a.shape, linalg.splu(sp.csc_array(a, dtype=np.float32)).solve, dtype=np.float32)
    x, info = headrace.cg(a, b, "Mb", rtol=1e-12, maxiter=3, M=m, callback=callback)
    assert info == 0 and x.dtype == dtype and residual(a, x, b) <= 5 * np.finfo(dtype).resolution + 1e-12
    for scale in (1e-100, 1e100):
        result = headrace.solve(a, scale * b.astype(float), precond=m)
        assert result.converged and residual(a, result.x / scale, b) <= 1e-8


def test_operators_that_insist_on_single_precision(library, callback):
    class Diagonal:
        shape = (50, 50)

        def __init__(self, diagonal):
            self.diagonal = library.array(np.float32(diagonal))
            self.dtype = self.diagonal.dtype

        def matvec(self, x):
            assert library.holds(x) and x.dtype == self.dtype
            return self.diagonal * x

    diagonal = np.arange(1, 51, dtype=np.float32)
    a, m, b = Diagonal(diagonal), Diagonal(diagonal**-0.5), library.array(diagonal)
    x, info = headrace.cg(a, b, M=m, callback=callback)
    result = headrace.solve(a, b, precond=m, rtol=1e-5)
    assert info == 0 and result.converged and to_host(x).dtype == np.float32
    np.testing.assert_allclose([to_host(x), to_host(result.x)], 1, rtol=1e-3)


def test_an_operator_in_single_precision_that_takes_doubles_gets_them(callback):
    a, b = poisson(20).astype(np.float32), random(400)
    x, info = headrace.cg(linalg.aslinearoperator(a), b, rtol=1e-12, callback=callback)
    assert info == 0 and residual(a, x, b) <= 1e-12


def test_nothing_to_do():
    a, x = poisson(5), random(25)
    assert headrace.cg(a, a @ x, x, callback=pytest.fail)[1] == 0
    zero, info = headrace.cg(a, np.zeros(25), x, callback=pytest.fail)
    assert info == 0 and not zero.any()


@pytest.mark.parametrize("scale", [1e-200, 1e200])
def test_extreme_scales(callback, scale):
    a, b = poisson(5), random(25)
    x, info = headrace.cg(a, scale * b, callback=callback)
    assert info == 0 and residual(a, x / scale, b) <= 1e-5


def test_failure_is_never_zero(callback):
    assert headrace.cg(poisson(10), random(100), rtol=1e-20, callback=callback)[1] > 0
    assert headrace.cg(sp.diags_array([1.0, 0.0]), np.ones(2), callback=callback)[1] > 0


def test_a_matrix_that_cg_does_not_suit_is_solved():
    a, b = convection(10), random(100)
    x, info = headrace.cg(a, b)
    assert info == 0 and residual(a, x, b) <= 1e-5


@pytest.mark.parametrize("options", [{"maxiter": 0}, {"atol": None}, {"atol": -1}, {"x0": "b"}, {"M": "amg"}])
def test_what_cannot_be_honoured_raises(callback, options):
    with pytest.raises(ValueError, match=next(iter(options))):
        headrace.cg(poisson(3), np.ones(9), callback=callback, **options)


def test_an_operators_exception_arrives_whole(callback):
    def fail(x):
        raise KeyError("mine")

    with pytest.raises(KeyError, match="mine"):
        headrace.cg(poisson(3), np.ones(9), M=linalg.LinearOperator((9, 9), fail, dtype=float), callback=callback)


def test_iterates_are_cupys(cupy, callback):
    import cupyx.scipy.sparse.linalg as gpu_linalg

    a, b = cupy.matrix(poisson(10)), cupy.array(random(100))
    m = cupy.matrix(sp.csr_array(sp.diags_array(np.linspace(1, 2, 100))))
    expected, _ = gpu_linalg.cg(a, b, maxiter=5, M=m)
    for wrap in (lambda m: m, gpu_linalg.aslinearoperator):
        x, info = headrace.cg(wrap(a), b, maxiter=5, M=wrap(m), callback=callback)
        assert info == 5
        np.testing.assert_allclose(x.get(), expected.get(), rtol=1e-10)
