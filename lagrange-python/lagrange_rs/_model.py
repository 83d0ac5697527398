"""The model, and the ways to one."""

import os
import re
from collections.abc import Iterable, Mapping
from typing import Any, Literal, Self, Unpack

from numpy.typing import ArrayLike

from . import _arrays, _fit, _native, _symbolic
from ._analysis import Analyses
from ._errors import Error, warn
from ._functions import Functions
from ._links import Links
from ._plans import Plan, Planner, is_ticking
from ._recipe import Engine, ImportOptions, Names, Recipe, file_recipe, names
from ._requests import PlanOptions, RunOptions, run_request, settings
from ._runs import Run, Sweep

# A notebook shows the equations of a model with at most this many coordinates, if they are at most this long.
MOST_SHOWN_COORDS = 10
LONGEST_SHOWN = 20_000


class Model(Functions, Links, Analyses):
    """A mechanism with values for its params, from the text of a model. It never changes, and threads may share it.

    An argument of a function may be a list or any array. Leading axes make a batch and broadcast, and what is left
    out is zero. The `engine` auto compiles a function once it has been called often enough to pay for that, compiler
    does so at its first call, and interpreter never. All give the same bits.
    """

    __module__ = "lagrange_rs"

    def __new__(cls, text: str, *, engine: Engine = "auto") -> Self:
        return cls._load(Recipe(_native.TEXT, engine, texts=((_native.TEXT, text),)))

    def simulate(self, **options: Unpack[RunOptions]) -> Run:
        """A run: of a `scenario`, or else of the first unless keywords give the start or the inputs.

        - The start: `q`, `qd`, `z`, `t`, `init` and `guess`, as for `assemble`.
        - The inputs: a constant `u`; or `inputs=(times, rows)`, joined by straight lines unless they are `held`; or
          `control(state)`. With a `period` that is called once in each and held. Without, it also sees trial states, so
          it must keep no memory.
        - `duration`, `method`, `step`, `steps` and `tolerance`, and the `interval` between rows.

        Keywords override the scenario. If the run fails, the `Error` has the rows so far as its `run`.
        """
        if is_ticking(options) and options.get("period") is None:
            raise ValueError("a planner's tick needs a `period`")
        table = _native.simulate(self, run_request(self, **options))
        if table["failure"] is not None:
            error = Error(table["failure"])
            error.run = Run(self, table) if len(table["rows"]) else None
            raise error
        return Run(self, table)

    def sweep(self, vary: Mapping[str, ArrayLike], *, columns: Names = (), **options: Unpack[RunOptions]) -> Sweep:
        """One run for each combination of the values of some params, coordinates, velocities or states, on all cores.

        The other keywords are those of `simulate`. All runs share a `control`, so it must keep no memory.
        """
        if is_ticking(options):
            raise ValueError("the runs of a sweep cannot share a planner; simulate each with one of its own")
        axes = settings(vary)
        ends = _native.sweep(self, run_request(self, **options), axes, names(columns))
        failures = [failure for failure in ends["failures"] if failure is not None]
        if failures:
            warn(f"{len(failures)} of {len(ends['failures'])} runs failed, the first as follows: {failures[0]}")
        return Sweep(ends, [len(values) for _, values in axes])

    def plan(self, name: str | None = None, **options: Unpack[PlanOptions]) -> Plan:
        """The motion of least cost that meets the plan of this name, or else the first.

        Keywords override its start, as for `simulate`, and its `duration`, `steps` and `tolerance`.
        """
        return self.planner(name, **options).solve()

    def planner(self, name: str | None = None, **options: Unpack[PlanOptions]) -> Planner:
        """The solver of a plan, for predictive control. The arguments are those of `plan`."""
        return Planner(self, run_request(self, scenario=name, **options))

    def animate(
        self,
        t: ArrayLike,
        q: ArrayLike,
        qd: ArrayLike | None = None,
        u: ArrayLike | None = None,
        *,
        z: ArrayLike | None = None,
    ) -> Run:
        """A run that was made elsewhere, with a row for each time. Velocities that are left out are differenced."""
        times = _arrays.times("t", t)
        given = (("qd", qd, self.velocities), ("z", z, self.states), ("u", u, self.inputs))
        others = [None if rows is None else _arrays.rows(name, rows, len(times), len(row)) for name, rows, row in given]
        return Run(self, _native.replay(self, times, _arrays.rows("q", q, len(times), len(self.coords)), *others))

    def fit(
        self,
        t: ArrayLike,
        q: ArrayLike | None = None,
        qd: ArrayLike | None = None,
        u: ArrayLike | None = None,
        *,
        z: ArrayLike | None = None,
        params: Names = (),
    ) -> _fit.Fit:
        """Fits the named `params`, or else all, to a log with a row for each time. NaN is a value that is missing.

        The search starts at the present values. If it does not converge, the `Error` has its best estimate as its `fit`.
        """
        return _fit.fit(self, t, q, qd, u, z, params)

    def show(
        self,
        format: Literal["text", "latex"] = "text",
        *,
        energies: bool = False,
        equations: bool = False,
        solved: bool = False,
        hamiltonian: bool = False,
        routhian: Names = (),
        about: Mapping[str, float | str] | None = None,
    ) -> str:
        """The derived equations, in the model's own syntax or in LaTeX. The keywords are the flags of `lagrange show`."""
        if format not in ("text", "latex"):
            raise ValueError(f"`format` is text or latex, not `{format}`")
        rest = None if about is None else ",".join(f"{name}={value}" for name, value in about.items())
        return _native.show(self, format == "latex", [energies, equations, solved, hamiltonian], names(routhian), rest)

    def _repr_latex_(self) -> str | None:
        if len(self.coords) > MOST_SHOWN_COORDS or len(text := self.show("latex")) > LONGEST_SHOWN:
            return None
        # Not every notebook takes more than one formula.
        blocks = re.findall(r"\\\[(.*?)\\\]|(\\begin\{align\*\}.*?\\end\{align\*\})", text, flags=re.DOTALL)
        lines = " \\\\\n".join(heading or rows.replace("{align*}", "{aligned}") for heading, rows in blocks)
        return f"$$\\begin{{array}}{{l}}{lines}\\end{{array}}$$"

    def to_rust(self, *, derive: Names = ()) -> str:
        """The generated Rust, with the functions of the words in `derive` too. The present params are its defaults."""
        return _native.rust(self._recipe, names(derive), self._settings)

    def to_c(self, name: str, *, scalar: Literal["f64", "f32"] = "f64", derive: Names = ()) -> tuple[str, str]:
        """The generated C: the texts of `name.c` and `name.h`. Their functions start with `name`."""
        if scalar not in ("f64", "f32"):
            raise ValueError(f"`scalar` is f64 or f32, not `{scalar}`")
        return _native.c(self._recipe, names(derive), self._settings, name, scalar == "f32")

    def to_sympy(self) -> _symbolic.Equations:
        """The equations W q̈ = RHS + Aᵀ λ as SymPy's matrices, in real symbols with the model's names."""
        return _symbolic.to_sympy(self)

    def to_casadi(self, function: str = "forward_dynamics", *, params: Names = (), time: bool = False) -> Any:
        """A `casadi.Function` of `SX`, by default from (q, qd, u) to qdd.

        `function` is a name in generated code, such as `inverse_dynamics`, or `get_tip` for an output. Its inputs are
        named: q, qd, z if the model has first-order states, and what else the function takes. `time` adds t, and the
        `params` that are named become a last input p. The others have their present values.
        """
        return _symbolic.to_casadi(self, function, names(params), time)


def load(path: str | os.PathLike[str], *, engine: Engine = "auto", **options: Unpack[ImportOptions]) -> Model:
    """The model of a `.lag`, URDF or MJCF file.

    A robot's file takes the options of an import: `floating`, `friction`, `limits`, `inertial_params`,
    `joint_params`, `lock`, `rotor_inertia` and `geometry_tolerance`. `frames`, `wrenches` and `centre_of_mass` add
    outputs and inputs.
    """
    return Model._load(file_recipe(path, engine, **options))


def from_sympy(
    lagrangian: Any,
    coords: Iterable[Any],
    params: Mapping[Any, float] | None = None,
    *,
    inputs: Iterable[Any] = (),
    forces: Mapping[Any, Any] | None = None,
    constraints: Iterable[Any] = (),
    outputs: Mapping[str, Any] | None = None,
    engine: Engine = "auto",
) -> Model:
    """The model of a SymPy Lagrangian, whose `coords` are `dynamicsymbols`. Its `source` is the text that this makes.

    `params` gives symbols their values; any other symbol is a param without one. `inputs` are symbols or
    `dynamicsymbols`, and `forces` has the generalized force of some coordinates. Each of the `constraints` is an
    equation, or an expression that must be zero. `outputs` names expressions or matrices.
    """
    from ._from_sympy import model_text

    text = model_text(
        lagrangian, list(coords), params or {}, list(inputs), forces or {}, list(constraints), outputs or {}
    )
    return Model(text, engine=engine)
