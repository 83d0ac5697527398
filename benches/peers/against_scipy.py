#!/usr/bin/env python3
"""Times whole runs against SymPy's lambdify with SciPy's solve_ivp. Usage: against_scipy.py LIBRARY.so"""

import ctypes
import sys
import timeit
from collections.abc import Callable

import sympy as sp
from scipy.integrate import solve_ivp

TOLERANCE = 1e-9
Q = sp.Matrix(sp.symbols("q0 q1"))
V = sp.Matrix(sp.symbols("v0 v1"))


def ball() -> tuple[sp.Expr, sp.Matrix]:
    """The Lagrangian and the generalized forces."""
    mass, radius = 10, sp.Rational(1, 4)
    centre = sp.rot_ccw_axis3(Q[1])[:2, :2] * sp.Matrix([Q[0], radius])
    velocity = centre.jacobian(Q) * V
    twice = V[1] ** 2 + mass * velocity.dot(velocity) + 0.4 * mass * radius**2 * (V[1] - V[0] / radius) ** 2
    return twice / 2 - mass * 9.81 * centre[1], sp.Matrix([0, 200 * (Q[0] - Q[1]) + 70 * (V[0] - V[1])])


def double_pendulum() -> tuple[sp.Expr, sp.Matrix]:
    kinetic = V[0] ** 2 + V[1] ** 2 / 2 + V[0] * V[1] * sp.cos(Q[0] - Q[1])
    return kinetic + 9.81 * (2 * sp.cos(Q[0]) + sp.cos(Q[1])), sp.zeros(2, 1)


def rate_function(lagrangian: sp.Expr, forces: sp.Matrix) -> Callable[..., list[float]]:
    """At its best: simplified, solved in closed form, with shared terms and plain floats."""
    momentum = sp.Matrix([lagrangian]).jacobian(V).T
    rhs = forces + sp.Matrix([lagrangian]).jacobian(Q).T - momentum.jacobian(Q) * V
    accelerations = sp.simplify(momentum.jacobian(V)).LUsolve(sp.simplify(rhs))
    rate: Callable[..., list[float]] = sp.lambdify((sp.Symbol("t"), [*Q, *V]), [*V, *accelerations], "math", cse=True)
    return rate


def compare(name: str, rate: Callable[..., list[float]], start: list[float], duration: float) -> None:
    run, end = ctypes.CDLL(sys.argv[1])[f"run_{name}"], (ctypes.c_double * 2)()

    def theirs() -> list[float]:
        return list(solve_ivp(rate, (0, duration), start, rtol=TOLERANCE, atol=TOLERANCE).y[:2, -1])

    def ours() -> list[float]:
        run(ctypes.c_double(TOLERANCE), end)
        return list(end)

    gap = max(abs(a - b) for a, b in zip(theirs(), ours(), strict=True))
    if not gap < 1e-6:
        sys.exit(f"{name}: the runs end {gap} apart")
    rounds = [[timeit.timeit(side, number=n) / n for side, n in ((theirs, 1), (ours, 50))] for _ in range(15)]
    slow, fast = (min(times) for times in zip(*rounds, strict=True))
    print(f"{name}: SciPy {slow * 1e3:.1f} ms, lagrange {fast * 1e3:.3f} ms, ratio {slow / fast:.0f}")


if __name__ == "__main__":
    compare("ball", rate_function(*ball()), [1, 0, 0, 0], 15)
    compare("double_pendulum", rate_function(*double_pendulum()), [0.8, 0.5, 0, 0], 20)
