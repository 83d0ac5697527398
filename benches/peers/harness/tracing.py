"""Traces Pinocchio through CasADi, and saves a graph for each function and route. It runs in the conda environment."""

import json
import sys
from collections.abc import Iterator
from typing import Any

import casadi as ca
import numpy as np

from . import joints
from .models import FREEDOMS, is_pendulum
from .workspace import OUT


def solve(matrix: ca.SX, side: ca.SX) -> ca.SX:
    """By LDLᵀ from the leaves to the root, which fills nothing in on a tree."""
    back = list(range(matrix.size1()))[::-1]
    return ca.ldl_solve(ca.densify(side)[back, :], *ca.ldl(ca.sparsify(matrix)[back, back], False))[back, :]


def symmetric(matrix: ca.SX) -> ca.SX:
    return ca.triu2symm(ca.triu(ca.SX(matrix)))


def function_of(x: ca.SX, result: ca.SX) -> ca.Function:
    return ca.Function("f", [x], [ca.cse(ca.densify(ca.vec(result)))])


def robot_of(model: str) -> Any:
    import pinocchio

    robot = pinocchio.Model()
    for i, joint in enumerate(joints.read(model)):
        hinge = (pinocchio.JointModelRX, pinocchio.JointModelRY, pinocchio.JointModelRZ)[joint["axis"]]()
        placement = pinocchio.SE3(np.array(joint["R"], float), np.array(joint["p"], float))
        robot.addJoint(joint["parent"] + 1, hinge, placement, str(i))
        centre, inertia = np.array(joint["c"], float), np.array(joint["I"], float)
        robot.inertias[i + 1] = pinocchio.Inertia(float(joint["m"]), centre, inertia)
    return robot


def routes(model: str, x: ca.SX) -> Iterator[tuple[str, str, ca.SX]]:
    import pinocchio
    from pinocchio import casadi as traced

    n, robot = FREEDOMS[model], traced.Model(robot_of(model))
    # A pendulum's angles are running sums of those of its joints.
    to_joints = ca.sparsify(ca.inv(ca.DM(ca.Sparsity.lower(n), 1) if is_pendulum(model) else ca.DM.eye(n)))

    def sums(rows: ca.SX) -> ca.SX:
        return ca.cumsum(rows, 0) if is_pendulum(model) else rows

    q, v, u = to_joints @ x[:n], to_joints @ x[n : 2 * n], x[2 * n :]
    torques, a = sums(u[::-1])[::-1], ca.SX.sym("a", n)

    def rnea(accelerations: ca.SX) -> ca.SX:
        return to_joints.T @ traced.rnea(robot, robot.createData(), q, v, to_joints @ accelerations)

    def implicit(partials: ca.SX, mass: ca.SX, qdd: ca.SX) -> ca.SX:
        at_solution = -ca.substitute(ca.SX(partials), a, qdd)
        inverse = symmetric(solve(mass, ca.SX.eye(n)))
        candidates = (solve(mass, at_solution), inverse @ ca.sparsify(at_solution))
        return min((ca.cse(ca.horzcat(columns, inverse)) for columns in candidates), key=ca.n_nodes)

    by_q, by_v, _ = traced.computeRNEADerivatives(robot, robot.createData(), q, v, to_joints @ a)
    rnea_partials = to_joints.T @ ca.horzcat(by_q @ to_joints, by_v @ to_joints)
    for frame, convention in {"local": pinocchio.Convention.LOCAL, "world": pinocchio.Convention.WORLD}.items():
        aba = sums(traced.aba(robot, robot.createData(), q, v, torques, convention))
        mass = symmetric(to_joints.T @ symmetric(traced.crba(robot, robot.createData(), q, convention)) @ to_joints)
        qdd = solve(mass, u - rnea(ca.SX.zeros(n)))
        yield "fd", f"aba_{frame}", aba
        yield "fd", f"crba_{frame}_ldl", qdd
        yield "mass", f"crba_{frame}", mass
        yield "dfd", f"rnea_derivatives_{frame}_ldl", implicit(rnea_partials, mass, qdd)
        if frame == "local":
            yield "dfd", "ad_of_aba", ca.jacobian(ca.cse(aba), x)
            yield "dfd", "ad_of_rnea_ldl", implicit(ca.jacobian(ca.cse(rnea(a)), x)[:, : 2 * n], mass, qdd)
    yield "id", "rnea", rnea(u)
    yield "mass", "ad_of_rnea", symmetric(ca.jacobian(rnea(a), a))
    by_q, by_v, inverse = traced.computeABADerivatives(robot, robot.createData(), q, v, torques)
    yield "dfd", "aba_derivatives", sums(ca.horzcat(by_q @ to_joints, by_v @ to_joints, sums(symmetric(inverse).T).T))


def main(model: str) -> None:
    x = ca.SX.sym("x", 3 * FREEDOMS[model])
    for function, route, result in routes(model, x):
        path = str(OUT / f"{model}.{function}.{route}.casadi")
        function_of(x, result).save(path)
        print(json.dumps([function, route, path]))


if __name__ == "__main__":
    main(sys.argv[1])
