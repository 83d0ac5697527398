"""A model as a table of hinges, with gravity along -z."""

import json
from typing import Any, TypedDict

import numpy as np

from .models import ARM_INERTIA, ARM_LENGTH, ARM_MASS, FREEDOMS, ROBOTS, is_pendulum, pendulum
from .workspace import OUT, SITE

Matrix = list[list[float]]
X, Y, Z = range(3)
PANDA_FINGERS = [8, 9]
# Generators get values this near to a whole number as that number.
SNAP = 1e-10


class Joint(TypedDict):
    """Its rotation and position in its parent, and its link's mass, centre and inertia."""

    parent: int
    axis: int
    R: Matrix
    p: list[float]
    m: float
    c: list[float]
    I: Matrix


def diagonal(entry: float) -> Matrix:
    return [[entry * (i == j) for j in range(3)] for i in range(3)]


def of_arm() -> list[Joint]:
    upright: Matrix = [[1, 0, 0], [0, 0, -1], [0, 1, 0]]
    centre, inertia = [ARM_LENGTH / 2, 0, 0], diagonal(ARM_INERTIA)
    return [
        Joint(parent=i - 1, axis=Z, R=rotation, p=[ARM_LENGTH * i, 0, 0], m=ARM_MASS, c=centre, I=inertia)
        for i, rotation in enumerate([upright, diagonal(1)])
    ]


def of_pendulum(links: int) -> list[Joint]:
    masses, lengths = pendulum(links)
    return [
        Joint(parent=i - 1, axis=Y, R=diagonal(1), p=[0, 0, -above], m=mass, c=[0, 0, -length], I=diagonal(0))
        for i, (mass, length, above) in enumerate(zip(masses, lengths, [0, *lengths], strict=False))
    ]


def of_robot(model: str) -> list[Joint]:
    import pinocchio

    robot = pinocchio.buildModelFromUrdf(str(SITE / "cmeel.prefix/share/example-robot-data/robots" / ROBOTS[model]))
    if model == "panda":
        robot = pinocchio.buildReducedModel(robot, PANDA_FINGERS, pinocchio.neutral(robot))
    return [
        Joint(
            parent=robot.parents[i] - 1,
            axis="XYZ".index(robot.joints[i].shortname()[-1]),
            R=robot.jointPlacements[i].rotation.tolist(),
            p=robot.jointPlacements[i].translation.tolist(),
            m=robot.inertias[i].mass,
            c=robot.inertias[i].lever.tolist(),
            I=robot.inertias[i].inertia.tolist(),
        )
        for i in range(1, robot.njoints)
    ]


def snapped(value: Any) -> Any:
    if isinstance(value, list):
        return [snapped(entry) for entry in value]
    return round(value) if abs(value - round(value)) < SNAP else value


def write(model: str) -> None:
    """Saves the table as JSON, both `raw` and `snapped`, and as the text that `pinocchio.cpp` reads."""
    n = FREEDOMS[model]
    raw = of_robot(model) if model in ROBOTS else of_pendulum(n) if is_pendulum(model) else of_arm()
    tables = {"raw": raw, "snapped": [{key: snapped(value) for key, value in joint.items()} for joint in raw]}
    (OUT / f"{model}.json").write_text(json.dumps(tables))
    rows: list[list[float]] = [[n, int(is_pendulum(model))]]
    for joint in raw:
        inertial = [joint["m"], *joint["c"], *np.array(joint["I"])[np.tril_indices(3)].tolist()]
        rows.append([joint["parent"], joint["axis"], *np.ravel(joint["R"]).tolist(), *joint["p"], *inertial])
    (OUT / f"{model}.txt").write_text("".join(" ".join(map(repr, row)) + "\n" for row in rows))


def read(model: str, kind: str = "snapped") -> list[Joint]:
    table: list[Joint] = json.loads((OUT / f"{model}.json").read_text())[kind]
    return table
