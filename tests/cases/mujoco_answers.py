"""Writes the answers for each MJCF file in this folder, by MuJoCo."""

import json
from pathlib import Path

import mujoco
import numpy as np

POINTS = 3


def point(model, random):
    data = mujoco.MjData(model)
    mujoco.mj_integratePos(model, data.qpos, random.uniform(-1, 1, model.nv), 1.0)
    data.qvel[:] = random.uniform(-2, 2, model.nv)
    data.ctrl[:] = random.uniform(-1, 1, model.nu)
    data.act[:] = random.uniform(-1, 1, model.na)
    mujoco.mj_forward(model, data)
    mass = np.zeros((model.nv, model.nv))
    for column, unit in zip(mass, np.eye(model.nv)):
        mujoco.mj_mulM(model, data, column, unit)

    # MuJoCo has w first, and a free body's linear velocity in the world's axes: qvel = axes @ qd.
    q, axes, drift = data.qpos.copy(), np.eye(model.nv), np.zeros(model.nv)
    for joint in map(model.joint, range(model.njnt)):
        position, velocity = joint.qposadr[0], joint.dofadr[0]
        kind = mujoco.mjtJoint(joint.type[0])
        if kind == mujoco.mjtJoint.mjJNT_FREE:
            linear = slice(velocity, velocity + 3)
            rotation = data.xmat[joint.bodyid[0]].reshape(3, 3)
            axes[linear, linear] = rotation
            drift[linear] = np.cross(rotation @ data.qvel[velocity + 3 : velocity + 6], data.qvel[linear])
            position += 3
        if kind in (mujoco.mjtJoint.mjJNT_FREE, mujoco.mjtJoint.mjJNT_BALL):
            q[position : position + 4] = np.roll(q[position : position + 4], -1)
    expect = {"W": axes.T @ mass @ axes, "RHS": axes.T @ (data.qfrc_smooth - mass @ drift), "z_dot": data.act_dot}
    expect["qdd"] = axes.T @ (data.qacc_smooth - drift)
    state = {"q": q, "qd": axes.T @ data.qvel, "z": data.act, "u": data.ctrl}
    return {**lists(state), "expect": lists(expect)}


def lists(arrays):
    return {key: array.tolist() for key, array in arrays.items() if array.size}


for path in Path(__file__).parent.glob("*.xml"):
    model, random = mujoco.MjModel.from_xml_path(str(path)), np.random.default_rng(0)
    points = [point(model, random) for _ in range(POINTS)]
    source = f"MuJoCo {mujoco.__version__}, by mujoco_answers.py"
    path.with_suffix(".json").write_text(json.dumps({"source": source, "tolerance": 1e-8, "points": points}) + "\n")
