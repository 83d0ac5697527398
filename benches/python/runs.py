#!/usr/bin/env python3
"""Times runs of pendulums against SymPy's LagrangesMethod and lambdify, with SciPy's solve_ivp."""

from collections.abc import Callable
from typing import Any

import lagrange_rs as lg
import numpy as np
import sympy as sp
from scipy.integrate import solve_ivp
from sympy.core.cache import clear_cache
from sympy.physics.mechanics import LagrangesMethod, dynamicsymbols
from timing import least_times

TOLERANCE = 1e-9
# Each of our methods with the same one of SciPy's.
METHODS = {"dopri5": "RK45", "dop853": "DOP853"}
# Both sides give this many rows in each second.
ROWS_PER_SECOND = 10
DURATION = 20
TIME = dynamicsymbols._t

Rate = Callable[..., Any]


def pendulum(links: int) -> tuple[Any, list[Any]]:
    """The Lagrangian of unit point masses on unit rods, and its absolute angles."""
    angles = dynamicsymbols(f"q:{links}")
    place = sp.zeros(2, 1)
    lagrangian = 0
    for angle in angles:
        place += sp.Matrix([sp.sin(angle), -sp.cos(angle)])
        lagrangian += place.diff(TIME).dot(place.diff(TIME)) / 2 - 9.81 * place[1]
    return lagrangian, angles


def equations(lagrangian: Any, angles: list[Any]) -> tuple[Any, Any, list[Any]]:
    method = LagrangesMethod(lagrangian, angles)
    method.form_lagranges_equations()
    return method.mass_matrix, method.forcing, [*angles, *(angle.diff(TIME) for angle in angles)]


def closed_rate(lagrangian: Any, angles: list[Any]) -> Rate:
    """The fastest to call: simplified, solved in closed form, with shared terms and plain floats."""
    mass, forcing, state = equations(lagrangian, angles)
    accelerations = sp.simplify(mass).LUsolve(sp.simplify(forcing))
    rate: Rate = sp.lambdify((sp.Dummy(), state), [*state[len(angles) :], *accelerations], "math", cse=True)
    return rate


def solved_rate(lagrangian: Any, angles: list[Any]) -> Rate:
    """The fastest to make: as derived, with shared terms and plain floats, and solved by NumPy."""
    mass, forcing, state = equations(lagrangian, angles)
    n = len(angles)
    entries = sp.lambdify([state], [*mass, *forcing], "math", cse=True)

    def rate(_: float, x: Any) -> Any:
        values = np.array(entries(x.tolist()))
        return np.concatenate([x[n:], np.linalg.solve(values[: n * n].reshape(n, n), values[n * n :])])

    return rate


def their_run(rate: Rate, start: list[float], method: str) -> Any:
    times = np.linspace(0, DURATION, DURATION * ROWS_PER_SECOND + 1)
    x = [*start, *np.zeros(len(start))]
    return solve_ivp(rate, (0, DURATION), x, METHODS[method], times, rtol=TOLERANCE, atol=TOLERANCE).y[: len(start)].T


def our_run(model: lg.Model, start: list[float], method: str) -> Any:
    return model.simulate(
        q=start, duration=DURATION, method=method, tolerance=TOLERANCE, interval=1 / ROWS_PER_SECOND
    ).q


def compare(name: str, theirs: Callable[[], Any], ours: Callable[[], Any], rounds: int) -> None:
    np.testing.assert_allclose(ours(), theirs(), atol=1e-5)
    times = least_times({"theirs": (theirs, 1), "ours": (ours, 3)}, rounds)
    slow, fast = times["theirs"], times["ours"]
    print(f"{name}: SymPy and SciPy {slow * 1e3:.1f} ms, lagrange {fast * 1e3:.3f} ms, ratio {slow / fast:.0f}")


def double_pendulum(method: str) -> None:
    rate = closed_rate(*pendulum(2))
    model = lg.from_sympy(*pendulum(2))
    start = [0.8, 0.5]
    name = f"a double pendulum's run by {method}"
    compare(name, lambda: their_run(rate, start, method), lambda: our_run(model, start, method), rounds=30)


def five_links(method: str) -> None:
    """A user derives once, so neither side may find its results in SymPy's cache."""
    lagrangian, angles = pendulum(5)
    start = [0.3] * 5

    def theirs() -> Any:
        clear_cache()
        return their_run(solved_rate(lagrangian, angles), start, method)

    def ours() -> Any:
        clear_cache()
        return our_run(lg.from_sympy(lagrangian, angles), start, method)

    compare(f"five links by {method}, from the Lagrangian to the last row", theirs, ours, rounds=7)


if __name__ == "__main__":
    for benchmark in (double_pendulum, five_links):
        for word in METHODS:
            benchmark(word)
