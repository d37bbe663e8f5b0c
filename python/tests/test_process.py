"""Living in a Python process: imports, threads, signals and forks."""

import os
import re
import subprocess
import sys
import textwrap
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from systems import poisson, random

import headrace


def output_of(program):
    prelude = "import headrace, numpy as np; from systems import poisson\n"
    command = [sys.executable, "-c", prelude + textwrap.dedent(program)]
    done = subprocess.run(command, cwd=Path(__file__).parent, capture_output=True, text=True, timeout=300)
    assert (done.returncode, done.stderr) == (0, "")
    return done.stdout.split()


def test_import_loads_no_driver_mpi_or_framework():
    program = """
        import sys
        maps = open("/proc/self/maps").read()
        print("libcuda.so" in maps, "libmpi" in maps, "torch" in sys.modules, "cupy" in sys.modules)
    """
    assert output_of(program) == ["False"] * 4


@pytest.mark.parametrize("device", ["auto", "cpu:0,0"])
def test_ctrl_c_from_a_thread_that_runs_during_the_solve(device):
    # The solve would take hours. The other thread runs only if the interpreter's lock is released.
    program = f"""
        import os, signal, threading, scipy.sparse as sp
        signal.signal(signal.SIGINT, signal.default_int_handler)
        n = 2_000_000
        line = sp.diags_array([-1.0, 2.0, -1.0], offsets=[-1, 0, 1], shape=(n, n), format="csr")
        solver, b = headrace.Solver(line, method="cg", precond="none", device="{device}"), np.arange(float(n))
        try:
            threading.Timer(0.5, os.kill, (os.getpid(), signal.SIGINT)).start()
            solver.solve(b, maxiter=10**9)
        except KeyboardInterrupt:
            print("interrupted", solver.solve(b, maxiter=2).iterations)
    """
    assert output_of(program) == ["interrupted", "2"]


def test_a_signal_stops_a_factorisation():
    # The factors would take a minute.
    program = """
        import signal, scipy.sparse as sp
        signal.signal(signal.SIGALRM, signal.default_int_handler)
        n = 30_000
        places = np.random.default_rng(0).integers(n, size=(2, 6 * n))
        a = sp.coo_array((np.ones(6 * n), places), (n, n)) + 20 * sp.eye_array(n)
        a = headrace.Matrix(a, device="cpu", threads=1)
        try:
            signal.setitimer(signal.ITIMER_REAL, 0.5)
            headrace.Solver(a, method="direct")
        except KeyboardInterrupt:
            print("interrupted", headrace.solve(a, np.ones(n)).status)
    """
    assert output_of(program) == ["interrupted", "converged"]


SET_UPS = {
    "multigrid": "headrace.Solver(mesh(), precond='amg')",
    "multigrid in parts": "headrace.Solver(mesh('cpu:0,0'), precond='amg')",
    "incomplete factors": "headrace.Solver(mesh(), precond='ilu')",
    "ordering": "headrace.Solver(tangle(), method='direct')",
    "eigs": "headrace.eigs(mesh(), k=2, method='lobpcg', monitor=sys.exit)",
    "eigs by factors": "headrace.eigs(tangle(), k=2, method='shift-invert', monitor=sys.exit)",
    "lstsq": "headrace.lstsq(tangle(), np.ones(n), method='direct', monitor=sys.exit)",
}


@pytest.mark.parametrize("kind", SET_UPS)
def test_a_signal_stops_a_set_up(kind):
    # A call that never looks for signals lets the handler run once, at its end. No memory holds the tangle's factors.
    program = f"""
        import signal, sys, scipy.sparse as sp
        places, n = [], 600_000

        def interrupt_the_third_time_in_one_call(_number, frame):
            places.append((frame, frame.f_lasti))
            if places[-3:] == 3 * places[-1:]:
                signal.setitimer(signal.ITIMER_VIRTUAL, 0)
                raise KeyboardInterrupt

        def with_signals(a, device="cpu"):
            global matrix
            matrix = headrace.Matrix(a, device=device, threads=1)
            signal.signal(signal.SIGVTALRM, interrupt_the_third_time_in_one_call)
            signal.setitimer(signal.ITIMER_VIRTUAL, 0.01, 0.01)
            return matrix

        def mesh(device="cpu"):
            return with_signals(headrace.read_matrix("gallery:diffusion3d:140"), device)

        def tangle():
            links = sp.coo_array((np.ones(3 * n), np.random.default_rng(0).integers(n, size=(2, 3 * n))), (n, n))
            return with_signals(links + links.T + 50 * sp.eye_array(n))

        try:
            {SET_UPS[kind]}
        except KeyboardInterrupt:
            b = np.arange(float(matrix.shape[0]))
            print("interrupted", headrace.solve(matrix, b, precond="jacobi", maxiter=1).iterations)
    """
    assert output_of(program) == ["interrupted", "1"]


def test_a_signal_stops_a_scan():
    # The whole scan would take most of an hour.
    program = """
        import signal, pyarrow as pa
        signal.signal(signal.SIGALRM, signal.default_int_handler)
        rules = headrace.RuleSet.compile([f"a.{{{n}}}b" for n in range(100, 300)])
        matcher, records = headrace.Matcher(rules, device="cpu", threads=1), pa.repeat("a" * 90 + "b", 2_000_000)
        try:
            signal.setitimer(signal.ITIMER_REAL, 0.5)
            matcher.scan(records)
        except KeyboardInterrupt:
            print("interrupted", matcher.scan(["a" + "-" * 100 + "b"]).nnz)
    """
    assert output_of(program) == ["interrupted", "1"]


def test_a_forked_child_can_solve():
    program = """
        import os, signal, warnings
        warnings.simplefilter("ignore", DeprecationWarning)
        solve = lambda: headrace.solve(poisson(300), np.ones(90_000), device="cpu", threads=2).converged
        print(solve(), flush=True)
        if os.fork() == 0:
            signal.alarm(200)
            os._exit(0 if solve() else 1)
        print(os.wait()[1], solve())
    """
    assert output_of(program) == ["True", "0", "True"]


def test_threads_share_a_solver_or_have_their_own():
    a, columns = poisson(50), random(8, 2500)
    solver = headrace.Solver(a, precond="amg")
    for solve in (solver.solve, lambda b: headrace.Solver(a, precond="amg").solve(b)):
        with ThreadPoolExecutor(4) as pool:
            results = list(pool.map(solve, columns))
        for b, result in zip(columns, results, strict=True):
            np.testing.assert_array_equal(result.x, solver.solve(b).x)


def test_waiting_threads_spin_briefly_unless_the_user_chooses():
    def spins(**chosen):
        environment = {name: value for name, value in os.environ.items() if "OMP_" not in name}
        program = "import os, headrace; print(os.environ.get('GOMP_SPINCOUNT'))"
        environment |= {"OMP_DISPLAY_ENV": "verbose", **chosen}
        done = subprocess.run([sys.executable, "-c", program], env=environment, capture_output=True, text=True)
        return re.search(r"GOMP_SPINCOUNT = '(\d+)'", done.stderr)[1], done.stdout.strip()

    assert spins() == ("30000", "None")
    assert spins(OMP_WAIT_POLICY="passive") == ("0", "None")
    assert spins(GOMP_SPINCOUNT="7") == ("7", "7")
