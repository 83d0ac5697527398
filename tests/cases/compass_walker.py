#!/usr/bin/env python3
"""The period of the compass walker's gait, derived in SymPy without lagrange.

The impact is not taken from the model's formulas: the standing foot is set free, and the landing one is stopped."""

import numpy as np
import sympy as sp
from scipy.integrate import solve_ivp

M, M_HIP, A, B, SLOPE, G = 5, 10, 0.5, 0.5, 0.0525, 9.81
# The two legs' angles from the slope's normal, and the standing foot in the slope's axes.
Q, V = sp.Matrix(sp.symbols("q0:4")), sp.Matrix(sp.symbols("v0:4"))


def main() -> None:
    foot, (stance, swing) = Q[2:, :], (sp.Matrix([sp.sin(angle), sp.cos(angle)]) for angle in Q[:2])
    hip = foot + (A + B) * stance
    masses = [(M, foot + A * stance), (M_HIP, hip), (M, hip - B * swing)]
    down = sp.Matrix([np.sin(SLOPE), -np.cos(SLOPE)])
    lagrangian = sum(m * ((p.jacobian(Q) * V).dot(p.jacobian(Q) * V) / 2 + G * down.dot(p)) for m, p in masses)
    momentum = sp.Matrix([lagrangian]).jacobian(V).T
    rhs = sp.Matrix([lagrangian]).jacobian(Q).T - momentum.jacobian(Q) * V
    parts = [momentum.jacobian(V), rhs, (hip - (A + B) * swing).jacobian(Q)]
    terms = sp.lambdify([*Q[:2], *V[:2]], [part.subs({V[2]: 0, V[3]: 0}) for part in parts])

    def rate(_: float, x: list[float]) -> list[float]:
        mass, force, _ = terms(*x)
        return [*x[2:], *np.linalg.solve(mass[:2, :2], force[:2, 0])]

    def strike(_: float, x: list[float]) -> float:
        return min(x[0] + x[1], x[0] - 0.05)

    vars(strike).update(terminal=True, direction=1)
    x = [-SLOPE, -SLOPE, 0.4, -2.0]
    for _ in range(100):
        step = solve_ivp(rate, (0, 5), x, method="DOP853", events=strike, rtol=1e-12, atol=1e-12)
        before = step.y[:, -1]
        mass, _, rows = terms(*before)
        system = np.block([[mass, rows.T], [rows, np.zeros((2, 2))]])
        after = np.linalg.solve(system, [*(mass[:, :2] @ before[2:]), 0, 0])
        x = [before[1], before[0], after[1], after[0]]
    print(f"{step.t[-1]:.10f}")


if __name__ == "__main__":
    main()
