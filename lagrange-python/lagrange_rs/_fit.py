"""Params from a log."""

from __future__ import annotations

import os
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from . import _arrays, _native
from ._arrays import Array
from ._errors import Error
from ._recipe import Names, names

if TYPE_CHECKING:
    from ._model import Model


class Fit:
    """The estimate of a fit."""

    def __init__(self, start: Model, fitted: _native.Fitted) -> None:
        estimate = fitted.estimate()
        self._fitted = fitted
        self.params = {name: value for name, value, _ in estimate["params"]}
        """The value of each param that was fitted."""
        self.deviations = {name: deviation for name, _, deviation in estimate["params"]}
        """Their standard deviations, which are infinite where the log does not determine them."""
        self.confounded = estimate["confounded"]
        """Each group of params that the log cannot tell apart."""
        self.residuals = dict(estimate["residuals"])
        """What is left of each measurement, or in a regression of each force, as a root mean square."""
        self.correlation = estimate["correlation"]
        """How alike neighbouring residuals are. Noise has about zero."""
        self.model = start.with_params(self.params)
        """The model with those values."""

    def base_params(self) -> dict[str, float]:
        """The combinations of params that a log of motion and forces can tell, by their formulas."""
        return dict(self._fitted.base_params())

    def save_urdf(self, path: str | os.PathLike[str]) -> None:
        """Writes the robot's file with the fitted numbers, and all else as it was."""
        Path(path).write_bytes(self._fitted.urdf())

    def __repr__(self) -> str:
        values = (f"{name} = {value:.7g} ± {self.deviations[name]:.1e}" for name, value in self.params.items())
        return f"<Fit of {self.model.name}: {', '.join(values)}>"


def measured(name: str, value: ArrayLike | None, count: int, length: int) -> Array:
    """A row for each time, with NaN for what is not measured."""
    if value is None:
        return np.full((count, length), np.nan)
    table = _arrays.table(name, value, count, length)
    if np.isinf(table).any():
        raise ValueError(f"`{name}` must be finite, or NaN where it is not measured")
    return table


def fit(
    model: Model,
    t: ArrayLike,
    q: ArrayLike | None,
    qd: ArrayLike | None,
    u: ArrayLike | None,
    z: ArrayLike | None,
    params: Names,
) -> Fit:
    times = _arrays.times("t", t)
    if u is None and model.inputs:
        raise ValueError(f"give `u`, with a row for each time of {', '.join(model.inputs)}")
    parts = (("q", q, model.coords), ("qd", qd, model.velocities), ("z", z, model.states))
    states = np.hstack([measured(name, rows, len(times), len(row)) for name, rows, row in parts])
    inputs = measured("u", u, len(times), len(model.inputs))

    fitted = _native.fit(model, times, states.tolist(), inputs.tolist(), names(params))
    estimate = Fit(model, fitted)
    try:
        fitted.require_convergence()
    except Error as error:
        error.fit = estimate
        raise
    return estimate
