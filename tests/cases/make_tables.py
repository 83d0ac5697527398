"""Writes `tables.json`, with SciPy's splines and the equations of motion worked out on paper."""

import json
from pathlib import Path

import numpy as np
from scipy.interpolate import CubicSpline

COUNTS = np.arange(10000)
XS = COUNTS / 500 - 10 + np.sin(COUNTS) / 2000
TRACK = CubicSpline(XS, np.sin(XS) + np.cos(3 * XS) / 4, bc_type="natural")
RAMP = np.array([[-1, 0, 0.5, 2], [1, 0, 2, -1]])
SOURCE = "SciPy's CubicSpline and NumPy's interp, in equations derived on paper; dqdd_dp by central differences. See make_tables.py."


def straight_beyond(spline, x):
    inside = np.clip(x, spline.x[0], spline.x[-1])
    slope = spline(inside, 1)
    return np.array([spline(inside) + slope * (x - inside), slope, spline(inside, 2) * (x == inside)])


def answers(q, qd, params):
    (x, a), h, depth = q, params[:4], params[4]
    track = straight_beyond(TRACK, x)
    periodic = CubicSpline([0, 1, 2.5, 4, 2 * np.pi], [*h, h[0]], bc_type="periodic")
    cam = np.array([periodic(a, order) for order in range(3)])
    bump = straight_beyond(CubicSpline([-1, 0, 1], [0, depth, 0], bc_type="natural"), a)
    slopes = np.concatenate([[0], np.diff(RAMP[1]) / np.diff(RAMP[0]), [0]])
    ramp = depth * np.array([np.interp(x, *RAMP), slopes[np.searchsorted(RAMP[0], x)]])
    radius, half = np.sqrt(x**2 + a**2 + 4), np.sin(a) / 2
    rest = np.array([np.arctanh(half) / np.hypot(x, 1), np.arcsinh(x) * np.cos(a) / 2 / (1 - half**2)])
    rest += np.array(q) / radius / np.sqrt(radius**2 - 1)
    _, slope, bend = np.transpose([track, cam])
    mass = 1 + slope**2
    rhs = -slope * bend * np.square(qd) - 9.81 * slope - [ramp[1], bump[1]] - rest
    outputs = {
        "curves": [track[0], cam[0], ramp[0], bump[0]],
        "slopes": [track[1], cam[1], ramp[1], bump[1]],
        "bends": [track[2], cam[2], bump[2]],
    }
    return {"W": np.diag(mass), "RHS": rhs, "qdd": rhs / mass, "outputs": outputs}


def point(q, qd, depth):
    params = np.array([0.3, -0.2, 0.5, 0.1, depth])
    steps = 1e-5 * np.eye(5)
    by_params = [(answers(q, qd, params + step)["qdd"] - answers(q, qd, params - step)["qdd"]) / 2e-5 for step in steps]
    expect = answers(q, qd, params) | {"dqdd_dp": np.transpose(by_params)}
    return {"t": 0, "q": q, "qd": qd, "u": [], "set": {"depth": depth}, "expect": expect}


POINTS = [
    point([0.3217, 0.4], [1.1, -0.7], 0.4),
    point([-7.77, 5.2], [0.3, 2.0], 0.9),
    point([1.25, -8.1], [-1.5, 0.6], 0.4),
    point([-0.6, -0.3], [0.9, 1.2], -0.2),
    point([-12.0, 14.0], [1.0, 1.0], 0.4),
    point([10.5, 3.0], [-2.0, 0.1], 0.4),
]
CASE = {"source": SOURCE, "tolerance": 1e-8, "points": POINTS}
Path(__file__).with_suffix(".json").write_text(json.dumps(CASE, default=np.ndarray.tolist) + "\n")
