"""Equations of motion from energies, bodies or a robot's file, at the speed of compiled code.

>>> bob = Model("coords a; params l = 1; kinetic l^2 * a_dot^2 / 2; potential -9.81 * l * cos(a);")
>>> run = bob.simulate(q=[2.0], duration=5)
"""

from ._analysis import LinearModel, Mode, OperatingPoint, Regulator
from ._errors import Error, ModelWarning
from ._fit import Fit
from ._functions import Constraints, Linearization
from ._links import Limits
from ._model import Model, from_sympy, load
from ._native import VERSION as __version__
from ._plans import Plan, Planner
from ._requests import State
from ._runs import Event, Run, Summary, Sweep
from ._symbolic import Equations

__all__ = [
    "Constraints",
    "Equations",
    "Error",
    "Event",
    "Fit",
    "Limits",
    "LinearModel",
    "Linearization",
    "Mode",
    "Model",
    "ModelWarning",
    "OperatingPoint",
    "Plan",
    "Planner",
    "Regulator",
    "Run",
    "State",
    "Summary",
    "Sweep",
    "__version__",
    "from_sympy",
    "load",
]
