"""The work at one operating point: finding it, its linear model, and a regulator."""

from dataclasses import dataclass
from typing import NamedTuple, Unpack

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _arrays, _native
from ._arrays import Array
from ._base import Base
from ._recipe import Names, names
from ._requests import Point, PointOptions, point_request, settings


class OperatingPoint(NamedTuple):
    """A state with its inputs."""

    t: float
    q: Array
    qd: Array
    z: Array
    u: Array


class Mode(NamedTuple):
    """An oscillation: its frequency in rad/s, its ratio of damping, and its shape."""

    frequency: float
    damping: float
    shape: NDArray[np.complex128]


@dataclass(frozen=True, eq=False)
class LinearModel:
    """δẋ = A δx + B δu about a point, in independent coordinates, with the reduced mass matrix M."""

    point: OperatingPoint
    states: list[str]
    inputs: list[str]
    A: Array
    B: Array
    M: Array
    eigenvalues: NDArray[np.complex128]
    modes: list[Mode]


@dataclass(frozen=True, eq=False)
class Regulator:
    """The gain K of u = u₀ − K δx about a point."""

    point: OperatingPoint
    states: list[str]
    inputs: list[str]
    K: Array
    closed_loop_eigenvalues: NDArray[np.complex128]


class ReductionOptions(PointOptions, total=False):
    hold: Names
    equilibrium: bool
    independent: Names
    only: Names


@dataclass
class Reduction:
    point: Point
    hold: tuple[str, ...]
    equilibrium: bool
    independent: tuple[str, ...]
    only: tuple[str, ...]


def reduction(
    model: Base,
    *,
    hold: Names = (),
    equilibrium: bool = False,
    independent: Names = (),
    only: Names = (),
    **point: Unpack[PointOptions],
) -> Reduction:
    return Reduction(point_request(model, **point), names(hold), equilibrium, names(independent), names(only))


def operating_point(found: "_native.Found") -> OperatingPoint:
    t, *parts = found
    return OperatingPoint(t, *map(np.array, parts))


def complex_array(pairs: list[tuple[float, float]]) -> NDArray[np.complex128]:
    return np.array([complex(*pair) for pair in pairs], dtype=np.complex128)


class Analyses(Base):
    """Each takes a point by the keywords of `assemble`. A search that fails raises `Error`."""

    def assemble(self, **point: Unpack[PointOptions]) -> OperatingPoint:
        """A state that meets the constraints.

        `q`, `qd`, `z`, `u` and `t` are whole vectors, which are neutral if left out. `init` sets entries by name, and
        so does `guess`, whose values may be changed to meet the constraints.
        """
        return operating_point(_native.assemble(self, point_request(self, **point)))

    def trim(self, *, hold: Names = (), **point: Unpack[PointOptions]) -> OperatingPoint:
        """The equilibrium near a point; or, with `hold`, the inputs that hold those coordinates as they are given."""
        return operating_point(_native.trim(self, point_request(self, **point), names(hold)))

    def inputs_for(self, accelerations: dict[str, ArrayLike], **point: Unpack[PointOptions]) -> Array:
        """The least inputs that give the named coordinates these accelerations, also in a closed loop."""
        return np.array(_native.inputs_for(self, point_request(self, **point), settings(accelerations)))

    def linear_model(self, **options: Unpack[ReductionOptions]) -> LinearModel:
        """A, B, eigenvalues and modes at a point, at the `equilibrium` near it, or at the trim that `hold` asks for.

        With constraints, `independent` names the coordinates to prefer. `only` drops those that do not act on these.
        """
        linear = _native.linear_model(self, reduction(self, **options))
        return LinearModel(
            point=operating_point(linear["point"]),
            states=linear["states"],
            inputs=linear["inputs"],
            A=linear["a"],
            B=linear["b"],
            M=linear["mass"],
            eigenvalues=complex_array(linear["eigenvalues"]),
            modes=[Mode(frequency, damping, complex_array(shape)) for frequency, damping, shape in linear["modes"]],
        )

    def lqr(
        self, Q: ArrayLike = 1, R: ArrayLike = 1, *, period: float | None = None, **options: Unpack[ReductionOptions]
    ) -> Regulator:
        """The gain that minimises δxᵀ Q δx + δuᵀ R δu for the `linear_model` of the same keywords.

        A weight is one number, a diagonal or a matrix. With a `period`, the controller holds its inputs that long.
        """
        held = None if period is None else _arrays.positive("period", period)
        found = _native.lqr(self, reduction(self, **options), weights("Q", Q), weights("R", R), held)
        for name, given, count in (("Q", Q, len(found["states"])), ("R", R, len(found["inputs"]))):
            if np.ndim(given) > 1 and np.shape(given) != (count, count):
                raise ValueError(f"`{name}` has the shape {np.shape(given)}, but a matrix must have {(count, count)}")
        return Regulator(
            point=operating_point(found["point"]),
            states=found["states"],
            inputs=found["inputs"],
            K=found["gain"],
            closed_loop_eigenvalues=complex_array(found["eigenvalues"]),
        )

    def conserved(self) -> dict[str, bool]:
        """What stays constant along every motion, each with whether the inputs must be zero for that."""
        return dict(_native.conserved(self))


def weights(name: str, given: ArrayLike) -> list[float]:
    return _arrays.flat(name, _arrays.numbers(name, given).ravel())
