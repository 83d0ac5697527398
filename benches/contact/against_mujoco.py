"""A step with contact against MuJoCo's, on five of Gymnasium's models. Needs `pip install mujoco gymnasium`.

Eight runs of 2,000 steps start at the file's pose with random inputs, so each robot falls and thrashes on the ground.
MuJoCo takes its Euler method with sensors off, in its own C loop on one thread, and the faster of Newton and PGS.
It also measures how deep both sink, from their positions.
"""

import json
import os
import subprocess
import time
from importlib.resources import files
from pathlib import Path
from statistics import geometric_mean
from typing import TypeAlias

import mujoco
import numpy as np
from mujoco import rollout
from numpy.typing import NDArray

NAMES = ["hopper", "half_cheetah", "walker2d_v5", "ant", "humanoid"]
STEPS, RUNS, HELD, REPEATS = 2000, 8, 20, 2
# The sides take turns, so that other load on the machine falls on both alike.
ROUNDS = 8
ASSETS = Path(str(files("gymnasium"))) / "envs/mujoco/assets"
HERE = Path(__file__).parent

Array: TypeAlias = NDArray[np.float64]


def inputs(count: int) -> Array:
    run, step, i = np.ogrid[:RUNS, :STEPS, :count]
    return np.asarray(0.4 * np.sin(1.7 * (7 * run + 13 * i + (step // HELD) ** 2)))


def deepest(model: mujoco.MjModel, path: Array) -> float:
    data = mujoco.MjData(model)
    depth = 0.0
    for data.qpos[:] in path:
        mujoco.mj_kinematics(model, data)
        mujoco.mj_collision(model, data)
        depth = max(depth, -data.contact.dist.min(initial=0))
    return depth


def theirs(model: mujoco.MjModel, solver: int) -> tuple[float, float]:
    """The nanoseconds of a step, and the depth."""
    model.opt.integrator = mujoco.mjtIntegrator.mjINT_EULER
    model.opt.solver = solver
    model.opt.disableflags |= int(mujoco.mjtDisableBit.mjDSBL_SENSOR)
    data = mujoco.MjData(model)
    kind = mujoco.mjtState.mjSTATE_FULLPHYSICS
    start = np.zeros(mujoco.mj_stateSize(model, kind))
    mujoco.mj_getState(model, data, start, kind)
    controls = inputs(model.nu)
    times = []
    for _ in range(REPEATS):
        began = time.perf_counter_ns()
        states, _ = rollout.rollout(model, data, start, controls)
        times.append((time.perf_counter_ns() - began) / STEPS / RUNS)
    return min(times), deepest(model, states[:, :, 1 : 1 + model.nq].reshape(-1, model.nq))


def ours(model: mujoco.MjModel, name: str) -> tuple[float, float, float]:
    """The nanoseconds of a step alone and in a batch, and the depth."""
    program = HERE / "target/release/lagrange-contact"
    result = json.loads(subprocess.check_output([str(program), name, str(model.opt.timestep)]))
    path = np.array(result["path"], dtype=float)
    assert np.isfinite(path).all(), name
    if model.jnt_type[0] == mujoco.mjtJoint.mjJNT_FREE:
        path[:, 3:7] = np.roll(path[:, 3:7], 1, axis=1)
    return result["single"], result["batch"], deepest(model, path)


def main() -> None:
    paths = [str(ASSETS / f"{name}.xml") for name in NAMES]
    build = {"FILES": os.pathsep.join(paths), "RUSTFLAGS": "-Ctarget-cpu=native", "CARGO_TARGET_DIR": "target"}
    subprocess.run(["cargo", "build", "--release", "--quiet"], cwd=HERE, env=os.environ | build, check=True)
    mujoco.set_mju_user_warning(lambda _: None)
    print("| model | MuJoCo, ns | step, ns | ratio | in a batch, ns | ratio | MuJoCo sinks, mm | we sink, mm |")
    ratios = []
    for name, path in zip(NAMES, paths, strict=True):
        model = mujoco.MjModel.from_xml_path(path)
        solvers = (mujoco.mjtSolver.mjSOL_NEWTON, mujoco.mjtSolver.mjSOL_PGS)
        rounds = [(min(theirs(model, solver) for solver in solvers), ours(model, name)) for _ in range(ROUNDS)]
        peer, peer_depth = min(other for other, _ in rounds)
        single, batch, depth = np.min([own for _, own in rounds], axis=0)
        ratios.append((peer / single, peer / batch))
        times = f"{peer:.0f} | {single:.0f} | {peer / single:.1f} | {batch:.0f} | {peer / batch:.1f}"
        print(f"| {name} | {times} | {1e3 * peer_depth:.1f} | {1e3 * depth:.2f} |", flush=True)
    means = [geometric_mean(column) for column in zip(*ratios, strict=True)]
    print(f"geometric means: {means[0]:.2f} alone, {means[1]:.2f} in a batch")


if __name__ == "__main__":
    main()
