import re
import subprocess
import sys
from pathlib import Path

import pytest
from conftest import open_library


def figures(example, label):
    path = Path(__file__).parents[2] / "examples" / example
    output = subprocess.run([sys.executable, path], stdout=subprocess.PIPE, text=True, check=True, timeout=600).stdout
    return [float(figure) for figure in re.findall(rf"{label} (\S+)", output)]


def test_finite_elements_converge_at_second_order():
    pytest.importorskip("skfem")
    coarse, fine = figures("finite_elements.py", "largest error:")
    assert coarse / fine == pytest.approx(4, rel=0.1)


def test_the_cantilever_bends_as_beam_theory_says():
    pytest.importorskip("skfem")
    (ratio,) = figures("cantilever.py", "beam theory's:")
    assert ratio == pytest.approx(1, rel=0.02)


def test_the_plate_vibrates_nearly_as_a_beam():
    pytest.importorskip("skfem")
    (ratio,) = figures("modes.py", "with no hole:")
    assert ratio == pytest.approx(1, rel=0.03)


def test_the_power_flow_is_scipys():
    pytest.importorskip("pandapower")
    (difference,) = figures("power_flow.py", "from SciPy's:")
    assert difference < 1e-9


def test_the_mixture_separates_and_keeps_its_mass():
    pytest.importorskip("fipy")
    spread, lost = figures("phase_separation.py", "(?:phases|lost):")
    assert spread > 0.8 and lost < 1e-10


def test_time_stepping_keeps_the_heat():
    (lost,) = figures("time_stepping.py", "heat lost:")
    assert lost < 1e-8


def test_inverse_problem_finds_the_conductivities():
    open_library("torch")
    (error,) = figures("inverse_problem.py", "conductivities:")
    assert error < 0.1


def test_inverse_problem_in_jax_finds_the_stiffnesses():
    pytest.importorskip("jax")
    (error,) = figures("inverse_problem_jax.py", "stiffnesses:")
    assert error < 1e-3
