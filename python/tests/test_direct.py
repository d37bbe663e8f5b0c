"""The method direct, and what its factors tell."""

import numpy as np
import pytest
import scipy.sparse as sp
from systems import complex_general, complex_random, convection, hermitian, poisson, random, residual, to_host

import headrace


def test_the_result_has_the_factors_size_and_the_inertia(library):
    constraints = sp.eye_array(10, 100, format="csr")
    a = sp.block_array([[poisson(10), constraints.T], [constraints, None]], format="csr")
    b = random(110)
    result = headrace.solve(library.matrix(a), library.array(b), method="direct")
    assert (result.method, result.precond, result.inertia) == ("direct", "ldlt", (100, 10, 0))
    assert sp.tril(a).nnz < result.factor_entries < 110 * 111 / 2
    assert residual(a, result.x, b) < 1e-12
    iterated = headrace.solve(poisson(10), b[:100], precond="jacobi")
    assert (iterated.factor_entries, iterated.inertia) == (None, None)


@pytest.mark.parametrize("build", [poisson, convection, hermitian, complex_general])
@pytest.mark.parametrize("method", ["direct", "auto"])
def test_transposed_solves_and_determinants_are_numpys(build, method):
    a = -build(5)
    solver, b = headrace.Solver(a, method=method), complex_random(25, 3)
    np.testing.assert_allclose(solver.solve(b, transpose=True).x, np.linalg.solve(a.toarray().T, b), atol=1e-5)
    sign, logarithm = solver.slogdet()
    assert (sign, logarithm) == pytest.approx(tuple(np.linalg.slogdet(a.toarray())))
    assert isinstance(sign, complex) == np.iscomplexobj(a)


def test_a_singular_matrix_has_no_determinant_but_may_have_solutions():
    solver = headrace.Solver(np.array([[1.0, 2, 3], [2, 4, 6], [0, 1, 1]]), method="direct")
    assert solver.slogdet() == (0, -np.inf)
    assert "depends on the others" in solver.solve([6, 12, 2]).warnings[0]
    assert "singular" in solver.solve([6, 11, 2]).message


@pytest.mark.filterwarnings("ignore:Sparse")
@pytest.mark.parametrize("build", [convection, complex_general])
@pytest.mark.parametrize("transpose", [False, True])
@pytest.mark.parametrize("method", ["direct", "gmres"])
def test_gradients_use_the_same_factors(tensors, build, transpose, method):
    torch = pytest.importorskip("torch")
    a = build(3)
    solver = headrace.Solver(tensors.matrix(a), method=method)
    values, b = (tensors.array(array).requires_grad_() for array in (a.data, random(9).astype(a.dtype)))

    def solution(values, b):
        solver.update_values(values)
        return solver.solve(b, rtol=1e-13, transpose=transpose).x

    x = solution(values, b)
    assert residual(a.T if transpose else a, to_host(x.detach()), to_host(b.detach())) < 1e-12
    x.abs().sum().backward()
    assert method != "direct" or not solver._companions
    assert torch.autograd.gradcheck(solution, (values, b), check_forward_ad=True)
