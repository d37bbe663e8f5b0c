import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import scipy.sparse as sp
from conftest import skip_or_fail
from systems import complex_general, complex_random, convection, hermitian, poisson, random

import headrace

# The other tests need the card's memory too.
os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
jax = pytest.importorskip("jax")
sparse = pytest.importorskip("jax.experimental.sparse")
jnp = jax.numpy


@pytest.fixture(autouse=True, params=["cpu", "cuda"])
def device(request):
    try:
        chosen = jax.devices(request.param)[0]
    except RuntimeError:
        skip_or_fail("JAX has no GPU", "HEADRACE_REQUIRE_GPU")
    with jax.default_device(chosen), jax.enable_x64(True):
        yield chosen


def bcsr(a):
    return sparse.BCSR.from_scipy_sparse(a)


def bcoo(a):
    """Shuffled, with each entry in two halves, and with padding whose values must not count."""
    a = a.tocoo()
    size = a.shape[0]
    pairs = np.vstack([np.stack([a.row, a.col], 1)] * 2 + [[[size, size], [0, size], [size + 5, 1]]])
    values = np.concatenate([a.data / 4, 3 * a.data / 4, np.full(3, 7, a.dtype)])
    order = np.random.default_rng(0).permutation(len(values))
    return sparse.BCOO((jnp.array(values[order]), jnp.array(pairs[order])), shape=a.shape)


def padded_bcsr(a):
    return sparse.BCSR.fromdense(jnp.array(a.toarray()), nse=a.nnz + 4)


forms = pytest.mark.parametrize("form", [bcsr, bcoo, padded_bcsr])


def with_values(a, values):
    rest = (a.indices, a.indptr) if isinstance(a, sparse.BCSR) else (a.indices,)
    return type(a)((values, *rest), shape=a.shape)


def own_and_dense(a, **options):
    return (
        lambda values, b: headrace.jax.solve(with_values(a, values), b, **options),
        lambda values, b: jnp.linalg.solve(with_values(a, values).todense(), b),
    )


def assert_close(found, expected, tolerance=1e-6):
    for one, other in zip(jax.tree.leaves(found), jax.tree.leaves(expected), strict=True):
        assert (one.shape, one.dtype) == (other.shape, other.dtype)
        np.testing.assert_allclose(one, other, rtol=0, atol=tolerance * np.abs(other).max())


@forms
@pytest.mark.parametrize("make", [poisson, convection, hermitian, complex_general])
@pytest.mark.parametrize("b", [random(36), random(36, 3), complex_random(36)], ids=["one", "three", "complex"])
def test_solves_where_the_arrays_are(form, make, b, device):
    a = make(6)
    for solve in (headrace.jax.solve, jax.jit(headrace.jax.solve)):
        x = solve(form(a), b)
        assert x.devices() == {device}
        assert_close(x, np.linalg.solve(a.toarray(), b))


@forms
@pytest.mark.parametrize("make, fill", [(poisson, random), (convection, complex_random), (complex_general, random)])
def test_derivatives_are_those_of_a_dense_solve(form, make, fill):
    a, b = form(make(4)), jnp.array(fill(16, 2))
    tangents = (jnp.array(random(a.nse, seed=1), a.dtype), jnp.array(fill(16, 2, seed=2)))

    def derivatives(solve):
        def loss(values, b):
            return (abs(solve(values, b) - 1) ** 2).sum()

        gradient = jax.grad(loss, (0, 1))
        return jax.jvp(solve, (a.data, b), tangents), jax.jvp(gradient, (a.data, b), tangents)

    assert_close(*(jax.jit(derivatives, static_argnums=0)(solve) for solve in own_and_dense(a)))


@pytest.mark.parametrize("jacobian", ["jacfwd", "jacrev"])
@pytest.mark.parametrize("method", ["auto", "direct", "gmres"])
def test_jacobians(jacobian, method):
    a, b = bcsr(convection(3)), jnp.array(random(9))
    assert_close(*(getattr(jax, jacobian)(solve, (0, 1))(a.data, b) for solve in own_and_dense(a, method=method)))


@forms
@pytest.mark.parametrize("outer", [(0, None), (None, 0), (0, 0)])
@pytest.mark.parametrize("inner", [(0, None), (None, 0), (0, 0)])
def test_vmap_over_values_and_b_in_any_nesting(form, outer, inner):
    a = form(convection(3))
    shapes = [[length for length, axes in ((2, outer), (3, inner)) if axes[i] == 0] for i in (0, 1)]
    values, b = a.data * (1 + 0.05 * random(*shapes[0], a.nse)), jnp.array(random(*shapes[1], 9, 2))
    assert_close(*(jax.vmap(jax.vmap(solve, inner), outer)(values, b) for solve in own_and_dense(a)))


@pytest.mark.parametrize("kind", ["BCSR", "BCOO"])
def test_vmap_over_matrices_of_different_patterns(kind):
    dense = jnp.array([poisson(3).toarray(), np.eye(9) + np.eye(9, k=4), convection(3).toarray()])
    x = jax.vmap(headrace.jax.solve, (0, None))(getattr(sparse, kind).fromdense(dense, n_batch=1), random(9))
    assert_close(x, np.linalg.solve(dense, random(9)))


@forms
def test_a_kept_solver_never_answers_for_another_matrix(form):
    first = convection(20)
    order = np.random.default_rng(0).permutation(400)
    others = [first * 3, sp.csr_array(first.T), first[order][:, order], first, first + sp.eye_array(400)]
    for a in [first, *others, *(poisson(20) + sp.eye_array(400, k=k) / 99 for k in range(2, 12)), first]:
        assert_close(headrace.jax.solve(form(a), random(400)), np.linalg.solve(a.toarray(), random(400)))
    headrace.release_memory()
    assert_close(headrace.jax.solve(form(first), random(400)), np.linalg.solve(first.toarray(), random(400)))


def test_in_a_loop_and_from_several_threads(device):
    a, b = convection(8), random(64)

    def run(scale):
        with jax.default_device(device), jax.enable_x64(True):
            matrix = bcsr(scale * a)
            return jax.lax.fori_loop(0, 3, lambda _, x: headrace.jax.solve(matrix, x), jnp.array(b))

    with ThreadPoolExecutor(4) as pool:
        for scale, x in enumerate(pool.map(run, range(1, 5)), 1):
            assert_close(x, np.linalg.matrix_power(np.linalg.inv(scale * a.toarray()), 3) @ b)


@pytest.mark.parametrize(
    "a_type, b_type, x_type",
    [
        ("float32", "float32", "float32"),
        ("float32", "float64", "float64"),
        ("float32", "complex64", "complex64"),
        ("complex64", "float64", "complex128"),
        ("int32", "int32", "float64"),
        ("float16", "float16", "float32"),
    ],
)
def test_types_follow_jax(a_type, b_type, x_type):
    a, b = poisson(5), np.arange(25)
    matrix = sparse.BCOO.fromdense(jnp.array(a.toarray(), a_type), index_dtype="uint8")
    x = headrace.jax.solve(matrix, jnp.array(b, b_type))
    assert_close(x, np.linalg.solve(a.toarray(), b).astype(x_type), 1e-5)


def test_single_precision_as_jax_comes():
    with jax.enable_x64(False):
        a, b = bcsr(convection(6).astype("float32")), jnp.array(random(36))
        found, expected = (jax.grad(lambda v, solve=solve: solve(v, b).sum())(a.data) for solve in own_and_dense(a))
        assert_close(found, expected, 1e-4)


def test_coordinates_and_empty_arrays():
    a = sp.csr_array(sp.kron(poisson(6), np.array([[2.0, 1], [1, 2]])))
    points = np.indices((6, 6)).reshape(2, -1).T
    x = headrace.jax.solve(bcsr(a), random(72), precond="amg", coordinates=points)
    assert_close(x, np.linalg.solve(a.toarray(), random(72)))
    assert headrace.jax.solve(bcsr(a), np.zeros((72, 0))).shape == (72, 0)
    assert jax.vmap(headrace.jax.solve, (None, 0))(bcsr(a), np.zeros((0, 72))).shape == (0, 72)


@pytest.mark.parametrize(
    "change, message",
    [
        ({"A": np.eye(9)}, "BCSR or a BCOO"),
        ({"A": lambda: bcsr(poisson(3)[:8])}, "square"),
        ({"A": lambda: sparse.BCOO.fromdense(jnp.eye(9), n_dense=1)}, "sparse in both"),
        ({"b": np.ones(8)}, "9 rows"),
        ({"coordinates": np.ones(9)}, "a row of real numbers"),
        ({"maxiter": -1}, "negative"),
    ],
)
def test_wrong_shapes_are_refused_while_tracing(change, message):
    arguments = {name: value() if callable(value) else value for name, value in change.items()}
    with pytest.raises(headrace.InputError, match=message):
        headrace.jax.solve(**{"A": bcsr(poisson(3)), "b": np.ones(9)} | arguments)


def test_a_failure_raises_and_the_next_solve_works():
    a = bcsr(poisson(9))
    cases = [
        ("not finite|NaN|nan", a, np.full(81, np.nan), {}),
        ("not finite|NaN|nan", with_values(a, a.data.at[3].set(np.nan)), random(81), {}),
        ("iterations", a, random(81), {"precond": "none", "maxiter": 2}),
        ("unknown method", a, random(81), {"method": "best"}),
        ("singular|no solution", bcsr(sp.csr_array(np.ones((2, 2)))), np.array([1.0, 2]), {}),
        ("negative index", sparse.BCOO((jnp.ones(1), jnp.array([[0, -1]])), shape=(1, 1)), np.ones(1), {}),
        ("last row ends", sparse.BCSR((jnp.ones(1), jnp.array([0]), jnp.array([0, 9])), shape=(1, 1)), np.ones(1), {}),
    ]
    for message, matrix, b, options in cases:
        with pytest.raises(Exception, match=f"Headrace: .*({message})"):
            headrace.jax.solve(matrix, b, **options).block_until_ready()
        assert_close(headrace.jax.solve(a, random(81)), np.linalg.solve(poisson(9).toarray(), random(81)))


def test_jax_is_loaded_only_on_use():
    code = "import sys, headrace; assert 'jax' not in sys.modules; headrace.jax.solve; assert 'jax' in sys.modules"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
