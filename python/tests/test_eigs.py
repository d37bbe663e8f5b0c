import numpy as np
import pytest
import scipy.linalg
import scipy.sparse as sp
import scipy.sparse.linalg
from systems import hermitian, poisson, random, to_host

import headrace


def pair(side=9):
    """With no repeated eigenvalue."""
    k = sp.csr_array(poisson(side) + sp.diags_array(np.abs(random(side**2))))
    return k, sp.csr_array(sp.diags_array(2 + random(side**2, seed=1) ** 2) + poisson(side) / 8)


def free_solid(side):
    """Springs along the edges and diagonals of a lattice."""
    points = np.indices((side, side, 2 * side)).reshape(3, -1).T.astype(float)
    i, j = np.nonzero(np.triu(np.abs(points[:, None] - points).max(2) == 1))
    along = points[i] - points[j]
    places = np.c_[3 * i[:, None] + range(3), 3 * j[:, None] + range(3)]
    strain = sp.csr_array((np.c_[along, -along].ravel(), (np.arange(len(i)).repeat(6), places.ravel())))
    return sp.csr_array(strain.T @ strain)


def test_eigsh_takes_and_returns_each_library_s_arrays(library):
    k, m = pair()
    values, vectors = headrace.eigsh(library.matrix(k), k=5, M=library.matrix(m), sigma=0)
    assert library.holds(values) and library.holds(vectors)
    values, vectors = to_host(values), to_host(vectors)
    np.testing.assert_allclose(values, scipy.linalg.eigvalsh(k.toarray(), m.toarray())[:5], rtol=1e-12)
    np.testing.assert_allclose(vectors.T @ m @ vectors, np.eye(5), atol=1e-12)
    np.testing.assert_allclose(k @ vectors, m @ vectors * values, atol=1e-9)


@pytest.mark.parametrize("which", ["LM", "SM", "LA", "SA", "BE"])
@pytest.mark.parametrize("mode", [None, "normal", "buckling", "cayley"])
def test_which_means_what_it_does_to_scipy(which, mode):
    k, m = pair()
    k, sigma = sp.csr_array(k - 1.7 * m) if mode is None else k, 1.2
    exact = scipy.linalg.eigvalsh(k.toarray(), m.toarray())
    shifted = {None: exact, "normal": 1, "buckling": exact, "cayley": exact + sigma}[mode]
    shifted = shifted if mode is None else shifted / (exact - sigma)
    order = np.argsort(np.abs(shifted) if which in ("LM", "SM") else shifted)
    picked = np.r_[order[:2], order[-3:]] if which == "BE" else order[:5] if which[0] == "S" else order[-5:]
    options = {} if mode is None else {"sigma": sigma, "mode": mode}
    values = headrace.eigsh(k, 5, m, which=which, return_eigenvectors=False, **options)
    np.testing.assert_allclose(values, np.sort(exact[picked]), rtol=1e-10)


@pytest.mark.parametrize("method", ["auto", "lobpcg"])
def test_a_free_body_has_six_zero_modes(method):
    k = free_solid(5)
    result = headrace.eigs(k, 9, method=method)
    assert result.converged and result.is_count_proven == (method == "auto")
    np.testing.assert_allclose(result.values, np.linalg.eigvalsh(k.toarray())[:9], atol=1e-10)
    assert (result.values[:6] < 1e-10).all() and (result.values >= 0).all()


def test_dense_arrays_operators_and_single_precision():
    a = hermitian(8)
    exact = np.linalg.eigvalsh(a.toarray())
    function = scipy.sparse.linalg.LinearOperator(a.shape, a.__matmul__, dtype=a.dtype)
    for given in (a.toarray(), function, scipy.sparse.linalg.aslinearoperator(a), headrace.Matrix(a)):
        np.testing.assert_allclose(headrace.eigsh(given, 3)[0], exact[-3:], rtol=1e-12)
        np.testing.assert_allclose(headrace.eigsh(given, 3, which="SM")[0], exact[:3], rtol=1e-12)
    values, vectors = headrace.eigsh(a.astype(np.complex64), 2)
    assert (values.dtype, vectors.dtype) == (np.float32, np.complex64)


def test_failures_are_named():
    with pytest.raises(scipy.sparse.linalg.ArpackNoConvergence, match="limit"):
        headrace.eigsh(scipy.sparse.linalg.aslinearoperator(poisson(40)), maxiter=1)
    assert headrace.eigs(poisson(40), monitor=lambda progress: progress.iterations < 2).status == "stopped"
    for cause, call in {
        "not symmetric": lambda: headrace.eigsh(random(9, 9)),
        "k is 10": lambda: headrace.eigsh(poisson(3), 10),
        "which must be": lambda: headrace.eigsh(poisson(3), which="LR"),
        "a shift goes with": lambda: headrace.eigs(poisson(3), which="largest", shift=1),
    }.items():
        with pytest.raises(headrace.InputError, match=cause):
            call()


@pytest.mark.parametrize("is_complex", [False, True])
def test_eigenvalues_have_the_gradients_of_a_dense_solver(tensors, is_complex):
    torch = tensors.module
    k, m = pair(4)
    k = sp.csr_array(k + hermitian(4)) if is_complex else k
    weights = tensors.array(random(3))

    def dense(k, m):
        lower = torch.linalg.inv(torch.linalg.cholesky(m)).to(k.dtype)
        return torch.linalg.eigvalsh(lower @ k @ lower.mH)[:3]

    gradients = []
    for values_of in (lambda k, m: headrace.eigsh(k, 3, m, sigma=0)[0], dense):
        leaves = [tensors.array(a.toarray()).requires_grad_() for a in (k, m)]
        (weights @ values_of(*((leaf + leaf.mH) / 2 for leaf in leaves))).backward()
        gradients.append([to_host(leaf.grad) for leaf in leaves])
    for own, expected in zip(*gradients, strict=True):
        np.testing.assert_allclose(own, expected, atol=1e-9)


def test_sparse_tensors_and_transforms_have_first_derivatives_alone(tensors):
    torch = tensors.module
    k, _ = pair(4)
    exact, vectors = np.linalg.eigh(k.toarray())
    leaf = tensors.matrix(k).requires_grad_()
    headrace.eigs(leaf, 1).values.sum().backward()
    np.testing.assert_allclose(
        to_host(leaf.grad.to_dense()), np.outer(vectors[:, 0], vectors[:, 0]) * (k != 0).toarray(), atol=1e-8
    )

    def lowest(scale):
        return headrace.eigs(scale**2 * tensors.array(k.toarray()), 2).values

    one = tensors.array(np.array(1.0))
    np.testing.assert_allclose(to_host(torch.func.jacrev(lowest)(one)), 2 * exact[:2])
    np.testing.assert_allclose(to_host(torch.func.jvp(lowest, (one,), (one,))[1]), 2 * exact[:2])
    with pytest.raises(headrace.InputError, match="first derivatives"):
        torch.autograd.functional.hessian(lambda scale: lowest(scale)[0], one)
    with pytest.raises(headrace.InputError, match="first derivatives"):
        torch.func.vmap(lowest)(one[None])
