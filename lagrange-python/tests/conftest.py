from pathlib import Path

import lagrange_rs as lg
import numpy as np
import pytest

ROOT = Path(__file__).resolve().parents[2]


@pytest.fixture(scope="session")
def root():
    return ROOT


@pytest.fixture(scope="session")
def example():
    return lambda name, **options: lg.load(ROOT / "models" / (name if "." in name else f"{name}.lag"), **options)


@pytest.fixture(scope="session")
def arm(example):
    return example("desk_arm.urdf")


@pytest.fixture(scope="session")
def bob():
    return lg.Model("""
        coords a; params l = 1; inputs torque;
        kinetic l^2 * a_dot^2 / 2; potential -9.81 * l * cos(a); force a = torque;
        output tip = l * [sin(a), -cos(a)];
        output frame = [[cos(a), -sin(a), l], [sin(a), cos(a), 0]];
    """)


@pytest.fixture
def random():
    return np.random.default_rng(1)
