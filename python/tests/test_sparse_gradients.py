"""Derivatives pass through PyTorch's sparse tensors, whatever was done to them."""

import copy
import gc
import pickle
import weakref

import numpy as np
import pytest
import scipy.sparse as sp
from derivatives import CALLS, dense_call, dense_tensor, derivatives, scrambled_entries, sparse_tensor
from systems import poisson, random, to_host

import headrace

pytestmark = pytest.mark.filterwarnings("ignore:Sparse")
SIZE = 5


@pytest.fixture(params=["csr", "csc", "coo"])
def layout(request):
    return request.param


def twins(tensors, layout, duplicates=True):
    """Values that need a gradient, and a sparse and a dense tensor of them."""
    rows, columns, values = scrambled_entries(np.random.default_rng(0), SIZE, duplicates)
    values = tensors.array(values).requires_grad_()
    sparse = sparse_tensor(tensors, layout, rows, columns, values, SIZE)
    return values, sparse, dense_tensor(tensors, rows, columns, values, SIZE)


def loss_of(tensors, a):
    b, torch = tensors.array(random(SIZE)), tensors.module
    return (torch.linalg.solve(a, b) if a.layout == torch.strided else CALLS["solve"](a, b)).sin().sum()


def test_hessian_of_a_reciprocal(tensors, layout):
    def reciprocal(value):
        a = sparse_tensor(tensors, layout, np.array([0]), np.array([0]), value, 1)
        return headrace.solve(a, tensors.array(np.ones(1))).x.sum()

    assert tensors.module.autograd.functional.hessian(reciprocal, tensors.array(np.ones(1))).item() == pytest.approx(2)


@pytest.mark.parametrize("change", [lambda a: a, lambda a: a.clone(), lambda a: 1.0 * a, lambda a: a.double()])
def test_unsorted_row_keeps_its_order(tensors, change):
    values = tensors.array(np.float32([1, 4, 1, 3])).requires_grad_()
    a = tensors.module.sparse_csr_tensor(tensors.array([0, 2, 4]), tensors.array([1, 0, 0, 1]), values, (2, 2))
    headrace.solve(change(a), tensors.array([1.0, 2.0])).x.sum().backward()
    np.testing.assert_allclose(121 * to_host(values.grad), [-14, -2, -3, -21], rtol=1e-5)


def operations(tensors, scale, weights):
    """Each takes the latest tensor and an earlier one, sparse or dense."""
    torch = tensors.module

    def if_sparse(function):
        return lambda a, _: a if a.layout == torch.strided else function(a)

    return {
        "clone": lambda a, _: a.clone(),
        "number": lambda a, _: 1.5 * a,
        "in place": lambda a, _: a.clone().mul_(0.7),
        "scale": lambda a, _: scale * a,
        "scale after": lambda a, _: a * scale.exp(),
        "divide": lambda a, _: a / scale,
        "scale rows": lambda a, _: weights.exp()[:, None] * a,
        "negate": lambda a, _: -a,
        "float": lambda a, _: a.float().double(),
        "host": lambda a, _: a.to("cpu", copy=True).to(tensors.device),
        "t": lambda a, _: a.t(),
        "mT": lambda a, _: a.mT,
        "twice": lambda a, _: a + a,
        "add": lambda a, other: a + 0.1 * other,
        "subtract": lambda a, other: a - 0.1 * other,
        "symmetrize": lambda a, _: a + a.t(),
        "elementwise": lambda a, other: a * other.to_sparse(layout=a.layout) if a.layout != other.layout else a * other,
        "coalesce": if_sparse(lambda a: a.coalesce()),
        "coo": if_sparse(lambda a: a.to_sparse_coo()),
        "csr": if_sparse(lambda a: a.to_sparse_csr()),
        "csc": if_sparse(lambda a: a.to_sparse_csc()),
    }


@pytest.mark.parametrize("seed", range(40))
def test_three_derivatives_through_random_chains(tensors, layout, seed):
    torch, rng = tensors.module, np.random.default_rng([seed, *layout.encode()])
    inputs = [tensors.array(array).requires_grad_() for array in (np.array(1.3), random(SIZE) / 4, random(SIZE))]
    (scale, weights, b), index, pairs = inputs, rng.choice([np.int32, np.int64]), []
    for _ in range(2):
        rows, columns, values = scrambled_entries(rng, SIZE, duplicates=rng.random() < 0.5)
        values = tensors.array(values).requires_grad_(bool(rng.random() < 0.8))
        inputs += [values] if values.requires_grad else []
        sparse = sparse_tensor(tensors, layout, rows, columns, values, SIZE, index)
        pairs.append((sparse, dense_tensor(tensors, rows, columns, values, SIZE)))

    choices, chain = operations(tensors, scale, weights), []
    for name in rng.choice(list(choices), 1 + seed % 8):
        arguments = zip(pairs[-1], pairs[rng.integers(len(pairs))], strict=True)
        try:
            sparse, dense = (choices[name](*both) for both in arguments)
        except RuntimeError:
            continue
        # PyTorch lacks some operations for a layout, and gets others wrong with unsorted indices.
        if torch.allclose(sparse.detach().to_dense(), dense, rtol=1e-5) and torch.linalg.cond(dense) < 100:
            pairs.append((sparse, dense))
            chain.append(str(name))

    # The second call shares part of the first one's graph.
    calls = list(zip(rng.choice(list(CALLS), 2), (pairs[-1], pairs[rng.integers(len(pairs))]), strict=True))
    found = sum(CALLS[name](sparse, b).sin().sum() for name, (sparse, _) in calls)
    expected = sum(dense_call(torch, name)(dense, b).sin().sum() for name, (_, dense) in calls)
    found, expected = (derivatives(tensors, loss, inputs) for loss in (found, expected))
    for ours, theirs in zip(found, expected, strict=True):
        largest = max(gradient.abs().max().item() for gradient in theirs)
        tolerance = max(largest, 1) * (1e-3 if "float" in chain else 1e-8)
        torch.testing.assert_close(ours, theirs, rtol=0, atol=tolerance, msg=lambda text: f"{chain}: {text}")


@pytest.mark.parametrize("duplicates", [False, True])
@pytest.mark.parametrize("change", [lambda a: a, lambda a: -2 * a.t()], ids=["as it is", "changed"])
def test_a_sparse_leaf(tensors, layout, duplicates, change):
    torch, (_, sparse, dense) = tensors.module, twins(tensors, layout, duplicates)
    sparse, dense = sparse.detach().requires_grad_(), dense.detach().requires_grad_()
    is_stored = dense != 0
    found = derivatives(tensors, loss_of(tensors, change(sparse)), [sparse], orders=2)
    torch.testing.assert_close(found, derivatives(tensors, loss_of(tensors, change(dense * is_stored)), [dense], 2))
    for count in (1, 2):
        (loss_of(tensors, change(sparse)) + loss_of(tensors, change(sparse))).backward()
        assert type(sparse.grad) is torch.Tensor and sparse.grad.layout == sparse.layout
        torch.testing.assert_close(sparse.grad.to_dense(), 2 * count * found[0][0])


def test_an_unsorted_leaf_has_its_gradient_in_its_own_order(tensors):
    a = tensors.matrix(sp.csr_array(([1.0, 4, 1, 3], [1, 0, 0, 1], [0, 2, 4]))).requires_grad_()
    headrace.solve(a, tensors.array([1.0, 2.0])).x.sum().backward()
    np.testing.assert_allclose(121 * to_host(a.grad.values()), [-14, -2, -3, -21])


def test_each_tensor_on_the_way_has_its_own_gradient(tensors, layout):
    torch, (_, sparse, dense) = tensors.module, twins(tensors, layout)
    (expected,) = torch.autograd.grad(loss_of(tensors, 2 * dense), dense)
    loss = loss_of(tensors, 2 * sparse)
    (found,) = torch.autograd.grad(loss, sparse, retain_graph=True)
    sparse.retain_grad()
    loss.backward()
    for gradient in (found, sparse.grad, copy.deepcopy(found), pickle.loads(pickle.dumps(found))):
        torch.testing.assert_close(gradient.to_dense(), expected * (dense != 0))


def stored_values(a):
    return (a.coalesce() if a.is_sparse else a).values()


@pytest.mark.parametrize("use", ["values", "to_dense"])
def test_pytorch_uses_the_same_tensor(tensors, layout, use):
    values, sparse, dense = twins(tensors, layout, duplicates=False)
    penalty = (stored_values(sparse) if use == "values" else sparse.to_dense()).square().sum()
    (found,) = tensors.module.autograd.grad(loss_of(tensors, sparse) + penalty, values)
    (expected,) = tensors.module.autograd.grad(loss_of(tensors, dense) + dense.square().sum(), values)
    tensors.module.testing.assert_close(found, expected)


@pytest.mark.parametrize("way", ["clone", "values", "to_dense"])
def test_values_that_were_read_from_a_sparse_tensor(tensors, layout, way):
    values, sparse, dense = twins(tensors, layout, duplicates=way != "values" or layout == "coo")
    sparse = sparse.coalesce() if sparse.is_sparse else sparse
    solver = headrace.Solver(sparse.detach().to_dense() if way == "to_dense" else sparse.detach())
    solver.update_values(2 * getattr(sparse, way)())
    found = solver.solve(tensors.array(random(SIZE)), rtol=1e-13).x.sin().sum()
    expected = loss_of(tensors, 2 * dense)
    tensors.module.testing.assert_close(*(derivatives(tensors, loss, [values]) for loss in (found, expected)))


def test_a_dense_sum_with_a_scaled_sparse_tensor(tensors, layout):
    values, sparse, dense = twins(tensors, layout)
    scale, shift = tensors.array(np.array(1.5)).requires_grad_(), tensors.array(np.eye(SIZE))
    pair = [shift + scale * -a for a in (sparse, dense)]
    found, expected = CALLS["solve"](pair[0], shift[0]).sum(), tensors.module.linalg.solve(pair[1], shift[0]).sum()
    tensors.module.testing.assert_close(*(derivatives(tensors, loss, [values, scale], 2) for loss in (found, expected)))


def test_the_terms_of_a_sum_accumulate_their_own_gradients(tensors, layout):
    a = poisson(2).tocoo()
    pair = [tensors.array(a.data).requires_grad_() for _ in range(2)]
    for _ in range(2):
        first, second = (sparse_tensor(tensors, "coo", a.row, a.col, values, 4) for values in pair)
        total = (first + second).to_sparse(layout=getattr(tensors.module, f"sparse_{layout}"))
        CALLS["product"](total, tensors.array(np.ones(4))).sum().backward()
    np.testing.assert_array_equal([to_host(values.grad) for values in pair], 2)


def test_a_sparse_tensor_made_of_a_dense_one(tensors, layout):
    dense = twins(tensors, layout)[2].detach().requires_grad_()
    found = loss_of(tensors, dense.to_sparse(layout=getattr(tensors.module, f"sparse_{layout}")))
    expected = loss_of(tensors, dense * (dense != 0))
    tensors.module.testing.assert_close(*(derivatives(tensors, loss, [dense]) for loss in (found, expected)))


@pytest.mark.parametrize("function", ["abs", "relu"])
@pytest.mark.parametrize("convert", ["clone", "to_sparse_coo"])
def test_a_function_of_unsorted_entries(tensors, layout, function, convert):
    torch, (values, sparse, dense) = tensors.module, twins(tensors, layout, duplicates=False)
    pair = getattr(sparse, convert)(), dense
    torch.testing.assert_close(*(torch.autograd.grad(loss_of(tensors, getattr(a, function)()), values) for a in pair))


@pytest.mark.filterwarnings("ignore:Anomaly")
def test_anomaly_detection_finds_nothing(tensors, layout):
    torch, (values, sparse, dense) = tensors.module, twins(tensors, layout)
    with torch.autograd.detect_anomaly():
        torch.testing.assert_close(*(torch.autograd.grad(loss_of(tensors, -a), values) for a in (sparse, dense)))


def test_a_step_without_a_second_derivative_is_refused(tensors):
    class Opaque(tensors.module.autograd.Function):
        @staticmethod
        def forward(ctx, a):
            return a.clone()

        @staticmethod
        def backward(ctx, gradient):
            return gradient.detach()

    values, sparse, _ = twins(tensors, "coo")
    with pytest.raises(headrace.InputError, match="no second derivative of Opaque"):
        derivatives(tensors, loss_of(tensors, Opaque.apply(sparse)), [values])


def test_values_of_duplicates_are_refused(tensors):
    _, sparse, _ = twins(tensors, "csr")
    with pytest.raises(headrace.InputError, match="use the values that the tensor was made of"):
        (loss_of(tensors, sparse) + sparse.values().square().sum()).backward()


def test_a_checkpoint(tensors, layout):
    from torch.utils.checkpoint import checkpoint

    rows, columns, values = scrambled_entries(np.random.default_rng(0), SIZE)
    values = tensors.array(values).requires_grad_()

    def loss(values):
        return loss_of(tensors, values.sum() * sparse_tensor(tensors, layout, rows, columns, values, SIZE))

    found = checkpoint(loss, values, use_reentrant=False)
    tensors.module.testing.assert_close(*(derivatives(tensors, y, [values], 2) for y in (found, loss(values))))


def test_the_graph_is_freed(tensors, layout):
    values, sparse, _ = twins(tensors, layout)
    derivatives(tensors, loss_of(tensors, values.sum() * sparse), [values], 2)
    alive = weakref.ref(values)
    del values, sparse, _
    gc.collect()
    assert alive() is None


@pytest.mark.parametrize("name", ["solve", "product"])
def test_nothing_is_dense(tensors, layout, name):
    """As a dense matrix it would take 720 GB."""
    size, torch = 300_000, tensors.module
    rows = np.tile(np.arange(size), 3)
    columns = (rows + np.repeat([1, 0, 0], size)) % size
    values = tensors.array(np.repeat(np.float32([-1, 2, 3]), size)).requires_grad_()
    scale = tensors.array(np.array(2.0)).requires_grad_()
    a = sparse_tensor(tensors, layout, rows, columns, values, size).double()
    loss = CALLS[name](-(scale * (a + a).clone().t()), tensors.array(np.ones(size))).sum()
    # All rows and columns have the same sum.
    uniform = -2 * scale * values.double().sum() / size
    expected = size * (uniform if name == "product" else 1 / uniform)

    def two_orders(y):
        first = torch.autograd.grad(y, (values, scale), create_graph=True)
        return first, torch.autograd.grad(first[0].sum() + first[1], (values, scale))

    torch.testing.assert_close(two_orders(loss), two_orders(expected), rtol=1e-5, atol=0)


@pytest.mark.parametrize("form", ["vector", "coo", "csr", "csc", "rows"])
def test_a_sparse_b(tensors, form):
    torch, (values, sparse, dense) = tensors.module, twins(tensors, "csr")
    b = tensors.array(random(SIZE, 2) * [[1], [0], [1], [0], [1]]).requires_grad_()
    stored = (b * (b != 0))[:, 0] if form == "vector" else b * (b != 0)
    options = {"sparse_dim": 1} if form in ("vector", "rows") else {"layout": getattr(torch, f"sparse_{form}")}
    found = CALLS["solve"](sparse, stored.to_sparse(**options)).sin().sum()
    expected = torch.linalg.solve(dense, stored).sin().sum()
    torch.testing.assert_close(*(derivatives(tensors, loss, [values, b]) for loss in (found, expected)))
