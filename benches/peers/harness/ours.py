"""Writes the models as a user would, and builds the library beside this package for them."""

import math
import os
import subprocess
from pathlib import Path

from . import joints
from .models import FREEDOMS, ROBOTS, pendulum
from .workspace import HERE, WORK

BALL = """coords q[2]; const J = 1, M = 10, R = 0.25;
let p = rot2(q[1]) * [q[0], R];
kinetic J * q_dot[1]^2 / 2 + M * norm_squared(der(p)) / 2 + M * R^2 / 5 * (q_dot[1] - q_dot[0] / R)^2;
potential M * 9.81 * p.y;"""
ARM = """coords q[2]; const m = 0.5, l = 0.2, lc = 0.1, I = m * l^2 / 12;
fn along(a) = [cos(a), sin(a)];
let c1 = lc * along(q[0]); let c2 = l * along(q[0]) + lc * along(q[0] + q[1]);
kinetic m * (norm_squared(der(c1)) + norm_squared(der(c2))) / 2 + I * (q_dot[0]^2 + (q_dot[0] + q_dot[1])^2) / 2;
potential m * 9.81 * (c1.y + c2.y);"""
CHAIN = """coords q[{}]; let m = {}; let l = {};
for i in 0..{links} {{
    let p = sum(j in 0..=i, l[j] * [sin(q[j]), -cos(q[j])]);
    kinetic m[i] * norm_squared(der(p)) / 2;
    potential m[i] * 9.81 * p.y;
}}"""
LINK = """<link name="l{at}"><inertial><origin xyz="{c}"/><mass value="{m!r}"/><inertia {inertia}/></inertial></link>
<joint name="j{at:02}" type="continuous"><parent link="l{parent}"/><child link="l{at}"/>
<origin xyz="{p}" rpy="{rpy}"/><axis xyz="{axis}"/></joint>
"""
UPRIGHT = 1e-9

# Cargo's arguments and RUSTFLAGS. Without `std`, a batch takes no more than the build allows.
BUILDS = {
    "native": ("--features linearize,dependent", "-Ctarget-cpu=native"),
    "plain": ("--features batch", ""),
    "avx2": ("--no-default-features --features batch", "-Ctarget-cpu=x86-64-v3"),
}


def roll_pitch_yaw(r: joints.Matrix) -> list[float]:
    """The yaw comes first and the rest from what it leaves, which stays exact at a pitch of a right angle."""
    yaw = math.atan2(r[1][0], r[0][0]) if math.hypot(r[0][0], r[1][0]) > UPRIGHT else 0.0
    sin, cos = math.sin(yaw), math.cos(yaw)
    roll = math.atan2(sin * r[0][2] - cos * r[1][2], cos * r[1][1] - sin * r[0][1])
    return [roll, math.atan2(-r[2][0], cos * r[0][0] + sin * r[1][0]), yaw]


def urdf(model: str) -> str:
    text = f'<robot name="{model}"><link name="l-1"/>\n'
    for at, joint in enumerate(joints.read(model, "raw")):
        entries = (f'i{"xyz"[a]}{"xyz"[b]}="{joint["I"][a][b]!r}"' for a in range(3) for b in range(a, 3))
        axis = joints.diagonal(1)[joint["axis"]]
        vectors = {"c": joint["c"], "p": joint["p"], "rpy": roll_pitch_yaw(joint["R"]), "axis": axis}
        words = {name: " ".join(map(repr, vector)) for name, vector in vectors.items()}
        text += LINK.format(at=at, parent=joint["parent"], m=joint["m"], inertia=" ".join(entries), **words)
    return text + "</robot>\n"


def energies(model: str) -> str:
    n = FREEDOMS[model]
    text = {"ball": BALL, "arm2r": ARM}.get(model) or CHAIN.format(n, *pendulum(n), links=n)
    return text + f"\ninputs u[{n}];\nfor i in 0..{n} {{ force q[i] = u[i]; }}\n"


def write(model: str) -> Path:
    path = WORK / "models" / f"{model}.{'urdf' if model in ROBOTS else 'lag'}"
    path.parent.mkdir(exist_ok=True)
    text = urdf(model) if model in ROBOTS else energies(model)
    # Cargo goes by the time of a file.
    if not path.exists() or path.read_text() != text:
        path.write_text(text)
    return path


def build(name: str, files: list[Path]) -> Path:
    arguments, flags = BUILDS[name]
    settings = {"MODELS": " ".join(map(str, files)), "RUSTFLAGS": flags, "CARGO_TARGET_DIR": str(WORK / name)}
    command = ["cargo", "build", "--release", "--quiet", *arguments.split()]
    subprocess.run(command, cwd=HERE.parent, env=os.environ | settings, check=True)
    return WORK / name / "release/liblagrange_peers.so"
