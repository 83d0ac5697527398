"""What a model is: its names, its params, and what it was made from."""

from collections.abc import Mapping
from dataclasses import replace
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from . import _native
from ._recipe import Recipe
from ._requests import Settings, State, settings


class Base(_native.Mechanism):
    _recipe: Recipe
    # What `with_params` has set, in order. It overrides a scenario's own.
    _settings: Settings

    @classmethod
    def _of(cls, mechanism: _native.Mechanism, recipe: Recipe, values: Settings) -> Self:
        model = _native.Mechanism.__new__(cls, mechanism)
        model._recipe = recipe
        model._settings = values
        return model

    @classmethod
    def _load(cls, recipe: Recipe) -> Self:
        mechanism = _native.load(recipe, warns=True)
        return cls._of(mechanism, replace(recipe, texts=tuple(_native.texts(mechanism))), [])

    @classmethod
    def _restore(cls, recipe: Recipe, values: Settings) -> Self:
        return cls._of(_native.with_settings(_native.load(recipe, warns=False), values), recipe, values)

    def __reduce__(self) -> tuple[Any, ...]:
        return self._restore, (self._recipe, self._settings)

    @cached_property
    def _description(self) -> "_native.Description":
        return _native.describe(self)

    def __repr__(self) -> str:
        return f"<Model {self.name}: coords {self.coords}, inputs {self.inputs}, params {self.params}>"

    @property
    def name(self) -> str:
        """The name of the type in generated code."""
        return self._description["name"]

    @property
    def source(self) -> str:
        """The text of the model, or of the robot's file."""
        # A robot's file comes after the import that stands for it.
        _, text = self._recipe.texts[1 if _native.is_robot(self._recipe.path) else 0]
        return text

    @property
    def coords(self) -> list[str]:
        """The names of the entries of q."""
        return list(self._description["coords"])

    @property
    def velocities(self) -> list[str]:
        """The names of the entries of q̇. A free body has one less than in q."""
        return list(self._description["velocities"])

    @property
    def states(self) -> list[str]:
        """The names of the first-order states z."""
        return list(self._description["states"])

    @property
    def inputs(self) -> list[str]:
        """The names of the entries of u."""
        return list(self._description["inputs"])

    @property
    def outputs(self) -> list[str]:
        """The names that `output` takes."""
        return [name for name, _ in self._description["outputs"]]

    @property
    def scenarios(self) -> list[str]:
        """The names that `simulate` takes as its `scenario`."""
        return list(self._description["scenarios"])

    @property
    def plans(self) -> list[str]:
        """The names that `plan` takes."""
        return list(self._description["plans"])

    @property
    def events(self) -> list[str]:
        """The names of the events and contacts."""
        return list(self._description["events"])

    @property
    def params(self) -> dict[str, float]:
        """A copy of the params, with an array's entries as `l[0]`. One without a value is NaN."""
        return dict(zip(self._description["params"], self._description["values"], strict=True))

    def with_params(self, values: Mapping[str, ArrayLike] | None = None, /, **named: ArrayLike) -> Self:
        """The same model with other params: scalars, whole arrays, or entries as in `{"l[1]": 0.4}`.

        Nothing is derived or compiled again. The values also override those that a scenario sets.
        """
        changes = settings({**(values or {}), **named})
        changed = {name for name, _ in changes}
        kept = [setting for setting in self._settings if setting[0] not in changed]
        return self._of(_native.with_settings(self, changes), self._recipe, kept + changes)

    def neutral(self) -> State:
        """At rest at time zero, with every coordinate at zero and every free body on the world's axes."""
        positions = np.array(self._description["neutral"])
        return State(0.0, positions, np.zeros(len(self.velocities)), np.zeros(len(self.states)))
