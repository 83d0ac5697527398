"""The kinetic and the potential energy of each model, in the scalars of any tool."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, TypeAlias

from . import joints
from .models import ARM_INERTIA, ARM_LENGTH, ARM_MASS, GRAVITY, is_pendulum, pendulum

Scalar: TypeAlias = Any
Vector: TypeAlias = list[Scalar]


def dot(a: Sequence[Scalar], b: Sequence[Scalar]) -> Scalar:
    return sum(x * y for x, y in zip(a, b, strict=True))


class Link(NamedTuple):
    """In its own axes."""

    spin: Vector
    velocity: Vector
    up: Vector
    height: Scalar

    def velocity_at(self, p: Vector) -> Vector:
        return [self.velocity[k] + self.spin[k - 2] * p[k - 1] - self.spin[k - 1] * p[k - 2] for k in range(3)]


@dataclass
class Energies:
    q: Sequence[Scalar]
    v: Sequence[Scalar]
    sin: Callable[[Scalar], Scalar]
    cos: Callable[[Scalar], Scalar]

    def of(self, model: str) -> tuple[Scalar, Scalar]:
        if is_pendulum(model):
            return self.pendulum()
        return {"ball": self.ball, "arm2r": self.arm}.get(model, lambda: self.robot(model))()

    def ball(self) -> tuple[Scalar, Scalar]:
        (along, tilt), (speed, turn) = self.q, self.v
        beam, mass, radius = 1, 10, 0.25
        moving = (speed - radius * turn) ** 2 + (along * turn) ** 2
        twice = beam * turn**2 + mass * moving + 0.4 * mass * radius**2 * (turn - speed / radius) ** 2
        return twice / 2, mass * GRAVITY * (along * self.sin(tilt) + radius * self.cos(tilt))

    def arm(self) -> tuple[Scalar, Scalar]:
        q, v = self.q, self.v
        mass, length, centre = ARM_MASS, ARM_LENGTH, ARM_LENGTH / 2
        own, outer = ARM_INERTIA + mass * centre**2, v[0] + v[1]
        coupling = 2 * mass * length * centre * self.cos(q[1]) * v[0] * outer
        twice = (own + mass * length**2) * v[0] ** 2 + own * outer**2 + coupling
        first = (mass * centre + mass * length) * GRAVITY * self.sin(q[0])
        return twice / 2, first + mass * centre * GRAVITY * self.sin(q[0] + q[1])

    def pendulum(self) -> tuple[Scalar, Scalar]:
        kinetic = potential = sideways = upward = height = 0
        for mass, length, angle, rate in zip(*pendulum(len(self.q)), self.q, self.v, strict=True):
            sideways = sideways + length * self.cos(angle) * rate
            upward = upward + length * self.sin(angle) * rate
            height = height - length * self.cos(angle)
            kinetic = kinetic + mass / 2 * (sideways**2 + upward**2)
            potential = potential + mass * GRAVITY * height
        return kinetic, potential

    def inward(self, joint: joints.Joint, angle: Scalar, vector: Vector) -> Vector:
        own = [dot(column, vector) for column in zip(*joint["R"], strict=True)]
        i, k = joint["axis"] - 2, joint["axis"] - 1
        sin, cos = self.sin(angle), self.cos(angle)
        own[i], own[k] = cos * own[i] + sin * own[k], cos * own[k] - sin * own[i]
        return own

    def robot(self, model: str) -> tuple[Scalar, Scalar]:
        """By the recursion in the links' axes, which is the cheapest plain form."""
        kinetic = potential = 0
        links = {-1: Link(spin=[0, 0, 0], velocity=[0, 0, 0], up=[0, 0, 1], height=0)}
        for i, joint in enumerate(joints.read(model)):
            parent = links[joint["parent"]]
            carried = (parent.spin, parent.velocity_at(joint["p"]), parent.up)
            spin, velocity, up = (self.inward(joint, self.q[i], vector) for vector in carried)
            spin[joint["axis"]] = spin[joint["axis"]] + self.v[i]
            link = links[i] = Link(spin, velocity, up, parent.height + dot(parent.up, joint["p"]))
            centre = link.velocity_at(joint["c"])
            turning = dot(spin, [dot(row, spin) for row in joint["I"]])
            kinetic = kinetic + joint["m"] / 2 * dot(centre, centre) + turning / 2
            potential = potential + joint["m"] * GRAVITY * (link.height + dot(up, joint["c"]))
        return kinetic, potential
