import numpy as np
import pytest
import scipy.sparse as sp
import scipy.sparse.linalg as linalg
from systems import convection, poisson, random, to_host

import headrace
from headrace import _core


def leaf(tensors, array):
    return tensors.array(array).requires_grad_()


def expected_gradients(a, b, weights):
    """Of weights . x, in b and in every entry of the dense matrix."""
    adjoint = np.linalg.solve(a.toarray().T, weights)
    return adjoint, -np.outer(adjoint, np.linalg.solve(a.toarray(), b))


@pytest.mark.parametrize("build", [poisson, convection])
@pytest.mark.parametrize("layout", ["csr", "csc", "coo", "dense"])
def test_gradients_in_b_and_a_matrix(tensors, build, layout):
    a, (b, weights) = build(4), random(2, 16)
    matrix = leaf(tensors, a.toarray()) if layout == "dense" else tensors.matrix(a.asformat(layout)).requires_grad_()
    rhs = leaf(tensors, b)
    loss = headrace.solve(matrix, rhs, rtol=1e-12).x @ tensors.array(weights)
    found_in_b, found_in_a = tensors.module.autograd.grad(loss, (rhs, matrix))
    in_b, in_a = expected_gradients(a, b, weights)
    np.testing.assert_allclose(to_host(found_in_b), in_b, atol=1e-10)
    stored = True if layout == "dense" else a.toarray() != 0
    np.testing.assert_allclose(to_host(found_in_a.to_dense()), in_a * stored, atol=1e-10)


@pytest.mark.parametrize("side", [4, 400], ids=["small", "too large to be dense"])
@pytest.mark.parametrize("layout", ["csr", "csc", "coo"])
@pytest.mark.filterwarnings("ignore:Sparse")
def test_gradient_reaches_the_values_that_a_sparse_tensor_was_made_of(tensors, side, layout):
    a, (x, adjoint) = (convection(side) + sp.eye_array(side**2)).asformat(layout), random(2, side**2)
    values, entries = leaf(tensors, a.data), a.tocoo()
    pattern = [np.stack([a.row, a.col])] if layout == "coo" else [a.indptr, a.indices]
    matrix = getattr(tensors.module, f"sparse_{layout}_tensor")(*map(tensors.array, pattern), values, a.shape)
    (headrace.Solver(matrix).solve(tensors.array(a @ x), rtol=1e-12).x @ tensors.array(a.T @ adjoint)).backward()
    np.testing.assert_allclose(to_host(values.grad), -adjoint[entries.row] * x[entries.col], atol=1e-7)


@pytest.mark.parametrize("shape", [(9,), (9, 2)])
@pytest.mark.parametrize("build", [poisson, convection])
@pytest.mark.parametrize("is_product", [False, True])
def test_first_and_second_derivatives_against_differences(tensors, shape, build, is_product):
    a = build(3).tocsc()
    matrix = headrace.Matrix(tensors.matrix(a))
    solver = headrace.Solver(matrix)

    def function(values, b):
        matrix.update_values(values.clone())
        return matrix @ b if is_product else solver.solve(b, rtol=1e-13).x

    inputs = leaf(tensors, a.data), leaf(tensors, random(*shape))
    options = {"fast_mode": True, "eps": 1e-5, "nondet_tol": 1e-10}
    assert tensors.module.autograd.gradcheck(function, inputs, **options)
    assert tensors.module.autograd.gradgradcheck(function, inputs, **options)


@pytest.mark.parametrize(("build", "set_ups"), [(poisson, 0), (convection, 1)])
def test_set_up_is_reused(tensors, monkeypatch, build, set_ups):
    a, (b, weights) = build(5), random(2, 25)
    solver, built, native = headrace.Solver(tensors.matrix(a)), [], _core.Solver
    monkeypatch.setattr(_core, "Solver", lambda *arguments: built.append(1) or native(*arguments))
    for factor in (1, 2, 3):
        values = leaf(tensors, factor * a.data)
        solver.update_values(values)
        (solver.solve(tensors.array(b), rtol=1e-12).x @ tensors.array(weights)).backward()
        np.testing.assert_allclose(to_host(values.grad), expected_gradients(factor * a, b, weights)[1][a.nonzero()])
    assert len(built) == set_ups


@pytest.mark.parametrize("build", [poisson, convection])
def test_backward_through_steps_with_their_own_values(tensors, build):
    a, torch = build(4), tensors.module
    solver, dense = headrace.Solver(tensors.matrix(a)), tensors.array(a.toarray())
    rates = leaf(tensors, np.array([1.0, 2.0, 0.5]))
    x = expected = tensors.array(random(16))
    for rate in rates:
        solver.update_values(rate * tensors.array(a.data))
        x, expected = solver.solve(x, rtol=1e-12).x.sin(), torch.linalg.solve(rate * dense, expected).sin()
    torch.testing.assert_close(torch.autograd.grad(x.sum(), rates), torch.autograd.grad(expected.sum(), rates))
    np.testing.assert_allclose(to_host(solver.solve(tensors.array(a @ np.ones(16))).x), 2, rtol=1e-6)


def test_scipy_matrix_and_single_precision(tensors):
    a, b = convection(4), leaf(tensors, random(16).astype(np.float32))
    headrace.cg(a.astype(np.float32), b)[0].sum().backward()
    np.testing.assert_allclose(to_host(b.grad), expected_gradients(a, np.ones(16), np.ones(16))[0], rtol=1e-3)


def test_a_change_in_place_is_refused(tensors):
    a, b = convection(3), leaf(tensors, random(9))
    solver = headrace.Solver(a)
    a.data *= 2
    with pytest.raises(headrace.InputError, match="changed in place"):
        solver.solve(b)
    values = leaf(tensors, a.data.astype(np.float32))
    solver.update_values(values)
    solver.solve(b).x.sum().backward()
    tensors.module.optim.SGD([values], lr=0.01).step()
    with pytest.raises(headrace.InputError, match="changed in place"):
        solver.solve(b)


def test_a_gradient_is_never_dropped_silently(tensors):
    a, b = poisson(3), leaf(tensors, random(9))
    for call in (
        lambda: headrace.cg(linalg.aslinearoperator(a), b),
        lambda: headrace.cg(a, b, callback=len),
        lambda: headrace.solve(leaf(tensors, a.toarray()), random(9)),
    ):
        with pytest.raises(headrace.InputError, match="gradient"):
            call()
        with tensors.module.no_grad():
            call()


def test_a_backward_solve_that_fails_warns(tensors):
    x = headrace.solve(poisson(10), leaf(tensors, random(100)), maxiter=2).x
    with pytest.warns(RuntimeWarning, match="gradient did not converge"):
        x.sum().backward()


@pytest.mark.parametrize("layout", ["csr", "csc"])
@pytest.mark.filterwarnings("ignore:Sparse")
def test_gradient_follows_unsorted_indices(tensors, layout):
    a, (b, weights) = convection(3).asformat(layout), random(2, 9)
    a = a @ a
    assert not a.has_sorted_indices
    values, entries = leaf(tensors, a.data), a.tocoo()
    build = getattr(tensors.module, f"sparse_{layout}_tensor")
    matrix = build(tensors.array(a.indptr), tensors.array(a.indices), values, a.shape)
    (headrace.solve(matrix, tensors.array(b), rtol=1e-12).x @ tensors.array(weights)).backward()
    expected = expected_gradients(a, b, weights)[1][entries.row, entries.col]
    np.testing.assert_allclose(to_host(values.grad), expected, atol=1e-9)


def test_a_penalty_row_does_not_pass_for_symmetric(tensors):
    a = poisson(4).toarray()
    a[0] = 0
    a[0, 0] = 1e30
    boundary = leaf(tensors, np.ones(1))
    b = tensors.module.cat([1e30 * boundary, tensors.array(np.ones(15))])
    headrace.solve(sp.csr_array(a), b, rtol=1e-12).x[1:].sum().backward()
    np.testing.assert_allclose(to_host(boundary.grad), np.linalg.solve(a[1:, 1:], -a[1:, 0]).sum(), rtol=1e-8)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_a_change_that_leaves_the_version_is_noticed(tensors, dtype):
    a, b = poisson(3), tensors.array(random(9))
    values, solver = leaf(tensors, a.data.astype(dtype)), headrace.Solver(a)
    solver.update_values(values)
    solver.solve(b)
    values.data *= 2
    with pytest.raises(headrace.InputError, match="changed in place"):
        solver.solve(b)
