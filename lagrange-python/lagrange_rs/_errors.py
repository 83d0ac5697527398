"""The exception and the warning."""

from __future__ import annotations

import inspect
import warnings
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from ._fit import Fit
    from ._runs import Run


class Error(Exception):
    """A fault in a model, a run or an analysis, with the message that the command line gives."""

    __module__ = "lagrange_rs"

    run: Run | None = None
    """The rows so far, if a run has failed after its start."""

    fit: Fit | None = None
    """The best estimate, if a fit has not converged."""


class ModelWarning(UserWarning):
    """A result is computed right, but may not mean what it seems to."""

    __module__ = "lagrange_rs"


def warn(text: str) -> None:
    """Warns at the caller's own line."""
    level = 1
    frame = inspect.currentframe()
    while frame is not None and frame.f_globals.get("__package__") == __package__:
        frame = frame.f_back
        level += 1
    warnings.warn(text.removeprefix("warning: "), ModelWarning, stacklevel=level)
