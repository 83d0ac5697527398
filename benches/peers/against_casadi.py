#!/usr/bin/env python3
"""Times constrained forward dynamics against CasADi's generated C. Usage: against_casadi.py LIBRARY.so

The library must hold `four_bar`, `andrews_squeezer` and `whipple_bicycle` from tests/cases. Each model is
derived again here, its saddle-point system is solved by CasADi's `qr`, and the fastest build counts."""

import ctypes
import json
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path

import casadi as ca
import numpy as np

HERE = Path(__file__).resolve().parent
FLAGS = ["-O3", "-march=native", "-ffp-contract=fast", "-fno-math-errno", "-fno-semantic-interposition", "-fPIC"]
COMPILERS = [["gcc"], ["clang-22"], ["clang-22", "-fno-slp-vectorize"]]
# The Lagrangian, the generalized forces, the holonomic rows and the velocity rows.
System = tuple[ca.SX, ca.SX, list[ca.SX], list[ca.SX]]


def along(angle: ca.SX) -> ca.SX:
    return ca.vertcat(ca.cos(angle), ca.sin(angle))


def four_bar(q: ca.SX, v: ca.SX, u: ca.SX) -> System:
    rods = [0.1 * along(q[0]), 0.5 * along(q[1]), 0.4 * along(q[2])]
    ground = ca.DM([0.4, 0])
    centres = [rods[0] / 2, rods[0] + rods[1] / 2, ground + rods[2] / 2]
    lagrangian = sum(
        m * (ca.sumsqr(ca.jtimes(c, q, v)) + (length * v[i]) ** 2 / 12) / 2 - m * 9.81 * c[1]
        for i, (m, length, c) in enumerate(zip([0.3, 1, 0.8], [0.1, 0.5, 0.4], centres, strict=True))
    )
    return lagrangian, ca.vertcat(u, 0, 0), [rods[0] + rods[1] - ground - rods[2]], []


def andrews_squeezer(q: ca.SX, v: ca.SX, _: ca.SX) -> System:
    def point(pivot: ca.SX, angle: ca.SX, x: float, y: float) -> ca.SX:
        return pivot + x * along(angle) + y * ca.vertcat(-ca.sin(angle), ca.cos(angle))

    o, a, b, c = (ca.DM(p) for p in ([0, 0], [-0.06934, -0.00227], [-0.03635, 0.03273], [0.014, 0.072]))
    pin, upper, lower = point(o, q[0], 0.007, 0), point(a, q[4], 0.04, 0), point(a, q[6], 0, -0.04)
    bodies = [
        (0.04325, 2.194e-6, o, q[0], 0.00092, 0),
        (0.00365, 4.410e-7, pin, q[0] + q[1], -0.0115, 0),
        (0.02373, 5.255e-6, b, q[2], 0.01043, -0.01874),
        (0.00706, 5.667e-7, upper, q[4] + q[3], 0, 0.01421 - 0.02),
        (0.07050, 1.169e-5, a, q[4], 0.02308, 0.00916),
        (0.00706, 5.667e-7, lower, q[6] + q[5], 0.02 - 0.01421, 0),
        (0.05498, 1.912e-5, a, q[6], -0.00449, -0.01228),
    ]
    twice = sum(
        m * ca.sumsqr(ca.jtimes(point(pivot, angle, x, y), q, v)) + inertia * ca.jtimes(angle, q, v) ** 2
        for m, inertia, pivot, angle, x, y in bodies
    )
    spring = 4530 * (ca.norm_2(point(b, q[2], 0.02, -0.018) - c) - 0.07785) ** 2
    ends = [point(b, q[2], 0, -0.035), point(upper, q[4] + q[3], 0, -0.02), point(lower, q[6] + q[5], 0.02, 0)]
    meeting = point(pin, q[0] + q[1], -0.028, 0)
    return (twice - spring) / 2, ca.vertcat(0.033, ca.DM(6, 1)), [end - meeting for end in ends], []


def whipple_bicycle(q: ca.SX, v: ca.SX, _: ca.SX) -> System:
    def turned(frame: tuple[ca.SX, ca.SX], axis: int, angle: ca.SX) -> tuple[ca.SX, ca.SX]:
        """A rotation with its angular velocity in its own axes, by the cheap recursion."""
        i, j, step = (axis + 1) % 3, (axis + 2) % 3, ca.SX.eye(3)
        step[i, i], step[i, j], step[j, i], step[j, j] = ca.cos(angle), -ca.sin(angle), ca.sin(angle), ca.cos(angle)
        return frame[0] @ step, step.T @ frame[1] + ca.SX.eye(3)[:, axis] * ca.jtimes(ca.SX(angle), q, v)

    upright = ca.sparsify(ca.DM([[1, 0, 0], [0, 0, 1], [0, -1, 0]]))
    euler = turned(turned(turned((ca.SX.eye(3), ca.SX(3, 1)), 2, q[3]), 0, q[4]), 2, q[5])
    rear = euler[0] @ upright, upright.T @ euler[1]
    front = turned(turned(turned(rear, 1, np.pi / 10), 2, -q[6]), 1, -np.pi / 10)
    wheels = [turned(rear, 1, -q[7]), turned(front, 1, -q[8])]
    head = q[:3] + rear[0] @ ca.DM([1.1, 0, 0.3])
    hubs = [q[:3], head + front[0] @ ca.DM([-0.08, 0, -0.35])]
    bodies = [
        (2, (0.0603, 0.12, 0.0603, 0), hubs[0], wheels[0]),
        (85, (9.2, 11, 2.8, 2.4), q[:3] + rear[0] @ ca.DM([0.3, 0, -0.6]), rear),
        (4, (0.05892, 0.06, 0.00708, -0.00756), head + front[0] @ ca.DM([-0.2, 0, -0.7]), front),
        (3, (0.1405, 0.28, 0.1405, 0), hubs[1], wheels[1]),
    ]
    lagrangian = sum(
        m * (ca.sumsqr(ca.jtimes(p, q, v)) / 2 - 9.81 * p[2])
        + (xx * w[0] ** 2 + yy * w[1] ** 2 + zz * w[2] ** 2) / 2
        + xz * w[0] * w[2]
        for m, (xx, yy, zz, xz), p, (_, w) in bodies
    )
    heights, slips = [], []
    for radius, hub, (rotation, omega) in zip([0.3, 0.35], hubs, wheels, strict=True):
        axle = rotation[:, 1]
        arm = radius * (axle[2] * axle - ca.DM([0, 0, 1])) / ca.sqrt(1 - axle[2] ** 2)
        heights.append(hub[2] + arm[2])
        slips.append((ca.jtimes(hub, q, v) + ca.cross(rotation @ omega, arm))[:2])
    return lagrangian, ca.DM(9, 1), heights, slips


def routes(model: Callable[[ca.SX, ca.SX, ca.SX], System], n: int, inputs: int) -> Iterator[ca.Function]:
    """The QR unrolled into the expression, and CasADi's sparse `qr` solver."""
    x = ca.SX.sym("x", 2 * n + inputs)
    q, v = x[:n], x[n : 2 * n]
    lagrangian, forces, holonomic, rolling = model(q, v, x[2 * n :])
    momentum, rates = ca.gradient(lagrangian, v), ca.vertcat(*(ca.jtimes(c, q, v) for c in holonomic), *rolling)
    rows, m = ca.jacobian(rates, v), rates.numel()
    matrix = ca.blockcat(ca.triu2symm(ca.triu(ca.jacobian(momentum, v))), rows.T, rows, ca.SX(m, m))
    rhs = ca.vertcat(forces + ca.gradient(lagrangian, q) - ca.jtimes(momentum, q, v), -ca.jtimes(rates, q, v))
    yield ca.Function("f", [x], [ca.solve(matrix, rhs)[:n]], {"cse": True})
    argument = ca.MX.sym("x", x.numel())
    parts = ca.Function("parts", [x], [matrix, ca.densify(rhs)], {"cse": True})(argument)
    yield ca.Function("f", [argument], [ca.solve(*parts, "qr")[:n]])


def builds(function: ca.Function, folder: Path) -> Iterator[ctypes.CDLL]:
    generator = ca.CodeGenerator("f.c")
    generator.add(function)
    source = f"""{generator.dump()}
        void kernel(const double* x, double* y) {{
            const double* in[{function.sz_arg()}] = {{x}}; double* out[{function.sz_res()}] = {{y}};
            casadi_int iw[{function.sz_iw() + 1}]; double w[{function.sz_w() + 1}];
            casadi_f0(in, out, iw, w, 0);
        }}
        {(HERE / "timer.c").read_text()}"""
    for compiler in (compiler for compiler in COMPILERS if shutil.which(compiler[0])):
        library = folder / f"{len(list(folder.iterdir()))}.so"
        command = [*compiler, *FLAGS, "-shared", "-w", "-x", "c", "-", "-o", str(library), "-lm"]
        subprocess.run(command, input=source, text=True, check=True)
        yield ctypes.CDLL(str(library))


def compare(model: Callable[[ca.SX, ca.SX, ca.SX], System], folder: Path) -> None:
    point = json.loads((HERE / f"../../tests/cases/{model.__name__}.json").read_text())["points"][0]
    n, centre = len(point["q"]), np.array(point["q"] + point["qd"] + point["u"])
    states = centre + np.random.default_rng(1).uniform(-0.2, 0.2, (256, len(centre)))
    libraries = [library for route in routes(model, n, len(point["u"])) for library in builds(route, folder)]
    kernels = [ctypes.CDLL(sys.argv[1])[f"{model.__name__}_fd"], *(library.kernel for library in libraries)]
    results, measure = np.zeros((len(kernels), n)), libraries[0].measure
    measure.restype = ctypes.c_double
    pairs = list(zip(kernels, results, strict=True))
    times = np.min([[measure(k, states.ctypes, *states.shape, y.ctypes, 8) for k, y in pairs] for _ in range(99)], 0)
    if not np.abs(results - results[0]).max() < 1e-6 * np.abs(results[0]).max():
        sys.exit(f"{model.__name__}: the answers differ")
    best = times[1:].min()
    print(f"{model.__name__}: CasADi {best:.0f} ns, lagrange {times[0]:.0f} ns, ratio {best / times[0]:.2f}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        for system in (four_bar, andrews_squeezer, whipple_bicycle):
            compare(system, Path(scratch))
