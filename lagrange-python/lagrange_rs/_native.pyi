"""The types of the native part. stubtest checks them against it."""

import os
from collections.abc import Sequence
from typing import Any, Self, TypeAlias, TypedDict, final, type_check_only

from numpy.typing import ArrayLike
from typing_extensions import disjoint_base

from ._analysis import Reduction
from ._arrays import Array
from ._recipe import Recipe
from ._requests import Point, RunRequest, Settings

__all__ = [
    "JOINT_PARAMS",
    "TEXT",
    "VERSION",
    "Fitted",
    "Mechanism",
    "Planner",
    "assemble",
    "c",
    "columns",
    "conserved",
    "describe",
    "difference",
    "displaced",
    "find_param",
    "fit",
    "ik",
    "inputs_for",
    "is_robot",
    "jacobian",
    "limits",
    "linear_model",
    "links",
    "load",
    "lqr",
    "main",
    "page",
    "plot",
    "pose",
    "rate",
    "redundant_rows",
    "replay",
    "rollout",
    "rust",
    "select",
    "show",
    "simulate",
    "state_space",
    "step_jacobians",
    "sweep",
    "tape",
    "texts",
    "trim",
    "warn_of_friction",
    "with_settings",
]

JOINT_PARAMS: list[str]
TEXT: str
VERSION: str

_Given: TypeAlias = ArrayLike | None
_State: TypeAlias = tuple[_Given, ArrayLike, _Given, _Given]
_Rows: TypeAlias = list[list[float]]
_Pairs: TypeAlias = list[tuple[float, float]]
_Measured: TypeAlias = tuple[float, list[float], list[float], list[float]]

@type_check_only
class Found(tuple[float, list[float], list[float], list[float], list[float]]): ...

@type_check_only
class Description(TypedDict):
    name: str
    coords: list[str]
    velocities: list[str]
    states: list[str]
    inputs: list[str]
    params: list[str]
    values: list[float]
    neutral: list[float]
    outputs: list[tuple[str, list[int]]]
    outputs_of_reactions: list[str]
    scenarios: list[str]
    plans: list[str]
    events: list[str]
    constraints: int

@type_check_only
class Summary(TypedDict):
    steps: int
    rejected: int
    evaluations: int
    energy_balance: float

@type_check_only
class Story(TypedDict):
    caption: str

@type_check_only
class Table(TypedDict):
    rows: Array
    reactions: Array
    events: list[tuple[int, str]]
    params: list[float]
    story: Story
    summary: Summary | None
    failure: str | None

@type_check_only
class Motion(TypedDict):
    table: Table
    frames: Table
    gains: Array

@type_check_only
class Ends(TypedDict):
    names: list[str]
    rows: Array
    failures: list[str | None]

@type_check_only
class Linear(TypedDict):
    point: Found
    states: list[str]
    inputs: list[str]
    a: Array
    b: Array
    mass: Array
    eigenvalues: _Pairs
    modes: list[tuple[float, float, _Pairs]]

@type_check_only
class Gain(TypedDict):
    point: Found
    states: list[str]
    inputs: list[str]
    gain: Array
    eigenvalues: _Pairs

@type_check_only
class Tape(TypedDict):
    operations: list[tuple[str, list[int], list[float]]]
    arguments: list[tuple[str, int]]
    results: list[tuple[str, list[int], list[int]]]

@type_check_only
class Estimate(TypedDict):
    params: list[tuple[str, float, float]]
    confounded: list[list[str]]
    residuals: list[tuple[str, float]]
    correlation: float

@final
class Fitted:
    def estimate(self) -> Estimate: ...
    def require_convergence(self) -> None: ...
    def base_params(self) -> list[tuple[str, float]]: ...
    def urdf(self) -> bytes: ...

@final
class Planner:
    def __new__(cls, mechanism: Mechanism, request: RunRequest) -> Self: ...
    def set_params(self, values: Settings) -> None: ...
    def solve(self) -> tuple[float, int, float]: ...
    def tick(self, state: _Measured) -> Array: ...
    def feedback(self, state: _Measured) -> Array: ...
    def motion(self) -> Motion: ...

@disjoint_base
class Mechanism:
    def __new__(cls, other: Mechanism) -> Self: ...
    def forward_dynamics(
        self, q: ArrayLike, qd: _Given = None, u: _Given = None, *, t: _Given = None, z: _Given = None
    ) -> Array:
        """The accelerations q̈, from W q̈ = RHS. They are not finite where W is singular."""
    def inverse_dynamics(
        self, q: ArrayLike, qd: _Given = None, qdd: _Given = None, *, t: _Given = None, z: _Given = None
    ) -> Array:
        """W q̈ − RHS with the inputs at zero: the generalized force that gives the accelerations `qdd`."""
    def get_W(self, q: ArrayLike, qd: _Given = None, *, t: _Given = None, z: _Given = None) -> Array:
        """The mass matrix W = ∂²L/∂q̇²."""
    def get_RHS(
        self, q: ArrayLike, qd: _Given = None, u: _Given = None, *, t: _Given = None, z: _Given = None
    ) -> Array:
        """The right-hand side of W q̈ = RHS."""
    def _call(
        self,
        name: str,
        q: ArrayLike,
        qd: _Given,
        t: _Given,
        z: _Given,
        u: _Given = None,
        qdd: _Given = None,
        probe: _Given = None,
    ) -> Any: ...
    def _is_compiled(self, name: str) -> bool: ...

def main(arguments: list[str]) -> int: ...
def load(recipe: Recipe, warns: bool) -> Mechanism: ...
def texts(mechanism: Mechanism) -> list[tuple[str, str]]: ...
def is_robot(path: str) -> bool: ...
def describe(mechanism: Mechanism) -> Description: ...
def with_settings(mechanism: Mechanism, values: Settings) -> Mechanism: ...
def find_param(mechanism: Mechanism, name: str) -> list[int]: ...
def show(
    mechanism: Mechanism, is_latex: bool, plain: Sequence[bool], routhian: Sequence[str], about: str | None
) -> str: ...
def rust(recipe: Recipe, derives: Sequence[str], defaults: Settings) -> str: ...
def c(recipe: Recipe, derives: Sequence[str], defaults: Settings, stem: str, is_single: bool) -> tuple[str, str]: ...
def tape(mechanism: Mechanism, name: str) -> Tape: ...
def rate(mechanism: Mechanism, state: _State, u: _Given) -> Array: ...
def displaced(mechanism: Mechanism, state: _State, change: ArrayLike) -> list[Array]: ...
def difference(mechanism: Mechanism, state: _State, reference: _State) -> Array: ...
def state_space(mechanism: Mechanism, state: _State, u: _Given) -> list[Array]: ...
def step_jacobians(mechanism: Mechanism, state: _State, u: _Given, method: str, h: float) -> list[Array]: ...
def rollout(
    mechanism: Mechanism, state: _State, u: _Given, method: str, h: float, steps: int | None
) -> list[Array]: ...
def simulate(mechanism: Mechanism, request: RunRequest) -> Table: ...
def sweep(mechanism: Mechanism, request: RunRequest, vary: Settings, wanted: Sequence[str]) -> Ends: ...
def replay(
    mechanism: Mechanism, times: list[float], q: _Rows, qd: _Rows | None, z: _Rows | None, u: _Rows | None
) -> Table: ...
def columns(mechanism: Mechanism) -> tuple[list[str], list[list[int]]]: ...
def select(mechanism: Mechanism, names: Sequence[str]) -> list[int]: ...
def page(mechanism: Mechanism, table: Table) -> str: ...
def plot(mechanism: Mechanism, table: Table, path: os.PathLike[str], chosen: list[int] | None) -> bytes: ...
def assemble(mechanism: Mechanism, point: Point) -> Found: ...
def trim(mechanism: Mechanism, point: Point, hold: Sequence[str]) -> Found: ...
def inputs_for(mechanism: Mechanism, point: Point, accelerations: Settings) -> list[float]: ...
def linear_model(mechanism: Mechanism, reduction: Reduction) -> Linear: ...
def lqr(
    mechanism: Mechanism, reduction: Reduction, of_states: list[float], of_inputs: list[float], period: float | None
) -> Gain: ...
def conserved(mechanism: Mechanism) -> list[tuple[str, bool]]: ...
def redundant_rows(mechanism: Mechanism) -> list[int]: ...
def warn_of_friction(mechanism: Mechanism) -> None: ...
def fit(mechanism: Mechanism, times: list[float], x: _Rows, u: _Rows, names: Sequence[str]) -> Fitted: ...
def links(mechanism: Mechanism) -> list[str]: ...
def limits(mechanism: Mechanism) -> _Rows: ...
def pose(mechanism: Mechanism, link: str, q: ArrayLike) -> Array: ...
def jacobian(mechanism: Mechanism, link: str, q: ArrayLike, axes: str) -> Array: ...
def ik(mechanism: Mechanism, link: str, goal: list[float], guess: Point) -> list[float]: ...
