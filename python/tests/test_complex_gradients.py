"""Derivatives with complex values, against differences and PyTorch's dense algebra."""

import numpy as np
import pytest
import scipy.sparse as sp
from derivatives import CALLS, dense_call, dense_tensor, derivatives, scrambled_entries, sparse_tensor
from systems import complex_general, complex_random, complex_symmetric, hermitian, poisson, random, to_host
from test_transforms import transforms

import headrace
from headrace import _core

pytestmark = pytest.mark.filterwarnings("ignore:Sparse")
SIZE = 4


def leaf(tensors, array):
    return tensors.array(array).requires_grad_()


def loss_of(x):
    return (x * (0.3 + 0.4j)).sin().real.sum()


@pytest.mark.parametrize("build", [hermitian, complex_symmetric, complex_general, poisson])
@pytest.mark.parametrize("rhs", [complex_random(4, 2), random(4)], ids=["complex columns", "real vector"])
@pytest.mark.parametrize("is_product", [False, True])
def test_first_and_second_derivatives_against_differences(tensors, build, rhs, is_product):
    a = build(2).tocsc()
    matrix = headrace.Matrix(tensors.matrix(a.astype(complex) if rhs.ndim == 1 else a))
    solver = headrace.Solver(matrix)

    def function(values, b):
        matrix.update_values(values.clone())
        return matrix @ b if is_product else solver.solve(b, rtol=1e-13).x

    inputs = leaf(tensors, a.data), leaf(tensors, rhs)
    options = {"fast_mode": True, "eps": 1e-5, "nondet_tol": 1e-10}
    assert tensors.module.autograd.gradcheck(function, inputs, check_forward_ad=True, **options)
    assert tensors.module.autograd.gradgradcheck(function, inputs, check_fwd_over_rev=True, **options)


@pytest.mark.parametrize("build", [hermitian, complex_symmetric, complex_general, poisson])
@pytest.mark.parametrize("layout", ["csr", "csc", "coo", "dense"])
@pytest.mark.parametrize("name", CALLS)
def test_leaves_in_each_layout(tensors, build, layout, name):
    a, b = build(2), leaf(tensors, complex_random(4))
    dense = leaf(tensors, a.toarray())
    matrix = dense if layout == "dense" else tensors.matrix(a.asformat(layout)).requires_grad_()
    reference = dense if layout == "dense" else dense * (dense != 0)
    found = derivatives(tensors, loss_of(CALLS[name](matrix, b.conj())), [matrix, b], 2)
    expected = derivatives(tensors, loss_of(dense_call(tensors.module, name)(reference, b.conj())), [dense, b], 2)
    tensors.module.testing.assert_close(found, expected)


@pytest.mark.parametrize(("build", "set_ups"), [(hermitian, 0), (complex_symmetric, 0), (complex_general, 1)])
def test_set_up_is_reused(tensors, monkeypatch, build, set_ups):
    a, (b, weights) = build(4), complex_random(2, 16)
    solver, built, native = headrace.Solver(tensors.matrix(a)), [], _core.Solver
    monkeypatch.setattr(_core, "Solver", lambda *arguments: built.append(1) or native(*arguments))
    for factor in (1, 2):
        values, dense = leaf(tensors, factor * a.data), factor * a.toarray()
        solver.update_values(values)
        solver.solve(tensors.array(b), rtol=1e-12).x.backward(tensors.array(weights.conj()).conj())
        expected = -np.outer(np.linalg.solve(dense.conj().T, weights), np.linalg.solve(dense, b).conj())
        np.testing.assert_allclose(to_host(values.grad), expected[a.nonzero()], atol=1e-10)
    assert len(built) == set_ups


@pytest.mark.parametrize("factors", [(1.0, 1 + 1j, 2.0), (1 + 1j, 2.0, 1.0)])
def test_steps_with_real_and_complex_values_of_their_own(tensors, factors):
    a, torch = poisson(3), tensors.module
    solver, dense = headrace.Solver(tensors.matrix(a.astype(complex))), tensors.array(a.toarray().astype(complex))
    rates = [leaf(tensors, np.array(factor)) for factor in factors]
    x = expected = tensors.array(complex_random(9))
    for rate in rates:
        solver.update_values(rate * tensors.array(a.data))
        x, expected = solver.solve(x, rtol=1e-12).x.sin(), torch.linalg.solve(rate * dense, expected).sin()
    torch.testing.assert_close(*(torch.autograd.grad(loss_of(last), rates) for last in (x, expected)))


@pytest.mark.parametrize("build", [poisson, complex_general])
def test_single_precision(tensors, build):
    torch, a = tensors.module, build(3).toarray()
    dtype = np.float32 if build is poisson else np.complex64
    inputs = leaf(tensors, a.astype(dtype)), leaf(tensors, random(9).astype(np.float32))

    def function(a, b):
        return headrace.solve(a, b, dtype=dtype).x

    def reference(a, b):
        return torch.linalg.solve(a, b.to(a.dtype))

    for title in ("dual", "jvp"):
        found, expected = (transforms(torch)[title](f, *inputs) for f in (function, reference))
        torch.testing.assert_close(found, expected, rtol=1e-3, atol=1e-4)
    found, expected = (torch.autograd.grad(loss_of(f(*inputs)), inputs) for f in (function, reference))
    torch.testing.assert_close(found, expected, rtol=1e-3, atol=1e-4)


@pytest.mark.parametrize("name", ["solve", "product"])
@pytest.mark.parametrize("form", ["dense", "values"])
def test_every_transform(tensors, name, form):
    """Most transforms take only real inputs and outputs, so the complex numbers are made inside."""
    torch, (rows, columns, values) = tensors.module, scrambled_entries(np.random.default_rng(1), 3)
    matrix = headrace.Matrix(tensors.matrix(sp.coo_array((values + 0j, (rows, columns)))))
    solver, inputs = headrace.Solver(matrix), (tensors.array(values), tensors.array(random(3)))

    def function(values, b):
        if form == "dense":
            return CALLS[name](dense_tensor(tensors, rows, columns, values, 3), b)
        solver.update_values(values)
        return matrix @ b if name == "product" else solver.solve(b, rtol=1e-13).x

    def reference(values, b):
        return dense_call(torch, name)(dense_tensor(tensors, rows, columns, values, 3), b)

    def through(f):
        return lambda v, b: (f(v + 0.3j * v.sin(), b + 1j * b.cos()) * (0.3 + 0.4j)).real

    for title, transform in transforms(torch).items():
        found, expected = transform(through(function), *inputs), transform(through(reference), *inputs)
        torch.testing.assert_close(found, expected, msg=lambda text, title=title: f"{title}: {text}")


def complex_tensor(tensors, layout, rows, columns, values):
    if layout == "coo":
        return sparse_tensor(tensors, layout, rows, columns, values, SIZE)
    if layout == "csc":
        return complex_tensor(tensors, "csr", columns, rows, values).t()
    # PyTorch makes no CSR tensor of complex values that need a gradient. Its sums need sorted indices.
    order = np.lexsort((columns, rows))
    parts = (part[tensors.array(order)] for part in (values.real, values.imag))
    first, second = (sparse_tensor(tensors, layout, rows[order], columns[order], part, SIZE) for part in parts)
    return first.to(values.dtype) + 1j * second


def chains(torch, real, scale, weights):
    """Each takes a real and a complex matrix, both sparse or both dense."""
    return {
        "as it is": lambda r, c: c,
        "conjugate": lambda r, c: c.conj(),
        "adjoint": lambda r, c: c.t().conj(),
        "number": lambda r, c: -(1 + 2j) * c.clone(),
        "real scale": lambda r, c: real * c,
        "complex scale": lambda r, c: scale * c * scale.conj().exp(),
        "divide": lambda r, c: c / scale,
        "scale rows": lambda r, c: weights.exp()[:, None] * c,
        "real to complex": lambda r, c: r.to(torch.complex128),
        "real times number": lambda r, c: (1 + 1j) * r,
        "real times scale": lambda r, c: scale * r,
        "sum": lambda r, c: c + 0.1j * r.to(c.dtype) + c,
        "real sum": lambda r, c: c + 0.1 * r,
        "difference": lambda r, c: c - 0.1j * c,
        "elementwise": lambda r, c: c * c.conj() + c,
        "coalesce": lambda r, c: c.coalesce() if c.is_sparse else c,
    }


@pytest.mark.parametrize("layout", ["csr", "csc", "coo"])
@pytest.mark.parametrize("chain", list(chains(None, None, None, None)))
def test_three_derivatives_through_sparse_tensors(tensors, layout, chain):
    torch, (rows, columns, values) = tensors.module, scrambled_entries(np.random.default_rng(0), SIZE, False)
    arrays = np.array(1.3), np.array(1.1 + 0.5j), complex_random(SIZE) / 4, complex_random(SIZE)
    inputs = [leaf(tensors, array) for array in (*arrays, values, values + 0.3j * random(len(values)))]
    change, b = chains(torch, *inputs[:3])[chain], inputs[3]
    dense = change(*(dense_tensor(tensors, rows, columns, own, SIZE) for own in inputs[4:]))
    r = sparse_tensor(tensors, layout, rows, columns, inputs[4], SIZE)
    c = complex_tensor(tensors, layout, rows, columns, inputs[5])
    try:
        sparse = change(r, c)
    except RuntimeError:
        pytest.skip("PyTorch lacks the operation for this layout")
    if not torch.allclose(sparse.detach().to_dense().to(dense.dtype), dense):
        pytest.skip("PyTorch gets the operation wrong for unsorted indices")
    found = derivatives(tensors, loss_of(CALLS["solve"](sparse, b)), inputs)
    torch.testing.assert_close(found, derivatives(tensors, loss_of(torch.linalg.solve(dense, b)), inputs))


def test_a_coo_tensor_under_transforms(tensors):
    torch, layouts = tensors.module, []
    rows, columns, values = scrambled_entries(np.random.default_rng(0), SIZE)
    inputs = tensors.array(values + 0.3j * random(len(values))), tensors.array(complex_random(SIZE))
    torch.func.vjp(lambda x: layouts.append(x.to_sparse().layout) or x, tensors.array(values))
    if layouts != [torch.sparse_coo]:
        pytest.skip("in this PyTorch, torch.func takes no COO tensors")

    def function(values, b):
        a = sparse_tensor(tensors, "coo", columns, rows, values, SIZE)
        return loss_of(CALLS["solve"]((0.5j * (a + a)).t().coalesce(), b))

    def reference(values, b):
        return loss_of(torch.linalg.solve(1j * dense_tensor(tensors, rows, columns, values, SIZE), b))

    torch.testing.assert_close(*(torch.func.grad(f, (0, 1))(*inputs) for f in (function, reference)))


def test_a_sparse_b(tensors):
    a, (rows, columns, values) = complex_general(2), scrambled_entries(np.random.default_rng(0), SIZE)
    values, dense = leaf(tensors, values + 1j * random(len(values))), tensors.array(a.toarray())
    found = CALLS["solve"](a, sparse_tensor(tensors, "coo", rows, columns, values, SIZE))
    expected = tensors.module.linalg.solve(dense, dense_tensor(tensors, rows, columns, values, SIZE))
    tensors.module.testing.assert_close(*(derivatives(tensors, loss_of(x), [values], 2) for x in (found, expected)))


@pytest.mark.parametrize("dtype", [np.complex64, np.complex128])
def test_a_change_of_an_imaginary_part_in_place_is_refused(tensors, dtype):
    a = complex_general(3)
    values, solver = leaf(tensors, a.data.astype(dtype)), headrace.Solver(a)
    solver.update_values(values)
    values.data[-1] += 1j
    with pytest.raises(headrace.InputError, match="changed in place"):
        solver.solve(tensors.array(random(9)))
