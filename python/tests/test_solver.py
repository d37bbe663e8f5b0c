import pickle

import numpy as np
import pytest
import scipy.sparse as sp
import scipy.sparse.linalg as linalg
from systems import convection, poisson, random, residual, to_host

import headrace


def test_result_describes_the_solve():
    a, b = poisson(30), random(900)
    result = headrace.solve(a, b, rtol=1e-10, precond="amg")
    assert (result.status, result.message, result.method, result.precond) == ("converged", "", "cg", "amg")
    assert result.relative_residual == pytest.approx(residual(a, result.x, b), rel=1e-3)
    assert len(result.history) == result.iterations + 1
    assert result.condition_estimate > 1 and result.seconds.solve > 0
    np.testing.assert_array_equal(pickle.loads(pickle.dumps(result)).x, result.x)


@pytest.mark.parametrize("method", ["cg", "pipelined-cg", "minres", "gmres", "bicgstab"])
def test_methods(method):
    result = headrace.solve(poisson(10), random(100), method=method)
    assert result.converged and result.method == method


@pytest.mark.parametrize("precond", ["none", "jacobi", "amg", "cholesky", "ldlt", "lu"])
def test_preconditioners(precond):
    result = headrace.solve(poisson(10), random(100), precond=precond)
    assert result.converged and result.precond == precond


def test_failure_is_a_result():
    result = headrace.solve(poisson(30), random(900), maxiter=3)
    assert (result.converged, result.status, result.iterations) == (False, "max_iterations", 3)
    assert "raise the limit" in result.message


def test_columns_have_their_own_results(library):
    a, b = poisson(20), random(400, 3) * [0, 1, 1]
    solver = headrace.Solver(library.matrix(a), precond="jacobi")
    result = solver.solve(library.array(b))
    assert library.holds(result.x) and residual(a, result.x, b) <= 1e-8
    assert [column.iterations > 0 for column in result.columns] == [False, True, True]
    np.testing.assert_array_equal(to_host(result.columns[2].x), to_host(result.x)[:, 2])
    assert solver.solve(library.array(b), result.x).iterations == 0
    assert not solver.solve(library.array(b), maxiter=1).converged


def test_monitor_watches_and_stops():
    solver, b, seen = headrace.Solver(poisson(100), precond="none", device="cpu"), random(10_000), []
    result = solver.solve(b, monitor=seen.append)
    assert result.converged and seen[-1].iterations == result.iterations and seen[-1].relative_residual <= 1e-8
    assert solver.solve(b, monitor=lambda progress: progress.iterations < 10).status == "stopped"
    with pytest.raises(ZeroDivisionError):
        solver.solve(b, monitor=lambda _: 1 / 0)
    np.testing.assert_array_equal(solver.solve(b).x, result.x)


@pytest.mark.parametrize("reuse", ["auto", "refresh", "keep", "rebuild"])
def test_new_values_reach_all_who_share_the_matrix(reuse):
    a, b = poisson(30), random(900)
    matrix = headrace.Matrix(a)
    first, second = headrace.Solver(matrix, precond="amg"), headrace.Solver(matrix)
    new = a + sp.diags_array(np.linspace(0, 1, 900))
    first.update_values(new, reuse=reuse)
    assert max(residual(new, solver.solve(b).x, b) for solver in (first, second)) <= 1e-8
    np.testing.assert_allclose(matrix @ b, new @ b, atol=1e-13)


def test_near_null_vectors_and_coordinates_reach_multigrid():
    scales = np.exp(random(3600))
    a, b = sp.diags_array(scales) @ poisson(60) @ sp.diags_array(scales), random(3600)
    misled, helped = (headrace.solve(a, b, precond="amg", near_null=modes) for modes in (scales, 1 / scales))
    assert helped.converged and helped.iterations < misled.iterations / 2
    result = headrace.solve(poisson(60), b, precond="amg", coordinates=random(3600, 2))
    assert "coordinates were not used" in result.warnings[0]


def test_fields_reach_the_block_preconditioner():
    ties = sp.eye_array(10, 400)
    a, b = sp.block_array([[poisson(20), ties.T], [ties, sp.eye_array(10) * 9]], format="csr"), random(410)
    result = headrace.solve(a, b, precond="block", fields=np.arange(410) >= 400)
    assert residual(a, result.x, b) <= 1e-8 and "gmres with block" in result.reason
    for fields, cause in ((None, "block needs"), ([0, 1], "wrong length"), (b, "whole number")):
        with pytest.raises(headrace.InputError, match=cause):
            headrace.solve(a, b, precond="block", fields=fields)


def test_a_list_of_devices():
    a, b = poisson(30), random(900)
    result = headrace.solve(a, b, device="cpu:0,0")
    assert result.device == "cpu:0,0" and residual(a, result.x, b) <= 1e-8


def test_operator_on_each_librarys_arrays(library):
    class Diagonal:
        shape = (50, 50)

        def matvec(self, x):
            assert library.holds(x)
            return library.array(np.arange(1.0, 51)) * x

    result = headrace.solve(Diagonal(), library.array(np.arange(1.0, 51)))
    np.testing.assert_allclose(to_host(result.x), 1, rtol=1e-6)


@pytest.mark.parametrize(
    ("build", "iterate"), [(poisson, linalg.cg), (poisson, linalg.gmres), (convection, linalg.gmres)]
)
def test_preconditioner_speeds_up_scipy(build, iterate):
    a, b = build(60), np.ones(3600)
    options = {"rtol": 1e-10, "maxiter": 200} | ({"callback_type": "pr_norm"} if iterate is linalg.gmres else {})
    plain, helped = [], []
    iterate(a, b, callback=plain.append, **options)
    x, info = iterate(a, b, M=headrace.Solver(a).aspreconditioner(), callback=helped.append, **options)
    assert info == 0 and residual(a, x, b) <= 2e-10
    assert len(helped) < len(plain) / 2


def test_preconditioner_is_linear_symmetric_and_fixed():
    a, (u, v) = sp.csr_array(poisson(300)[:300, :300] - 2 * sp.eye_array(300)), random(2, 300)
    solver = headrace.Solver(a)
    m = solver.aspreconditioner()
    before = m @ u
    np.testing.assert_allclose(m @ (u + 1e3 * v), before + 1e3 * (m @ v), atol=1e-4 * abs(m @ (1e3 * v)).max())
    assert v @ before == pytest.approx(u @ (m @ v), rel=1e-3)
    assert solver.solve(u).converged
    np.testing.assert_array_equal(m @ u, before)
    assert not (m @ np.zeros(300)).any()


def test_named_preconditioner_and_zero_diagonal():
    a, r = convection(5), random(25)
    np.testing.assert_allclose(headrace.Solver(a, precond="jacobi").aspreconditioner() @ r, r / a.diagonal())
    np.testing.assert_allclose(a @ (headrace.Solver(a, precond="lu").aspreconditioner() @ r), r)
    np.testing.assert_allclose(headrace.Solver([[0, 2], [2, 0]]).aspreconditioner() @ r[:2], r[:2] / 2)


def test_preconditioner_of_the_same_matrix_within_a_solve():
    matrix = headrace.Matrix(poisson(40))
    assert headrace.cg(matrix, random(1600), M=headrace.Solver(matrix).aspreconditioner(), maxiter=20)[1] == 0


def test_preconditioner_speeds_up_cupy(cupy):
    import cupyx.scipy.sparse.linalg as gpu_linalg

    a, b = cupy.matrix(poisson(60)), random(3600)
    x, info = gpu_linalg.cg(a, cupy.array(b), rtol=1e-8, maxiter=40, M=headrace.Solver(a).aspreconditioner())
    assert info == 0 and residual(poisson(60), x, b) <= 2e-8


def test_a_solver_outlives_release_memory():
    solver = headrace.Solver(poisson(10))
    headrace.release_memory()
    assert solver.solve(np.ones(100)).converged


@pytest.mark.parametrize("layout", ["csr", "csc"])
def test_values_are_refused_once_the_matrix_was_sorted_in_place(layout):
    a = convection(4).asformat(layout)
    a = a @ a
    solver = headrace.Solver(a)
    solver.update_values(2 * a.data)
    a.sort_indices()
    with pytest.raises(headrace.InputError, match="changed in place"):
        solver.update_values(2 * a.data)


def test_a_symmetric_preconditioner_serves_bicg():
    a, b = poisson(20), random(400)
    x, info = linalg.bicg(a, b, rtol=1e-8, maxiter=30, M=headrace.Solver(a).aspreconditioner())
    assert info == 0
    assert residual(a, x, b) < 2e-8
