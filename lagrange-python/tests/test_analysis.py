"""The analyses against closed forms, and against the program that the package installs."""

import json
import subprocess
import sys
from pathlib import Path

import lagrange_rs as lg
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal


def program(*arguments):
    command = [Path(sys.executable).with_name("lagrange"), *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, check=False)


def test_trim_and_modes(bob):
    assert_allclose(bob.trim(q=3).q, np.pi)
    assert_allclose(bob.trim(q=0.5, hold="a").u, 9.81 * np.sin(0.5))
    assert_allclose(bob.inputs_for({"a": 2}, q=0.5), 2 + 9.81 * np.sin(0.5))
    linear = bob.with_params(l=2).linear_model(q=0.1, equilibrium=True)
    assert linear.states == ["a", "a_dot"]
    assert_allclose(linear.A, [[0, 1], [-9.81 / 2, 0]])
    assert_allclose(linear.modes[0].frequency, np.sqrt(9.81 / 2))
    assert bob.conserved() == {"energy": True}
    with pytest.warns(lg.ModelWarning, match="no equilibrium"):
        bob.linear_model(q=1)
    with pytest.raises(lg.Error, match="no equilibrium was found"):
        bob.trim(u=100)


def test_guesses_are_solved_for(example):
    linkage = example("four_bar")
    point = linkage.assemble(init={"a": np.pi / 2}, guess={"b": 0.5, "c": 1.5})
    assert point.q[0] == np.pi / 2
    assert_allclose(linkage.constraints(point.q).residuals, 0, atol=1e-12)


def test_lqr(example, root):
    mass = lg.Model("coords x; inputs f; kinetic x_dot^2 / 2; force x = f;")
    assert_allclose(mass.lqr(np.eye(2)).K, [[1, np.sqrt(3)]])
    with pytest.raises(ValueError, match="`Q`"):
        mass.lqr(np.ones((2, 1)))
    printed = program("lqr", root / "models/cart_pole.lag", "--Q", "1,10,1,1", "--R", 0.1, "--period", 0.01, "--json")
    assert_array_equal(example("cart_pole").lqr([1, 10, 1, 1], 0.1, period=0.01).K, json.loads(printed.stdout)["K"])


def test_source_is_the_program_s(example, root, tmp_path):
    path = root / "models/arm_2r.lag"
    arm = example("arm_2r")
    assert arm.to_rust(derive="jvp") == program("gen", path, "--derive", "jvp").stdout
    assert arm.show() == program("show", path).stdout
    program("gen", path, "--lang", "c", "--scalar", "f32", "-o", tmp_path / "arm.c")
    assert arm.to_c("arm", scalar="f32") == ((tmp_path / "arm.c").read_text(), (tmp_path / "arm.h").read_text())
    assert r"\begin{aligned}" in arm._repr_latex_()
    with pytest.raises(lg.Error, match="no word `jpv`"):
        arm.to_rust(derive="jpv")
    with pytest.raises(lg.Error, match="hides"):
        arm.to_c("math")


def test_the_program_s_exit_codes():
    assert program("--version").stdout.split() == ["lagrange", lg.__version__]
    assert program("check", "missing.lag").returncode == 1
    assert program("--unknown").returncode == 2
