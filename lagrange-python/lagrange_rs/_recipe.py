"""All that a model is made from. It pickles, and serves to load the model again with more outputs or derivatives."""

import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Literal, TypeAlias, TypedDict

from . import _native
from ._arrays import number

Engine: TypeAlias = Literal["auto", "compiler", "interpreter"]
Names: TypeAlias = str | Iterable[str]


class ImportOptions(TypedDict, total=False):
    floating: bool
    friction: bool | float
    limits: bool | float
    inertial_params: bool
    joint_params: bool | Names
    lock: Names | Mapping[str, float]
    rotor_inertia: float | Mapping[str, float]
    geometry_tolerance: float
    frames: Names
    wrenches: Names
    centre_of_mass: bool


@dataclass(frozen=True)
class Recipe:
    path: str
    engine: Engine
    # These are read in place of the files that they came from.
    texts: tuple[tuple[str, str], ...] = ()
    floating: bool = False
    friction: float | None = None
    limits: float | None = None
    inertial_params: bool = False
    joint_params: tuple[str, ...] = ()
    locks: tuple[tuple[str, float], ...] = ()
    rotor_inertias: tuple[tuple[str | None, float], ...] = ()
    geometry_tolerance: float | None = None
    frames: tuple[str, ...] = ()
    wrenches: tuple[str, ...] = ()
    centre_of_mass: bool = False


def names(given: Names) -> tuple[str, ...]:
    return (given,) if isinstance(given, str) else tuple(given)


def switch(name: str, value: bool | float) -> float | None:
    """An option that may have a value, which is zero if it is only turned on."""
    if isinstance(value, bool):
        return 0.0 if value else None
    return number(name, value)


def file_recipe(
    path: str | os.PathLike[str],
    engine: Engine,
    *,
    floating: bool = False,
    friction: bool | float = False,
    limits: bool | float = False,
    inertial_params: bool = False,
    joint_params: bool | Names = False,
    lock: Names | Mapping[str, float] = (),
    rotor_inertia: float | Mapping[str, float] | None = None,
    geometry_tolerance: float | None = None,
    frames: Names = (),
    wrenches: Names = (),
    centre_of_mass: bool = False,
) -> Recipe:
    locks = lock if isinstance(lock, Mapping) else dict.fromkeys(names(lock), 0.0)
    rotors: Iterable[tuple[str | None, float]] = ()
    if rotor_inertia is not None:
        rotors = rotor_inertia.items() if isinstance(rotor_inertia, Mapping) else [(None, rotor_inertia)]
    if isinstance(joint_params, bool):
        joint_params = _native.JOINT_PARAMS if joint_params else ()
    return Recipe(
        path=os.fspath(path),
        engine=engine,
        floating=floating,
        friction=switch("friction", friction),
        limits=switch("limits", limits),
        inertial_params=inertial_params,
        joint_params=names(joint_params),
        locks=tuple((joint, number("lock", position)) for joint, position in locks.items()),
        rotor_inertias=tuple((joint, number("rotor_inertia", inertia)) for joint, inertia in rotors),
        geometry_tolerance=None if geometry_tolerance is None else number("geometry_tolerance", geometry_tolerance),
        frames=names(frames),
        wrenches=names(wrenches),
        centre_of_mass=centre_of_mass,
    )
