"""The links of a robot: their poses and Jacobians, the joints' limits, and inverse kinematics."""

from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from . import _arrays, _native
from ._arrays import Array
from ._base import Base
from ._requests import point_request

# A point, a point with a quaternion, and a matrix.
GOAL_SHAPES = ((3,), (7,), (4, 4))


class Limits(NamedTuple):
    """The range of each position, and the largest magnitude of each velocity and input. What is free is infinite."""

    lower: Array
    upper: Array
    speed: Array
    effort: Array


class Links(Base):
    @property
    def links(self) -> list[str]:
        """The names that `pose`, `jacobian` and `ik` take. In MJCF those are the bodies, sites and geoms."""
        return _native.links(self)

    @property
    def limits(self) -> Limits:
        """What the robot's file allows."""
        return Limits(*map(np.array, _native.limits(self)))

    def pose(self, link: str, q: ArrayLike) -> Array:
        """Where a link is in the world, as a 4×4 matrix."""
        return _native.pose(self, link, q)

    def jacobian(self, link: str, q: ArrayLike, axes: Literal["world", "body", "space"] = "world") -> Array:
        """The six rows of a link's twist, angular and then linear, on the velocities.

        With `axes` of world or body it is the twist of the link's origin, in those axes. With space it is that of the
        point of the link that passes the world's origin.
        """
        return _native.jacobian(self, link, q, axes)

    def ik(self, link: str, goal: ArrayLike, q: ArrayLike | None = None) -> Array:
        """Positions within the limits that bring a link to a `goal`, with `q` as the first guess.

        The goal is a point, a point and a quaternion (x, y, z, w), or a 4×4 pose. If the search finds none, the `Error`
        says how near it came.
        """
        numbers = _arrays.numbers("goal", goal)
        if numbers.shape not in GOAL_SHAPES:
            raise ValueError(f"`goal` has the shape {numbers.shape}, but must have one of {GOAL_SHAPES}")
        return np.array(_native.ik(self, link, _arrays.flat("goal", numbers.ravel()), point_request(self, q=q)))
