"""Checks kernels against each other, and times them in turns."""

import ctypes
import functools
import subprocess
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from .models import FREEDOMS, results
from .workspace import HERE, OUT

STATES = 256
# Of q, q̇ and u.
RANGES = [np.pi, 2.0, 5.0]
TURN_NANOSECONDS = 5e5
# Of the largest result. A URDF's right angles are only good to 1e-11.
TOLERANCE = 1e-7

Array: TypeAlias = NDArray[np.float64]
# Takes a turn, and gives the nanoseconds for one state.
Side: TypeAlias = Callable[[], float]


@dataclass(frozen=True)
class Kernel:
    """A C function of (x, y)."""

    peer: str
    function: str
    library: Path
    symbol: str = "kernel"
    # What the library's `load` reads first.
    table: Path | None = None
    operations: int | None = None

    def load(self) -> Any:
        library = ctypes.CDLL(str(self.library))
        if self.table is not None:
            library.load(bytes(self.table))
        return library[self.symbol]


@functools.cache
def timer() -> Any:
    library = OUT / "measure.so"
    subprocess.run(["cc", "-O3", "-shared", "-fPIC", HERE.parent / "timer.c", "-o", library], check=True)
    measure = ctypes.CDLL(str(library)).measure
    measure.restype = ctypes.c_double
    return measure


def states(model: str) -> Array:
    ranges = np.repeat(RANGES, FREEDOMS[model])
    return np.random.default_rng(1).uniform(-1, 1, (STATES, len(ranges))) * ranges


def values(model: str, kernel: Kernel) -> Array:
    rows, call = np.full((STATES, results(model, kernel.function)), np.nan), kernel.load()
    for x, y in zip(states(model), rows, strict=True):
        call(x.ctypes, y.ctypes)
    return rows


def agree(rows: Array, reference: Array) -> bool:
    return bool((np.abs(rows - reference).max(axis=1) < TOLERANCE * np.abs(reference).max(axis=1)).all())


def side(model: str, kernel: Kernel) -> Side:
    call, x, y = kernel.load(), states(model), np.zeros(results(model, kernel.function))

    def turn(sweeps: int) -> float:
        return float(timer()(call, x.ctypes, *x.shape, y.ctypes, sweeps))

    return functools.partial(turn, max(1, int(TURN_NANOSECONDS / (STATES * min(turn(1), turn(1))))))


def least(sides: Sequence[Side], rounds: int) -> list[float]:
    """The sides take turns, so that other load on the machine falls on all alike."""
    return list(np.min([[turn() for turn in sides] for _ in range(rounds)], axis=0))
