"""Families of systems on which a small residual says little of x, and their solutions in higher precision."""

import math

import numpy as np
import scipy.ndimage
import scipy.sparse as sp
from scipy.sparse.linalg import splu


def band(rows, values, first, columns=None):
    offsets = range(first, first + len(values))
    return sp.diags_array([float(value) for value in values], offsets=offsets, shape=(rows, columns or rows))


def laplacian(side, flow=0.0):
    line = band(side, [-1 - flow, 2 + flow, -1], -1)
    return sp.kronsum(line, line)


def graph(nodes, i, j, weights, grounding):
    links = sp.coo_array((weights, (i, j)), shape=(nodes, nodes))
    links = links + links.T
    return sp.diags_array(links @ np.ones(nodes) + grounding) - links


def diffusion(conductivity, is_grounded=True):
    cells = np.arange(conductivity.size).reshape(conductivity.shape)
    i, j = (np.append(cells[ends], cells[:, ends]) for ends in (slice(0, -1), slice(1, None)))
    k = conductivity.ravel()
    return graph(k.size, i, j, 2 / (1 / k[i] + 1 / k[j]), 2 * k * (cells.ravel() < len(cells)) * is_grounded)


def field(rng, side):
    return scipy.ndimage.gaussian_filter(rng.standard_normal((side, side)), rng.choice([0, 1, 3]))


def layers(rng, side, small):
    return diffusion(np.where(rng.random((side, 1)) < 0.25, small, np.ones((side, side))))


def islands(rng, side, small):
    return diffusion(np.where(field(rng, side) > 0.02, 1, small))


def contrast(rng, side, small):
    heights = field(rng, side)
    return diffusion(small ** ((heights - heights.min()) / np.ptp(heights)))


def weak_link(rng, side, small):
    even, cells = np.ones((side, side)), side * side
    halves = sp.block_diag([diffusion(even), diffusion(even, is_grounded=False)])
    return halves + graph(2 * cells, rng.integers(cells, size=2), cells + rng.integers(cells, size=2), [small] * 2, 0)


def barely_grounded(rng, side, small):
    return diffusion(rng.uniform(0.5, 2, (side, side)), is_grounded=False) + small * sp.eye_array(side * side)


def shift(rng, side, small):
    lowest = 2 - 2 * np.cos(np.pi * np.array([1, rng.integers(1, 3)]) / (side + 1))
    return laplacian(side) - (lowest.sum() + rng.choice([-small, small])) * sp.eye_array(side * side)


def differences(rng, side, small):
    order = int(rng.choice([4, 6, 8]))
    weights = [(-1) ** k * math.comb(order, k) for k in range(order + 1)]
    return band(side * {4: 60, 6: 8, 8: 3}[order], weights, -order // 2)


def scalings(rng, side, small):
    left, right = (sp.diags_array(small ** rng.uniform(-0.5, 0.5, side * side)) for _ in range(2))
    a = laplacian(side, rng.choice([0, 0.4]))
    return [left @ a, a @ right, left @ a @ right, left @ a @ left][rng.integers(4)]


def small_fields(rng, side, small):
    return sp.block_diag([laplacian(rng.integers(2, side)) * small ** rng.uniform(-1, 1) for _ in range(3)])


def penalties(rng, side, small):
    ties = sp.csr_array(band(side * side - 2, [1, -2, 1], 0, side * side))[rng.random(side * side - 2) < 0.1]
    return laplacian(side) + ties.T @ ties / small


def saddle(rng, side, small):
    ties = sp.csr_array(band(side * side - 1, [1, -2], 0, side * side))[::5]
    corner = -rng.choice([0, 1e-20, 1e-8]) * sp.eye_array(ties.shape[0])
    return sp.block_array([[laplacian(side) * small ** rng.integers(-1, 2), ties.T], [ties, corner]])


def dense(rng, side, small):
    left, right = (np.linalg.qr(rng.standard_normal((side, side)))[0] for _ in range(2))
    values = small ** np.linspace(0, 1, side) if rng.random() < 0.5 else np.append(np.ones(side - 1), small)
    return left * values @ (right if rng.random() < 0.5 else left).T


FAMILIES = [
    layers,
    islands,
    contrast,
    weak_link,
    barely_grounded,
    shift,
    differences,
    scalings,
    small_fields,
    penalties,
    saddle,
    dense,
]


def draw(family, seed):
    """Most b come from an x of ordinary size, and so hold next to nothing of the slow vectors."""
    rng = np.random.default_rng([seed, *family.__name__.encode()])
    a = sp.csr_array(family(rng, int(rng.integers(6, 40)), 10 ** -rng.uniform(3, 13)))
    a.eliminate_zeros()
    rows = a.shape[0]
    b = [a @ np.ones(rows), a @ rng.standard_normal(rows), rng.random(rows)][seed % 3]
    if family is small_fields:
        b *= 10 ** -rng.uniform(0, 30, 3)[components(a)]
    return a, b


def components(a):
    return sp.csgraph.connected_components(a, directed=False)[1]


def error_of(a, x, exact):
    """Relative, in the connected component where it is largest."""
    errors, sizes = (np.sqrt(np.bincount(components(a), vector**2)) for vector in (x - exact, exact))
    return np.max(errors / sizes)


def exact_residual(a, b, x):
    """Halves of 26 bits have exact products, and fsum adds those without rounding."""

    def halves(values):
        high = values * 134217729.0
        high -= high - values
        return high, values - high

    terms = np.column_stack([-left * right for left in halves(a.data) for right in halves(x[a.indices])])
    return np.array(
        [math.fsum([load, *row.flat]) for load, row in zip(b, np.split(terms, a.indptr[1:-1]), strict=True)]
    )


def solutions(a, b):
    """SuperLU's, and that refined to 12 digits; or None for the second where refinement does not get there."""
    factors = splu(a.tocsc())
    x = plain = factors.solve(b)
    for _ in range(30):
        x, before = x + factors.solve(exact_residual(a, b, x)), x
        if error_of(a, before, x) < 1e-12:
            return plain, x
    return plain, None
