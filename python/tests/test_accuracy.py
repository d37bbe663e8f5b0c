"""`converged` means that x is right, and what SuperLU solves is no failure."""

import os

import numpy as np
import pytest
import scipy.sparse as sp
from hard_systems import FAMILIES, draw, error_of, solutions

import headrace

SEEDS = range(3 * int(os.environ.get("HEADRACE_SEEDS", "2")))


@pytest.fixture(params=["cpu", "cpu:0,0,0", "cuda", "cuda:0,0"])
def device(request):
    if request.param.startswith("cuda"):
        request.getfixturevalue("cupy")
    return request.param


@pytest.mark.parametrize("family", FAMILIES)
def test_against_higher_precision(family, device):
    judged = 0
    for seed in SEEDS:
        a, b = draw(family, seed)
        superlu, exact = solutions(a, b)
        if exact is None:
            continue
        judged += 1
        superlu_error = error_of(a, superlu, exact)
        named = [] if ":" in device else [{"precond": "jacobi", "maxiter": 2000}, {"precond": "amg", "maxiter": 200}]
        for options in [{}, {"x0": 0 * b}, *(named if a.diagonal().all() else [])]:
            result = headrace.solve(a, b, device=device, **options)
            if result.converged:
                assert error_of(a, result.x, exact) <= max(1e-5, 100 * superlu_error), (seed, options)
                assert result.error_estimate <= 1e-6, (seed, options)
            else:
                assert "precond" in options or superlu_error > 1e-6, (seed, result.message)
                assert "singular" not in result.message, (seed, options)
    assert judged >= len(SEEDS) / 2


def assert_right_or_beyond_superlu(result, error, superlu_error, case):
    if result.converged:
        assert error <= max(1e-5, 100 * superlu_error), case
    else:
        assert superlu_error > 1e-6, (case, result.message)


@pytest.mark.parametrize("family", FAMILIES)
def test_complex_systems_against_higher_precision(family, device):
    """These factors round nothing, so the real system's exact solution carries over."""
    for seed in SEEDS:
        a, b = draw(family, seed)
        superlu, exact = solutions(a, b)
        if exact is None:
            continue
        turns, others = np.random.default_rng(seed).choice([1, 1j, -1, -1j], (2, len(b)))
        hermitian, symmetric, general = (turns.conj(), 1), (np.ones(len(b)), 1 + 0.5j), (others, 1 - 1j)
        right, factor = [hermitian, symmetric, general][(seed + seed // 3) % 3]
        left = right if factor == symmetric[1] else turns
        turned = sp.diags_array(factor * left) @ a @ sp.diags_array(right)
        result = headrace.solve(turned, factor * left * b, device=device)
        error = error_of(a, exact + abs(right * result.x - exact), exact)
        assert_right_or_beyond_superlu(result, error, error_of(a, superlu, exact), seed)


@pytest.mark.parametrize("family", FAMILIES)
def test_columns_against_higher_precision(family, device):
    for seed in SEEDS[::3]:
        a, b = draw(family, seed)
        rng = np.random.default_rng(seed)
        loads = np.column_stack([b, rng.random(len(b)), a @ rng.standard_normal(len(b)), 1e-30 * b[::-1]])
        result = headrace.solve(a, loads, device=device)
        for index, column in enumerate(result.columns):
            superlu, exact = solutions(a, loads[:, index])
            if exact is not None:
                errors = (error_of(a, x, exact) for x in (result.x[:, index], superlu))
                assert_right_or_beyond_superlu(column, *errors, (seed, index))


def test_a_boundary_held_by_a_penalty_on_its_mass_matrix():
    skfem = pytest.importorskip("skfem")
    from skfem.models import laplace, mass

    mesh, element = skfem.MeshTri.init_tensor(*[np.linspace(0, 1, 101)] * 2), skfem.ElementTriP1()
    penalty = 1e25 * mass.assemble(skfem.FacetBasis(mesh, element))
    u = 1 + mesh.p[0] + 2 * mesh.p[1]
    result = headrace.solve(laplace.assemble(skfem.Basis(mesh, element)) + penalty, penalty @ u)
    assert result.converged, result.message
    np.testing.assert_allclose(result.x, u, rtol=1e-6)


def test_a_cantilever_converges_though_rounding_holds_its_residual(device):
    elements, length, stiffness, force = 100, 2.0, 2e11 * 8e-6, -1e3
    h = length / elements
    units = np.array([1, h, 1, h])
    shape = np.array([[12, 6, -12, 6], [6, 4, -6, 2], [-12, -6, 12, -6], [6, 2, -6, 4]])
    unknowns = 2 * np.arange(elements)[:, None] + np.arange(4)
    values = np.tile((stiffness / h**3 * shape * np.outer(units, units)).ravel(), elements)
    a = sp.csr_array((values, (unknowns.repeat(4, 1).ravel(), np.tile(unknowns, 4).ravel())))[2:, 2:]
    b = np.zeros(2 * elements)
    b[-2] = force
    result = headrace.solve(a, b, device=device)
    assert result.converged, result.message
    assert result.x[-2] == pytest.approx(force * length**3 / (3 * stiffness), rel=1e-6)
    assert headrace.solve(a, b, device=device, stop="both").status == "stagnated"


def test_cg_keeps_scipys_rule_and_columns_report_their_largest_error():
    g = 2.0**-30
    a, b = sp.csr_array([[2, -1, 0, 0], [-1, 1 + g, -g, 0], [0, -g, 1 + g, -1], [0, 0, -1, 1]]), np.eye(4)[0]
    x, info = headrace.cg(a, b)
    assert info == 0 and x[3] < 0.1
    result = headrace.solve(a, np.eye(4))
    np.testing.assert_allclose(result.x[:, 0], 1, rtol=1e-6)
    assert result.error_estimate == max(column.error_estimate for column in result.columns)
