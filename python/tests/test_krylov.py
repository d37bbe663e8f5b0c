import inspect

import numpy as np
import pytest
import scipy.sparse as sp
import scipy.sparse.linalg as linalg
from systems import complex_general, convection, hermitian, poisson, random, residual, to_host

import headrace

CASES = [
    (headrace.gmres, convection),
    (headrace.gmres, complex_general),
    (headrace.bicgstab, convection),
    (headrace.bicgstab, complex_general),
    (headrace.minres, lambda side: sp.csr_array(poisson(side) - 0.7 * sp.identity(side**2))),
    (headrace.minres, hermitian),
]


@pytest.fixture(params=[None, np.shape], ids=["native", "with callback"])
def callback(request):
    return request.param


@pytest.mark.parametrize("name", ["gmres", "bicgstab", "minres"])
def test_arguments_are_scipys(name):
    def arguments(library):
        parameters = inspect.signature(getattr(library, name)).parameters.values()
        return [(p.name, p.kind, p.default) for p in parameters if p.name not in ("tol", "restrt")]

    assert arguments(headrace) == arguments(linalg)


@pytest.mark.parametrize(("solve", "make"), CASES)
def test_the_true_residual_meets_the_tolerance(library, callback, solve, make):
    a, b = make(8), random(64)
    x, info = solve(library.matrix(a), library.array(b[:, None]), rtol=1e-9, callback=callback)
    assert info == 0 and library.holds(x) and x.shape == (64,)
    assert residual(a, x, b) <= 1e-9


@pytest.mark.parametrize(("solve", "make"), CASES)
def test_takes_an_operator_a_preconditioner_and_a_guess(callback, solve, make):
    a, b = make(8), random(64)
    jacobi = sp.diags_array(1 / abs(a.diagonal()))
    x, info = solve(linalg.aslinearoperator(a), b, random(64, seed=1), rtol=1e-9, M=jacobi, callback=callback)
    assert info == 0 and residual(a, x, b) <= 1e-9


@pytest.mark.parametrize("solve", [headrace.gmres, headrace.bicgstab, headrace.minres])
def test_info_is_the_limit_where_that_was_reached(callback, solve):
    assert solve(linalg.aslinearoperator(poisson(40)), random(1600), rtol=1e-12, maxiter=2, callback=callback)[1] == 2


def test_callbacks_see_what_scipys_do():
    a, b, seen = convection(8), random(64), {headrace: [], linalg: []}
    for library, shown in seen.items():
        options = {"rtol": 1e-6, "M": sp.identity(64, format="csr")}
        library.gmres(a, b, restart=5, callback=shown.append, callback_type="pr_norm", **options)
        library.bicgstab(a, b, callback=lambda x, shown=shown: shown.append(x[0]), **options)
    np.testing.assert_allclose(seen[headrace], seen[linalg], rtol=1e-6)


def test_minres_subtracts_the_shift(library, callback):
    a, b = sp.csr_array(poisson(7) - sp.diags_array(poisson(7).diagonal())), random(49)
    a.eliminate_zeros()
    for given, rhs in ((library.matrix(a), library.array(b)), (linalg.aslinearoperator(a), b)):
        x, info = headrace.minres(given, rhs, shift=0.3, rtol=1e-10, callback=callback)
        assert info == 0 and residual(a - 0.3 * sp.identity(49), to_host(x), b) <= 1e-10


def test_bad_arguments_are_named():
    a, b = convection(3), np.ones(9)
    with pytest.raises(ValueError, match="symmetric"):
        headrace.minres(a, b, check=True)
    with pytest.raises(ValueError, match="restart"):
        headrace.gmres(a, b, restart=0)
    with pytest.raises(ValueError, match="callback_type"):
        headrace.gmres(a, b, callback_type="r")
    with pytest.raises(ValueError, match="bicgstab takes one column"):
        headrace.bicgstab(a, np.ones((9, 2)))
