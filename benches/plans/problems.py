"""The plans of the benchmark, written again for CasADi."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import casadi as ca
import numpy as np

ROOT = Path(__file__).resolve().parents[2]
GRAVITY = 9.81


@dataclass
class Problem:
    """The state x is (q, v), and u acts on the first coordinates."""

    model: Path
    lagrangian: Callable[[ca.SX, ca.SX], ca.SX]
    start: list[float]
    duration: float
    steps: int
    most_inputs: list[float]
    # Those that must be zero at the end.
    final_rows: Callable[[ca.SX], ca.SX]
    final_cost: Callable[[ca.SX], ca.SX] = lambda _: ca.SX(0)
    # Those that must not be negative after each step.
    margins: Callable[[ca.SX], ca.SX] = lambda _: ca.SX(0, 1)

    def step(self) -> ca.Function:
        """One step of RK4."""
        n = len(self.start)
        x, u = ca.SX.sym("x", 2 * n), ca.SX.sym("u", len(self.most_inputs))
        q, v = x[:n], x[n:]
        lagrangian = self.lagrangian(q, v)
        momentum = ca.gradient(lagrangian, v)
        forces = ca.vertcat(u, ca.SX(n - u.numel(), 1)) + ca.gradient(lagrangian, q) - ca.jtimes(momentum, q, v)
        accelerations = ca.ldl_solve(forces, *ca.ldl(ca.triu2symm(ca.triu(ca.jacobian(momentum, v)))))
        rate = ca.Function("rate", [x, u], [ca.vertcat(v, accelerations)], {"cse": True})
        h = self.duration / self.steps
        first = rate(x, u)
        second = rate(x + h / 2 * first, u)
        third = rate(x + h / 2 * second, u)
        fourth = rate(x + h * third, u)
        return ca.Function("step", [x, u], [x + h / 6 * (first + 2 * second + 2 * third + fourth)], {"cse": True})


def along(angle: ca.SX) -> ca.SX:
    return ca.vertcat(ca.cos(angle), ca.sin(angle))


def cart_pole(q: ca.SX, v: ca.SX) -> ca.SX:
    mass, length = 0.3, 0.5
    swing = length * v[1]
    bob = v[0] ** 2 + 2 * v[0] * swing * ca.cos(q[1]) + swing**2
    return v[0] ** 2 / 2 + mass * bob / 2 + mass * GRAVITY * length * ca.cos(q[1])


def level_arm(q: ca.SX, v: ca.SX) -> ca.SX:
    outer = v[0] + v[1]
    return (3 * v[0] ** 2 + outer**2 + 2 * v[0] * outer * ca.cos(q[1])) / 8


def tip(x: ca.SX) -> ca.SX:
    return (along(x[0]) + along(x[0] + x[1])) / 2


def shelf_arm(q: ca.SX, v: ca.SX) -> ca.SX:
    def link(mass: float, centre: ca.SX, angle: ca.SX, axial: float, across: float) -> ca.SX:
        """`centre` is (reach, height) in the plane that the waist turns."""
        speed = ca.sumsqr(ca.jtimes(centre, q, v)) + (centre[0] * v[0]) ** 2
        upright = axial * ca.sin(angle) ** 2 + across * ca.cos(angle) ** 2
        spin = upright * v[0] ** 2 + across * ca.jtimes(angle, q, v) ** 2
        return (mass * speed + spin) / 2 - mass * GRAVITY * centre[1]

    upper_arm = link(2, 0.2 * along(q[1]), q[1], 0.002, 0.03)
    forearm = link(1.5, 0.4 * along(q[1]) + 0.25 * along(q[1] + q[2]), q[1] + q[2], 0.001, 0.025)
    return 0.01 * v[0] ** 2 / 2 + upper_arm + forearm


def shelf_miss(x: ca.SX) -> ca.SX:
    reach, height = ca.vertsplit(0.4 * (along(x[1]) + along(x[1] + x[2])))
    return ca.vertcat(reach * along(x[0]), 0.9 + height) - ca.DM([0.1, 0.35, 1.5])


PROBLEMS = [
    Problem(
        model=ROOT / "tests/jobs/plans/shuttle.lag",
        lagrangian=lambda _, v: v**2 / 2,
        start=[0],
        duration=2,
        steps=40,
        most_inputs=[1.2],
        final_rows=lambda x: x - ca.DM([1, 0]),
    ),
    Problem(
        model=ROOT / "tests/jobs/plans/swing_up.lag",
        lagrangian=cart_pole,
        start=[0, 0],
        duration=1.6,
        steps=50,
        most_inputs=[15],
        final_rows=lambda x: x - ca.DM([0, np.pi, 0, 0]),
        margins=lambda x: ca.vertcat(0.6 - x[0], 0.6 + x[0]),
    ),
    Problem(
        model=ROOT / "tests/jobs/plans/arm_obstacle.lag",
        lagrangian=level_arm,
        start=[-0.6, 1.2],
        duration=1.5,
        steps=30,
        most_inputs=[2.5, 2.5],
        final_rows=lambda x: x[2:],
        final_cost=lambda x: 200 * ca.sumsqr(tip(x) - ca.DM([0, 0.8])),
        margins=lambda x: ca.sumsqr(tip(x) - ca.DM([0.7, 0.7])) - 0.3**2,
    ),
    Problem(
        model=ROOT / "models/shelf_arm_reach.lag",
        lagrangian=shelf_arm,
        start=[0, -np.pi / 2, 0],
        duration=1.2,
        steps=40,
        most_inputs=[4, 11, 6],
        final_rows=lambda x: ca.vertcat(shelf_miss(x), x[3:]),
        margins=lambda x: ca.vertcat(x - ca.DM([-2.5, -1.7, -0.1, -4, -5, -8]), ca.DM([2.5, 1.5, 2, 4, 5, 8]) - x),
    ),
]
