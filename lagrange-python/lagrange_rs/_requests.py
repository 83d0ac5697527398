"""From keywords to what the native part takes for one state and for a run. Shapes are checked here."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple, TypeAlias, TypedDict, Unpack

from numpy.typing import ArrayLike

from . import _arrays
from ._arrays import Array

if TYPE_CHECKING:
    from ._base import Base

Settings: TypeAlias = list[tuple[str, list[float]]]


class State(NamedTuple):
    """The time, the positions, the velocities and the first-order states. Those of a batch have leading axes."""

    t: float | Array
    q: Array
    qd: Array
    z: Array


class PointOptions(TypedDict, total=False):
    q: ArrayLike | None
    qd: ArrayLike | None
    z: ArrayLike | None
    u: ArrayLike | None
    t: float | None
    init: Mapping[str, ArrayLike] | None
    guess: Mapping[str, ArrayLike] | None


class PlanOptions(PointOptions, total=False):
    duration: float | None
    steps: int | None
    tolerance: float | None


class RunOptions(PlanOptions, total=False):
    scenario: str | None
    method: str | None
    step: float | None
    interval: float | None
    inputs: tuple[ArrayLike, ArrayLike] | None
    held: bool
    control: Callable[[State], ArrayLike] | None
    period: float | None


@dataclass
class Point:
    q: list[float] | None
    qd: list[float] | None
    z: list[float] | None
    u: list[float] | None
    t: float | None
    init: Settings
    guess: Settings
    set: Settings


@dataclass
class RunRequest:
    scenario: str | None
    duration: float | None
    method: str | None
    step: float | None
    steps: int | None
    tolerance: float | None
    interval: float | None
    point: Point
    table: tuple[list[float], list[list[float]]] | None
    held: bool
    control: Callable[[float, Array, Array, Array], list[float]] | None
    period: float


def settings(given: Mapping[str, ArrayLike] | None) -> Settings:
    return [(name, _arrays.flat(name, value)) for name, value in (given or {}).items()]


def point_request(
    model: Base,
    *,
    q: ArrayLike | None = None,
    qd: ArrayLike | None = None,
    z: ArrayLike | None = None,
    u: ArrayLike | None = None,
    t: float | None = None,
    init: Mapping[str, ArrayLike] | None = None,
    guess: Mapping[str, ArrayLike] | None = None,
) -> Point:
    def checked(name: str, value: ArrayLike | None, names: list[str]) -> list[float] | None:
        return None if value is None else _arrays.flat(name, _arrays.vector(name, value, len(names)))

    return Point(
        q=checked("q", q, model.coords),
        qd=checked("qd", qd, model.velocities),
        z=checked("z", z, model.states),
        u=checked("u", u, model.inputs),
        t=None if t is None else _arrays.number("t", t),
        init=settings(init),
        guess=settings(guess),
        set=model._settings,
    )


def run_request(
    model: Base,
    *,
    scenario: str | None = None,
    duration: float | None = None,
    method: str | None = None,
    step: float | None = None,
    steps: int | None = None,
    tolerance: float | None = None,
    interval: float | None = None,
    inputs: tuple[ArrayLike, ArrayLike] | None = None,
    held: bool = False,
    control: Callable[[State], ArrayLike] | None = None,
    period: float | None = None,
    **start: Unpack[PointOptions],
) -> RunRequest:
    def positive(name: str, value: float | None) -> float | None:
        return None if value is None else _arrays.positive(name, value)

    count = len(model.inputs)
    sources = [source for source in (start.get("u"), inputs, control) if source is not None]
    if len(sources) > 1:
        raise ValueError("give only one of `u`, `inputs` and `control`")
    if count == 0 and (inputs is not None or control is not None):
        raise ValueError("the model has no inputs to play back or to control")
    if period is not None and control is None:
        raise ValueError("`period` is that of a `control`, and there is none")
    if held and inputs is None:
        raise ValueError("`held` is about the rows of `inputs`, and there are none")
    positive("steps", steps)

    table = None
    if inputs is not None:
        times, values = inputs
        checked = _arrays.times("inputs[0]", times)
        table = checked, _arrays.rows("inputs[1]", values, len(checked), count)
    return RunRequest(
        scenario=scenario,
        duration=positive("duration", duration),
        method=method,
        step=positive("step", step),
        steps=steps,
        tolerance=positive("tolerance", tolerance),
        interval=positive("interval", interval),
        point=point_request(model, **start),
        table=table,
        held=held,
        control=None if control is None else native_law(control, count),
        period=positive("period", period) or 0.0,
    )


def native_law(
    control: Callable[[State], ArrayLike], count: int
) -> Callable[[float, Array, Array, Array], list[float]]:
    def law(t: float, q: Array, qd: Array, z: Array) -> list[float]:
        inputs: list[float] = _arrays.vector("control(state)", control(State(t, q, qd, z)), count).tolist()
        return inputs

    return law
