"""Data on a GPU: what is queued on the caller's stream is waited for, and nothing visits the host."""

import numpy as np
from systems import poisson, random, residual, to_host

import headrace


def side_stream(library):
    cuda = library.module.cuda
    return cuda.stream(cuda.Stream()) if library.is_torch else cuda.Stream(non_blocking=True)


def test_inputs_that_are_still_being_computed(on_gpu):
    a, b = poisson(40), random(1600)
    matrix = headrace.Matrix(on_gpu.matrix(a))
    solver = headrace.Solver(matrix)
    gpu_b, values, busy = on_gpu.array(b), on_gpu.array(a.data), on_gpu.array(np.eye(4096))
    to_host(busy)

    def late(array, factor):
        product = busy
        for _ in range(20):
            product = product @ busy
        return array * (factor * product[0, 0])

    with side_stream(on_gpu):
        # A second round reuses the first's memory, whose contents are then wrong.
        for factor in (2.0, 3.0, 5.0):
            np.testing.assert_allclose(to_host(matrix @ late(gpu_b, factor)), factor * (a @ b), atol=1e-12)
            assert residual(a, solver.solve(late(gpu_b, -factor)).x, -factor * b) <= 1e-8
            solver.update_values(late(values, factor))
            assert residual(factor * a, solver.solve(gpu_b).x, b) <= 1e-8
            solver.update_values(values)


def test_nothing_is_downloaded(on_gpu):
    result = headrace.solve(on_gpu.matrix(poisson(40)), on_gpu.array(random(1600)))
    assert result.converged and result.seconds.download == 0


def test_x_follows_b_whatever_holds_the_matrix(on_gpu):
    a, b = poisson(10), random(100)
    assert on_gpu.holds(headrace.solve(a, on_gpu.array(b)).x)
    assert on_gpu.holds(headrace.Solver(a).solve(on_gpu.array(b)).x)
    result = headrace.solve(on_gpu.matrix(a), b)
    assert isinstance(result.x, np.ndarray) and result.device == "cuda:0"
    assert residual(a, headrace.solve(on_gpu.matrix(a), on_gpu.array(b), device="cuda:0,0").x, b) <= 1e-8
