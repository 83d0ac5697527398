#!/usr/bin/env python3
"""Times the forward dynamics of a robot against Pinocchio's, from Python and on one thread. Usage: calls.py ROBOT.urdf"""

import os
import subprocess
import sys

import lagrange_rs as lg
import numpy as np
import pinocchio as pin
from timing import least_times

STATES = 4096
FIRST_CALL = """
import sys, time, numpy
start = time.perf_counter()
import lagrange_rs as lg
imported = time.perf_counter()
robot = lg.load(sys.argv[1], engine=sys.argv[2])
robot.forward_dynamics(robot.neutral().q)
print(imported - start, time.perf_counter() - imported)
"""


def first_call(path: str, engine: str) -> None:
    """Each round is a new process."""
    command = [sys.executable, "-W", "ignore", "-c", FIRST_CALL, path, engine]
    importing, loading = np.min([list(map(float, subprocess.check_output(command).split())) for _ in range(5)], axis=0)
    print(
        f"{engine}: the import takes {importing * 1e3:.1f} ms, and the load with the first call {loading * 1e3:.1f} ms"
    )


def main(path: str) -> None:
    robot = lg.load(path)
    interpreted = lg.load(path, engine="interpreter")
    model = pin.buildModelFromUrdf(path)
    data = model.createData()
    pool = pin.ModelPool(model, 1)
    all_q, all_qd, all_u = np.random.default_rng(1).uniform(-2, 2, (3, STATES, model.nv))
    q, qd, u = all_q[0], all_qd[0], all_u[0]
    # Pinocchio takes a state in each column, and is at its best with them side by side in memory and no allocation.
    columns = all_q.T, all_qd.T, all_u.T, np.zeros((model.nv, STATES), order="F")
    pin.abaInParallel(1, pool, *columns)
    np.testing.assert_allclose(robot.forward_dynamics(all_q, all_qd, all_u), columns[-1].T, rtol=1e-7, atol=1e-7)
    np.testing.assert_allclose(robot.forward_dynamics(q, qd, u), pin.aba(model, data, q, qd, u), rtol=1e-7)

    times = least_times(
        {
            "aba": (lambda: pin.aba(model, data, q, qd, u), 1000),
            "a call": (lambda: robot.forward_dynamics(q, qd, u), 1000),
            "a call, interpreted": (lambda: interpreted.forward_dynamics(q, qd, u), 1000),
            "abaInParallel": (lambda: pin.abaInParallel(1, pool, *columns), 1),
            "a batch": (lambda: robot.forward_dynamics(all_q, all_qd, all_u), 4),
        },
        rounds=300,
    )
    for ours, theirs in [("a call", "aba"), ("a call, interpreted", "aba"), ("a batch", "abaInParallel")]:
        count = STATES if ours == "a batch" else 1
        slow, fast = times[theirs] / count * 1e9, times[ours] / count * 1e9
        print(f"{ours}: {theirs} {slow:.0f} ns, lagrange {fast:.1f} ns for each state, ratio {slow / fast:.2f}")
    for engine in ("auto", "compiler"):
        first_call(path, engine)


if __name__ == "__main__":
    os.environ["RAYON_NUM_THREADS"] = "1"
    main(sys.argv[1])
