"""What a run and a sweep give."""

from __future__ import annotations

import html
import math
import os
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from . import _native
from ._arrays import Array
from ._errors import Error
from ._recipe import Names, names

if TYPE_CHECKING:
    from ._base import Base

PAGE_HEIGHT = 720


class Event(NamedTuple):
    """An event of a run. Its row holds the state after it."""

    name: str
    t: float
    row: int


class Summary(NamedTuple):
    """How a run went. An exact solution has an `energy_balance`, the change of energy less the work, of zero."""

    steps: int
    rejected: int
    evaluations: int
    energy_balance: float


class Run:
    """The samples of a run, one in each row. In a notebook it shows its animated page.

    `run[name]` gives a column, or all entries of an array or an output.
    """

    def __init__(self, model: Base, table: _native.Table) -> None:
        self._model = model
        self._table = table
        self._shown = table

    @cached_property
    def _layout(self) -> tuple[list[str], list[list[int]]]:
        return _native.columns(self._model)

    @cached_property
    def _rows(self) -> Array:
        return self._table["rows"].reshape(-1, len(self.columns))

    def _part(self, at: int) -> Array:
        """The columns of each part are side by side."""
        places = self._layout[1][at]
        return self._rows[:, places[0] : places[-1] + 1] if places else self._rows[:, :0]

    @property
    def columns(self) -> list[str]:
        """The names of all columns."""
        return list(self._layout[0])

    @property
    def t(self) -> Array:
        """The times. An event adds a row."""
        return self._rows[:, 0]

    @property
    def q(self) -> Array:
        """The positions."""
        return self._part(0)

    @property
    def qd(self) -> Array:
        """The velocities."""
        return self._part(1)

    @property
    def z(self) -> Array:
        """The first-order states."""
        return self._part(2)

    @property
    def u(self) -> Array:
        """The inputs, from each moment on."""
        return self._part(3)

    @property
    def params(self) -> dict[str, float]:
        """The params, as the scenario has set them."""
        return dict(zip(self._model.params, self._table["params"], strict=True))

    @property
    def events(self) -> list[Event]:
        """What happened, in order."""
        return [Event(name, float(self.t[row]), row) for row, name in self._table["events"]]

    @property
    def summary(self) -> Summary | None:
        """How it went, unless it failed or was made elsewhere."""
        summary = self._table["summary"]
        return None if summary is None else Summary(**summary)

    def __len__(self) -> int:
        return len(self._rows)

    def __contains__(self, name: str) -> bool:
        return name in self.columns

    def __getitem__(self, name: str) -> Array:
        if name in self.columns:
            return self._rows[:, self.columns.index(name)]
        try:
            places = _native.select(self._model, [name])
        except Error as error:
            raise KeyError(str(error)) from None
        shape = dict(self._model._description["outputs"]).get(name, [])
        return self._rows[:, places].reshape(
            len(self), *(shape if math.prod(shape) == len(places) > 1 else [len(places)])
        )

    def to_dict(self) -> dict[str, Array]:
        """Each column by its name, as `pandas.DataFrame` takes it."""
        return dict(zip(self.columns, self._rows.T, strict=True))

    def to_html(self) -> str:
        """The page with the animation and the plots, which works offline."""
        return _native.page(self._model, self._shown)

    def save(self, path: str | os.PathLike[str], columns: Names = ()) -> None:
        """Writes the page as `.html`, or a plot as `.svg` or `.png`, which may be of some `columns` only."""
        file = Path(path)
        if file.suffix.lower() == ".html":
            file.write_text(self.to_html(), encoding="utf-8")
        elif file.suffix.lower() in (".svg", ".png"):
            wanted = names(columns)
            chosen = _native.select(self._model, wanted) if wanted else None
            file.write_bytes(_native.plot(self._model, self._shown, file, chosen))
        else:
            raise ValueError("the name must end in `.html`, `.svg` or `.png`")

    def __repr__(self) -> str:
        caption = self._table["story"]["caption"]
        return f"<{type(self).__name__} of {self._model.name}, {caption}: {len(self)} rows to t = {self.t[-1]}>"

    def _repr_html_(self) -> str:
        # A frame keeps the page's styles and script apart from the notebook's.
        style = f"width: 100%; height: {PAGE_HEIGHT}px; border: 0"
        return f'<iframe sandbox="allow-scripts" style="{style}" srcdoc="{html.escape(self.to_html())}"></iframe>'


class Sweep:
    """The ends of many runs. `sweep[name]` has an axis for each name that was varied, and is NaN where a run failed."""

    def __init__(self, ends: _native.Ends, shape: list[int]) -> None:
        self._rows = ends["rows"].reshape(*shape, len(ends["names"]))
        self.columns = ends["names"]
        """The varied names, the columns at the end of a run, and `steps`. A varied start ends in `_start`."""
        self.failures = np.array(ends["failures"], dtype=object).reshape(shape)
        """Why each run failed, or `None`."""

    def __getitem__(self, name: str) -> Array:
        if name not in self.columns:
            raise KeyError(f"the sweep has no column `{name}`, but {', '.join(self.columns)}")
        return self._rows[..., self.columns.index(name)]

    def to_dict(self) -> dict[str, Array]:
        """Each column with one row for each run, as `pandas.DataFrame` takes it. The last name changes fastest."""
        return {name: self[name].ravel() for name in self.columns}

    def __repr__(self) -> str:
        return f"<Sweep of the shape {self.failures.shape}: columns {self.columns}>"
