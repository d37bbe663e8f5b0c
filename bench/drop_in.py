#!/usr/bin/env python3
"""Time programs that call SciPy's direct solvers, as they are and with Headrace's in their place.

    OMP_NUM_THREADS=1 drop_in.py [small] [power_flow] [cahn_hilliard] [navier_stokes]

They need pandapower, FiPy and scikit-fem. Each time is the best of three runs, and includes the first analysis.
"""

import argparse
import importlib
import time
from collections.abc import Callable
from types import ModuleType
from typing import Any
from unittest import mock

import numpy as np
import scipy.sparse as sp
import scipy.sparse.linalg

import headrace

# Given the module whose spsolve and splu it must use, it returns its answer.
Program = Callable[[ModuleType], Any]


def small() -> Program:
    """A thousand systems of 100 rows, with one pattern."""
    line = sp.diags_array([-1, 2, -1.2], offsets=[-1, 0, 1], shape=(10, 10))
    matrices = [sp.kronsum(line * (1 + step / 1000), line, format="csr") for step in range(1000)]
    return lambda library: [library.spsolve(a, np.ones(100)) for a in matrices]


def power_flow() -> Program:
    """The European grid of 9,241 buses, by Newton's method from a flat start."""
    pandapower = importlib.import_module("pandapower")
    net = importlib.import_module("pandapower.networks").case9241pegase()

    def run(library: ModuleType) -> Any:
        with mock.patch("pandapower.pypower.newtonpf.spsolve", library.spsolve):
            pandapower.runpp(net, init="flat", numba=False)
        return net.res_bus.vm_pu.to_numpy().copy()

    return run


def cahn_hilliard() -> Program:
    """Twenty steps of a separating mixture on 100 x 100 cells."""
    fipy = importlib.import_module("fipy")

    def run(library: ModuleType) -> Any:
        mesh = fipy.Grid2D(nx=100, ny=100, dx=0.25, dy=0.25)
        phi = fipy.CellVariable(mesh=mesh, value=np.random.default_rng(0).normal(0.5, 0.1, 100 * 100))
        face = phi.arithmeticFaceValue
        spreading = fipy.DiffusionTerm(coeff=1 - 6 * face * (1 - face)) - fipy.DiffusionTerm(coeff=(1, 1))
        equation = fipy.TransientTerm() == spreading
        with mock.patch("fipy.solvers.scipy.linearLUSolver.splu", library.splu):
            for step in range(20):
                equation.solve(phi, dt=np.exp(step / 10 - 5), solver=fipy.LinearLUSolver())
        return phi.value.copy()

    return run


def navier_stokes() -> Program:
    """Six Newton steps for a driven cavity at a Reynolds number of 100, with 20,000 Taylor-Hood unknowns."""
    fem, helpers = importlib.import_module("skfem"), importlib.import_module("skfem.helpers")
    dot, grad, mul = helpers.dot, helpers.grad, helpers.mul
    mesh = fem.MeshTri.init_tensor(*[np.linspace(0, 1, 48)] * 2)
    velocity = fem.Basis(mesh, fem.ElementVector(fem.ElementTriP2()))
    pressure = velocity.with_element(fem.ElementTriP1())
    viscous = fem.BilinearForm(lambda u, v, _: helpers.ddot(grad(u), grad(v)) / 100).assemble(velocity)
    divergence = fem.BilinearForm(lambda u, q, _: -helpers.div(u) * q).assemble(velocity, pressure)
    inertia = fem.BilinearForm(lambda u, v, w: dot(mul(grad(u), w.wind) + mul(grad(w.wind), u), v))
    load = fem.LinearForm(lambda v, w: dot(mul(grad(w.wind), w.wind), v))
    held = np.append(velocity.get_dofs().all(), velocity.N)

    def run(library: ModuleType) -> Any:
        x = np.zeros(velocity.N + pressure.N)
        x[velocity.get_dofs(lambda point: point[1] == 1).all("u^1")] = 1
        for _ in range(6):
            wind = velocity.interpolate(x[: velocity.N])
            a = sp.bmat([[viscous + inertia.assemble(velocity, wind=wind), divergence.T], [divergence, None]], "csr")
            b = np.append(load.assemble(velocity, wind=wind), np.zeros(pressure.N))
            x = fem.solve(*fem.condense(a, b, x=x, D=held), solver=library.spsolve)
        return x

    return run


def main() -> None:
    programs = {make.__name__: make for make in (small, power_flow, cahn_hilliard, navier_stokes)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("names", nargs="*", default=list(programs), help=", ".join(programs))
    print("| program | with SciPy, ms | with Headrace | speed-up | difference |")
    for name in parser.parse_args().names:
        run, seconds, answers = programs[name](), [np.inf, np.inf], [np.zeros(0)] * 2
        for _ in range(3):
            for i, library in enumerate((scipy.sparse.linalg, headrace)):
                headrace.release_memory()
                start = time.perf_counter()
                answers[i] = np.asarray(run(library))
                seconds[i] = min(seconds[i], time.perf_counter() - start)
        difference = np.abs(answers[1] - answers[0]).max() / np.abs(answers[0]).max()
        times = " | ".join(f"{1e3 * each:,.0f}" for each in seconds)
        print(f"| {name} | {times} | {seconds[0] / seconds[1]:.2f}x | {difference:.0e} |", flush=True)


if __name__ == "__main__":
    main()
