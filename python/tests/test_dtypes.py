"""Complex values and single precision, in and out."""

import numpy as np
import pytest
import scipy.sparse as sp
import scipy.sparse.linalg as linalg
from systems import complex_general, complex_random, complex_symmetric, hermitian, poisson, random, residual, to_host

import headrace
from headrace import _core

DTYPES = [np.float32, np.float64, np.complex64, np.complex128]


def typed(array, dtype):
    return (array if np.dtype(dtype).kind == "c" else array.real).astype(dtype)


def widened(array):
    return array.astype(np.result_type(array.dtype, float))


@pytest.mark.parametrize("a_type", DTYPES)
@pytest.mark.parametrize("b_type", DTYPES)
def test_every_mix_of_types(library, a_type, b_type):
    a, b = typed(complex_general(6), a_type), typed(complex_random(36, 2), b_type)
    matrix = headrace.Matrix(library.matrix(a))
    assert (matrix.dtype, matrix.nnz) == (a_type, a.nnz)
    result = headrace.solve(matrix, library.array(b))
    assert result.converged and library.holds(result.x)
    assert to_host(result.x).dtype == np.result_type(a_type, b_type, float)
    assert residual(widened(a), result.x, widened(b)) <= 1e-8

    y, own = to_host(matrix @ library.array(b)), np.result_type(a_type, b_type)
    assert y.dtype == own
    np.testing.assert_allclose(y, widened(a) @ widened(b), rtol=0, atol=50 * np.finfo(own).eps)
    x, info = headrace.cg(library.matrix(a), library.array(b[:, 0]))
    assert info == 0 and to_host(x).dtype == own and residual(a, x, b[:, 0]) <= 1.1e-5


@pytest.mark.parametrize("dtype", DTYPES)
def test_arrays_reach_the_library_where_they_lie(monkeypatch, dtype):
    a, b, seen = typed(hermitian(4), dtype), typed(complex_random(16), dtype), []
    a.data = a.data.copy()
    build, solve = _core.Matrix, _core.Solver.solve
    monkeypatch.setattr(_core, "Matrix", lambda *given: seen.append(given[5]) or build(*given))
    monkeypatch.setattr(_core.Solver, "solve", lambda *given: seen.extend(given[2:4]) or solve(*given))
    x = headrace.solve(a, b, dtype=dtype).x
    assert [np.shares_memory(*pair) for pair in zip(seen, (a.data, b, x), strict=True)] == [True] * 3


@pytest.mark.parametrize("build", [hermitian, complex_symmetric, complex_general])
@pytest.mark.parametrize("layout", ["csr", "csc", "coo", "dense"])
def test_complex_matrices_in_each_layout(library, build, layout):
    a, b = build(5), complex_random(25)
    matrix = headrace.Matrix(library.array(a.toarray()) if layout == "dense" else library.matrix(a.asformat(layout)))
    assert (matrix.is_hermitian, matrix.is_symmetric) == (build is hermitian, build is complex_symmetric)
    x = headrace.solve(matrix, library.array(b), rtol=1e-12).x
    np.testing.assert_allclose(to_host(x), np.linalg.solve(a.toarray(), b), atol=1e-10)


@pytest.mark.parametrize("layout", ["bsr", "dia", "lil", "dok"])
def test_scipys_other_formats(layout):
    a, x = complex_general(4), complex_random(16)
    np.testing.assert_allclose(headrace.Matrix(a.asformat(layout)) @ x, a @ x)


def test_lists_half_precision_and_the_other_byte_order():
    np.testing.assert_allclose(headrace.solve([[2, 1j], [-1j, 2]], [2 + 1j, 2 - 1j]).x, [1, 1])
    a, b = hermitian(3), complex_random(9)
    for dtype in (">c16", ">c8", ">f4", np.float16):
        given = typed(b, dtype)
        assert residual(a, headrace.solve(a, given).x, given.astype(complex)) <= 1e-8


@pytest.mark.parametrize("layout", ["csr", "coo"])
def test_a_sparse_complex_b(library, layout):
    a, b = poisson(4), np.complex64(complex_random(16, 2) * (random(16, 2, seed=1) > 0))
    x = headrace.solve(library.matrix(a), library.matrix(sp.coo_array(b).asformat(layout))).x
    assert residual(a, x, widened(b)) <= 1e-8


def test_lazily_conjugated_and_negated_tensors(tensors):
    a, b = complex_general(4), complex_random(16)
    dense, rhs = tensors.array(a.toarray()), tensors.array(b)
    assert residual(a.conj().T, headrace.solve(dense.mH, rhs.conj()).x, b.conj()) <= 1e-8
    matrix = headrace.Matrix(tensors.matrix(a))
    matrix.update_values(tensors.array(a.data).conj())
    np.testing.assert_allclose(to_host(matrix @ rhs.conj().imag), a.conj() @ -b.imag)


@pytest.mark.parametrize("dtype", [np.float32, np.complex64])
def test_single_precision_on_request(library, dtype):
    a, b = typed(hermitian(12), dtype), typed(complex_random(144), dtype)
    solver, rhs = headrace.Solver(library.matrix(a), precond="jacobi"), library.array(b)
    result = solver.solve(rhs, dtype=rhs.dtype)
    assert result.converged and library.holds(result.x) and result.x.dtype == rhs.dtype
    assert result.relative_residual == pytest.approx(residual(widened(a), result.x, widened(b)), rel=1e-6)
    loose, usual = (solver.solve(rhs, stop="residual", dtype=own).relative_residual for own in (dtype, None))
    assert usual <= 1e-8 and 1e-7 < loose <= 1.5e-6
    exact, rounded = solver.solve(rhs, rtol=1e-12).x, solver.solve(rhs, rtol=1e-12, dtype=np.dtype(dtype).name).x
    np.testing.assert_allclose(to_host(rounded), to_host(exact), rtol=2e-7)


def test_no_imaginary_part_is_dropped(library):
    a, b = poisson(4), complex_random(16)
    solver, real = headrace.Solver(library.matrix(a)), library.array(b.real)
    for call in (
        lambda: solver.solve(library.array(b), dtype=np.float64),
        lambda: solver.solve(real, library.array(b), dtype=np.float32),
        lambda: headrace.solve(library.matrix(hermitian(4)), real, dtype=float),
        lambda: solver.update_values(library.array(1j * a.data)),
        lambda: solver.update_values(library.matrix(hermitian(4))),
        lambda: headrace.Solver(headrace.Matrix(a), precond=hermitian(4)),
    ):
        with pytest.raises(headrace.InputError, match="complex"):
            call()
    for hint in ({"near_null": b}, {"coordinates": b[:, None]}):
        with pytest.raises(headrace.InputError, match="real"):
            headrace.Solver(a, **hint)
    with pytest.raises(headrace.InputError, match="dtype must be one of"):
        solver.solve(real, dtype=np.float16)
    x = solver.solve(real, library.array(b)).x
    assert to_host(x).dtype == complex and residual(a, x, b.real) <= 1e-8


def test_a_complex_matrix_takes_new_values_of_each_type(library):
    a, b = complex_general(5).tocsc(), random(25)
    solver = headrace.Solver(library.matrix(a))
    for dtype in DTYPES:
        new = typed(a * (2 + 0.1j), dtype)
        solver.update_values(library.array(new.data))
        x = solver.solve(library.array(b)).x
        assert to_host(x).dtype == complex and residual(new, x, b) <= 1e-8


def test_complex_near_null_vectors_help():
    phases = np.exp(2j * random(1600))
    a, b = sp.csr_array(sp.diags_array(phases) @ poisson(40) @ sp.diags_array(phases.conj())), complex_random(1600)
    blind, helped = (
        headrace.solve(a, b, precond="amg", near_null=mode) for mode in (np.ones(1600), np.complex64(phases))
    )
    assert helped.converged and helped.iterations < blind.iterations / 2


@pytest.mark.parametrize("callback", [None, len])
@pytest.mark.parametrize("wrap", [lambda m: m, linalg.aslinearoperator, headrace.Matrix])
@pytest.mark.parametrize("m", [sp.diags_array(np.linspace(1, 2, 64)), hermitian(8) + 9 * sp.eye_array(64)])
def test_hermitian_iterates_are_scipys(callback, wrap, m):
    a, b = hermitian(8), complex_random(64)
    x, info = headrace.cg(wrap(a), b, "Mb", maxiter=5, M=wrap(m), callback=callback)
    assert info == 5
    np.testing.assert_allclose(x, linalg.cg(a, b, "Mb", maxiter=5, M=m)[0], rtol=1e-10)


@pytest.mark.parametrize("build", [poisson, hermitian])
@pytest.mark.parametrize("dtype", [np.complex64, np.complex128])
def test_a_callback_sees_complex_iterates(library, build, dtype):
    a, b, seen = build(6).astype(dtype if build is hermitian else np.float32), complex_random(36).astype(dtype), []
    x, info = headrace.cg(library.matrix(a), library.array(b), callback=seen.append)
    assert info == 0 and to_host(x).dtype == dtype and residual(a, x, b) <= 1.1e-5
    np.testing.assert_array_equal(to_host(seen[-1]), to_host(x), strict=True)


class Diagonal:
    """It insists on vectors of its own type, and keeps one array for its products."""

    def __init__(self, library, diagonal, states_dtype=True):
        self.diagonal, self.product, self.shape = library.array(diagonal), library.array(diagonal), (len(diagonal),) * 2
        if states_dtype:
            self.dtype = self.diagonal.dtype

    def matvec(self, x):
        assert x.dtype == self.diagonal.dtype
        self.product[:] = self.diagonal * x
        return self.product


@pytest.mark.parametrize("a_type", DTYPES)
@pytest.mark.parametrize("m_type", DTYPES)
def test_operators_of_each_type(library, a_type, m_type):
    diagonal, b = np.arange(1, 21) * (1 + 0.2j), complex_random(20)
    a, m = Diagonal(library, typed(diagonal, a_type)), Diagonal(library, typed(diagonal**-0.5, m_type))
    result = headrace.solve(a, library.array(b), precond=m, method="gmres", rtol=1e-5, stop="residual")
    assert result.converged and library.holds(result.x)
    np.testing.assert_allclose(to_host(result.x), b / typed(diagonal, a_type), atol=1e-4)


def test_an_operator_without_a_dtype_follows_b(library):
    diagonal, b = np.arange(1, 21) * (1 + 0.2j), complex_random(20)
    a, m = (Diagonal(library, given, states_dtype=False) for given in (diagonal, diagonal**-0.5))
    x = headrace.solve(a, library.array(b), precond=m, method="gmres").x
    np.testing.assert_allclose(to_host(x), b / diagonal, atol=1e-7)


def test_a_complex_preconditioner_for_a_real_matrix():
    a, b = poisson(8) - 1.1 * sp.eye_array(64), random(64)
    shifted = linalg.splu(sp.csc_array(a - 0.05j * sp.eye_array(64)))
    options = {"precond": linalg.LinearOperator(a.shape, shifted.solve, dtype=complex), "method": "gmres"}
    for result in (headrace.solve(a, b, stop="both", **options), headrace.Solver(a, **options).solve(b, stop="both")):
        assert result.converged and result.iterations < 30 and residual(a, result.x, b) <= 1e-8


@pytest.mark.parametrize("build", [poisson, hermitian])
def test_the_preconditioner_serves_scipy_on_complex_vectors(build):
    a, b = build(40), complex_random(1600)
    m = headrace.Solver(a).aspreconditioner()
    assert m.dtype == a.dtype
    assert residual(m, 1j * b, 1j * (m @ b)) <= 1e-5 and residual(m.H, b, m @ b) == 0
    x, info = linalg.cg(a, b, rtol=1e-8, maxiter=40, M=m)
    assert info == 0 and residual(a, x, b) <= 2e-8
