"""Optimal motion, and predictive control."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING

from numpy.typing import ArrayLike

from . import _arrays, _native
from ._arrays import Array
from ._errors import Error
from ._requests import RunOptions, RunRequest, State, settings
from ._runs import Run

if TYPE_CHECKING:
    from ._base import Base


class Plan(Run):
    """The motion of least cost: a row for the start of each step, whose inputs are held, and one for the end."""

    def __init__(self, model: Base, motion: _native.Motion, figures: tuple[float, int, float]) -> None:
        super().__init__(model, motion["table"])
        self._shown = motion["frames"]
        self.cost = figures[0]
        """The sum of its costs."""
        self.iterations = figures[1]
        """The iterations that it took."""
        self.violation = figures[2]
        """The most by which a `require` is missed."""
        self.gains = motion["gains"].reshape(len(self) - 1, -1, len(model.inputs)).transpose(0, 2, 1)
        """K of each step. Near the motion, the best inputs are u − K (x − that step's state)."""


class Planner:
    """The solver of a plan, with the motion that it has found. One thread may use it at a time."""

    def __init__(self, model: Base, request: RunRequest) -> None:
        self._model = model
        self._native = _native.Planner(model, request)
        self._has_motion = False

    def set_params(self, values: Mapping[str, ArrayLike] | None = None, /, **named: ArrayLike) -> None:
        """Changes params, such as a target. The next tick goes on from the present motion."""
        self._native.set_params(settings({**(values or {}), **named}))

    def solve(self) -> Plan:
        """Finds the motion of least cost that meets the plan. The minimum may be a local one."""
        self._has_motion = False
        figures = self._native.solve()
        self._has_motion = True
        return Plan(self._model, self._native.motion(), figures)

    def tick(self, state: State) -> Array:
        """Predictive control: plans from `state` by one iteration from the last motion, and gives the inputs for now."""
        measured = self._measured(state)
        self._has_motion = False
        inputs = self._native.tick(measured)
        self._has_motion = True
        return inputs

    def feedback(self, state: State) -> Array:
        """The inputs that hold a state to the present motion, by its gains and within their bounds."""
        if not self._has_motion:
            raise Error("there is no motion to follow before `solve` or `tick` has given one")
        return self._native.feedback(self._measured(state))

    def _measured(self, state: State) -> tuple[float, list[float], list[float], list[float]]:
        t, *parts = state
        model = self._model
        names = {"q": model.coords, "qd": model.velocities, "z": model.states}
        q, qd, z = (
            _arrays.flat(name, _arrays.vector(name, part, len(row)))
            for (name, row), part in zip(names.items(), parts, strict=True)
        )
        return _arrays.number("t", t), q, qd, z


def is_ticking(options: RunOptions) -> bool:
    """Whether a run's control is a planner's tick, which keeps memory."""
    return getattr(options.get("control"), "__func__", None) is Planner.tick
