"""Forward mode, torch.func and vectorized Jacobians."""

import numpy as np
import pytest
import scipy.sparse as sp
import scipy.sparse.linalg as linalg
from derivatives import CALLS, dense_call, dense_tensor, scrambled_entries, sparse_tensor
from systems import convection, poisson, random, to_host

import headrace

pytestmark = pytest.mark.filterwarnings("ignore:Sparse")
SIZE = 3
ROWS, COLUMNS, VALUES = scrambled_entries(np.random.default_rng(1), SIZE)


def dual(torch, function, *inputs):
    """The tangent of the function, in a fixed direction."""
    forward_ad = torch.autograd.forward_ad
    with forward_ad.dual_level():
        return forward_ad.unpack_dual(function(*(forward_ad.make_dual(x, x.detach().cos()) for x in inputs))).tangent


def transforms(torch):
    """Each takes a function of the matrix's values and a vector, and those two."""
    func, functional, both = torch.func, torch.autograd.functional, (0, 1)

    def scalar(f):
        return lambda *inputs: f(*inputs).sin().sum()

    def gradient(f):
        return lambda *inputs: torch.cat(
            [g.flatten() for g in torch.autograd.grad(f(*inputs).sin().sum(), inputs, create_graph=True)]
        )

    def leaves(*inputs):
        return [x.clone().requires_grad_() for x in inputs]

    def batch(x):
        return torch.stack([x, 2 * x, x + x.cos() / 9], dim=-1)

    return {
        "dual": lambda f, v, b: dual(torch, f, v, b),
        "dual of A": lambda f, v, b: dual(torch, lambda v: f(v, b), v),
        "dual of b": lambda f, v, b: torch.no_grad()(dual)(torch, lambda b: f(v, b), b),
        "dual of gradient": lambda f, v, b: dual(torch, gradient(f), *leaves(v, b)),
        "gradient of dual": lambda f, v, b: gradient(lambda v, b: dual(torch, f, v, b))(*leaves(v, b)),
        "jvp": lambda f, v, b: func.jvp(f, (v, b), (v.cos(), b.cos())),
        "vjp": lambda f, v, b: func.vjp(f, v, b)[1](b.cos()),
        "grad": lambda f, v, b: func.grad(scalar(f), both)(v, b),
        "grad of grad": lambda f, v, b: func.grad(scalar(func.grad(scalar(f))), both)(v, b),
        "backward of grad": lambda f, v, b: gradient(func.grad(scalar(f)))(*leaves(v, b)),
        "jacrev": lambda f, v, b: func.jacrev(f, both)(v, b),
        "jacfwd": lambda f, v, b: func.jacfwd(f, both)(v, b),
        "hessian": lambda f, v, b: func.hessian(scalar(f), both)(v, b),
        "jacfwd of jacfwd": lambda f, v, b: func.jacfwd(func.jacfwd(f, both), both)(v, b),
        "jacrev of jacfwd": lambda f, v, b: func.jacrev(func.jacfwd(f, both), both)(v, b),
        "jacrev of jacrev": lambda f, v, b: func.jacrev(func.jacrev(f, both), both)(v, b),
        "vmap of b": lambda f, v, b: func.vmap(f, (None, -1))(v, batch(b)),
        "vmap of A": lambda f, v, b: func.vmap(f, (-1, None))(batch(v), b),
        "vmap of vmap": lambda f, v, b: func.vmap(func.vmap(f, -1), (-1, None))(batch(batch(v)), batch(b)),
        "vmap of grad": lambda f, v, b: func.vmap(func.grad(scalar(f), both), -1)(batch(v), batch(b)),
        "backward of vmap": lambda f, v, b: gradient(func.vmap(f, -1))(*leaves(batch(v), batch(b))),
        "vectorized": lambda f, v, b: functional.hessian(scalar(f), (v, b), vectorize=True),
        "vectorized forward": lambda f, v, b: functional.jacobian(f, (v, b), vectorize=True, strategy="forward-mode"),
        "backward of vectorized": lambda f, v, b: gradient(
            lambda *inputs: functional.jacobian(scalar(f), inputs, create_graph=True, vectorize=True)[1]
        )(*leaves(v, b)),
    }


def check(tensors, name, function, shape=(SIZE,), only=None):
    """Compares function(values, b) with dense algebra under every transform."""
    torch, inputs = tensors.module, (tensors.array(VALUES), tensors.array(random(*shape)))

    def reference(values, b):
        return dense_call(torch, name)(dense_tensor(tensors, ROWS, COLUMNS, values, SIZE), b)

    for title, transform in transforms(torch).items():
        if only is None or title in only:
            found, expected = transform(function, *inputs), transform(reference, *inputs)
            torch.testing.assert_close(found, expected, msg=lambda text, title=title: f"{title}: {text}")


@pytest.mark.parametrize("name", CALLS)
def test_a_dense_matrix(tensors, name):
    check(tensors, name, lambda values, b: CALLS[name](dense_tensor(tensors, ROWS, COLUMNS, values, SIZE), b))


@pytest.mark.parametrize("shape", [(SIZE,), (SIZE, 2)])
@pytest.mark.parametrize("name", ["solve", "product"])
def test_new_values(tensors, name, shape):
    matrix = headrace.Matrix(tensors.matrix(sp.coo_array((VALUES, (ROWS, COLUMNS)))))
    solver = headrace.Solver(matrix)

    def function(values, b):
        solver.update_values(values)
        return matrix @ b if name == "product" else solver.solve(b, rtol=1e-13).x

    check(tensors, name, function, shape)


@pytest.mark.parametrize("name", CALLS)
def test_a_coo_tensor_in_reverse_mode(tensors, name):
    torch, layouts = tensors.module, []
    torch.func.vjp(lambda x: layouts.append(x.to_sparse().layout) or x, tensors.array(VALUES))
    if layouts != [torch.sparse_coo]:
        pytest.skip("in this PyTorch, torch.func takes no COO tensors")

    def function(values, b):
        a = sparse_tensor(tensors, "coo", COLUMNS, ROWS, values, SIZE)
        return CALLS[name]((-0.5 * (-a.clone() - a)).t().coalesce(), b)

    check(tensors, name, function, only=("vjp", "grad", "grad of grad", "backward of grad", "jacrev", "vmap of b"))


@pytest.mark.parametrize("layout", ["scipy", "csr", "csc", "coo"])
@pytest.mark.parametrize("name", CALLS)
def test_a_constant_sparse_matrix(tensors, name, layout):
    torch, a = tensors.module, convection(2)
    matrix, dense = a if layout == "scipy" else tensors.matrix(a.asformat(layout)), tensors.array(a.toarray())
    inputs = tensors.array(random(4)), tensors.array(random(4, seed=1))
    for title in ("dual", "jvp", "hessian", "vmap of grad", "vectorized"):
        found = transforms(torch)[title](lambda v, b: CALLS[name](matrix, v * b), *inputs)
        expected = transforms(torch)[title](lambda v, b: dense_call(torch, name)(dense, v * b), *inputs)
        torch.testing.assert_close(found, expected)


def test_a_rectangular_product_in_single_precision(tensors):
    torch, a = tensors.module, sp.csr_array(convection(2)[:3], dtype=np.float32)
    matrix, inputs = headrace.Matrix(tensors.matrix(a)), (tensors.array(a.data), tensors.array(np.float32(random(4))))
    places = tensors.array(np.eye(12, dtype=np.float32)[np.ravel_multi_index(a.nonzero(), a.shape)])

    def function(values, x):
        matrix.update_values(values)
        return matrix @ x

    for title in ("dual", "hessian", "vmap of A"):
        expected = transforms(torch)[title](lambda values, x: (values @ places).reshape(3, 4) @ x, *inputs)
        torch.testing.assert_close(transforms(torch)[title](function, *inputs), expected, rtol=1e-4, atol=1e-4)


def test_members_of_a_batch_may_differ_in_their_zeros(tensors):
    torch, b = tensors.module, tensors.array(random(4))
    batch = tensors.array(np.stack([np.eye(4), poisson(2).toarray(), convection(2).toarray()]))
    found = torch.func.vmap(lambda a: CALLS["solve"](a, b))(batch)
    torch.testing.assert_close(found, torch.linalg.inv(batch) @ b)


def test_a_result_under_vmap_is_the_worst_members(tensors):
    solver, results = headrace.Solver(poisson(10), precond="none"), []

    def solve(b):
        results.append(solver.solve(b, maxiter=2))
        return results[-1].x

    tensors.module.func.vmap(solve)(tensors.array(random(2, 100, 2) * [[[0, 0]], [[0, 1]]]))
    assert not results[0].converged and [column.converged for column in results[0].columns] == [True, False]


def test_guesses_and_hints_may_be_transformed_too(tensors):
    torch, a, b = tensors.module, poisson(2), tensors.array(random(4))
    inverse, m = tensors.array(np.linalg.inv(a.toarray())), tensors.matrix(sp.eye_array(4, format="csr"))
    for function in (
        lambda v, b: headrace.solve(a, v * b, x0=b, rtol=1e-13, near_null=v.exp()).x,
        lambda v, b: headrace.solve(a, v * b, rtol=1e-13, coordinates=v[:, None]).x,
        lambda v, b: headrace.cg(a, v * b, "Mb", M=m, rtol=1e-13)[0],
    ):
        for title in ("dual", "hessian", "vmap of grad"):
            expected = transforms(torch)[title](lambda v, b: inverse @ (v * b), b, b)
            torch.testing.assert_close(transforms(torch)[title](function, b, b), expected)
    guesses = tensors.array(random(3, 4))
    torch.testing.assert_close(torch.func.vmap(lambda x0: headrace.solve(a, b, x0, atol=99).x)(guesses), guesses)


def test_constants_inside_a_transform(tensors):
    a, b = tensors.matrix(poisson(2)), tensors.array(np.ones(4))
    for constant in (*(lambda f=f: f(a, b) for f in CALLS.values()), lambda: headrace.cg(a, b, callback=len)[0]):
        found = tensors.module.func.grad(lambda x, constant=constant: x @ constant())(b)
        np.testing.assert_allclose(to_host(found), to_host(constant()))


def test_a_tangent_is_never_dropped_silently(tensors):
    a, b = poisson(2), tensors.array(random(4))
    for call in (
        lambda b: headrace.cg(linalg.aslinearoperator(a), b),
        lambda b: headrace.cg(a, b, callback=len),
        lambda b: headrace.solve(b.diag(), random(4)),
    ):
        with pytest.raises(headrace.InputError, match="gradient"):
            dual(tensors.module, call, b)


@pytest.mark.parametrize("name", CALLS)
def test_a_trace_is_refused(tensors, name):
    with pytest.raises(headrace.InputError, match="use torch.func.jvp"):
        tensors.module.func.linearize(lambda b: CALLS[name](poisson(2), b), tensors.array(random(4)))


def test_a_tangent_solve_that_fails_warns(tensors):
    with pytest.warns(RuntimeWarning, match="tangent did not converge"):
        dual(tensors.module, lambda b: headrace.solve(poisson(10), b, maxiter=2).x, tensors.array(random(100)))


@pytest.mark.parametrize("layout", ["csr", "csc", "coo"])
def test_what_a_sparse_gradient_cannot_hold_is_refused(tensors, layout):
    torch, values, b = tensors.module, tensors.array(VALUES).requires_grad_(), tensors.array(random(SIZE))

    def solve(values, b=b):
        return CALLS["solve"](sparse_tensor(tensors, layout, ROWS, COLUMNS, values, SIZE), b)

    with pytest.raises(headrace.InputError, match="vectorize.*update_values"):
        torch.autograd.functional.jacobian(solve, values, vectorize=True)
    with pytest.raises(headrace.InputError, match="tangent.*update_values"):
        dual(torch, lambda b: torch.autograd.grad(solve(values, b).sum(), values)[0], b)
