"""From whatever is given to arrays of floats with the right shape, and from flat results to theirs."""

import math
from collections.abc import Sequence
from typing import TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

Array: TypeAlias = NDArray[np.float64]

REAL_KINDS = "biuf"


def numbers(name: str, value: ArrayLike) -> Array:
    """Refuses what NumPy would convert with a loss, or to NaN: complex numbers, texts and `None`."""
    try:
        array = np.asarray(value)
    except ValueError as error:
        raise ValueError(f"`{name}` is no array: {error}") from None
    if array.dtype.kind == "O" and all(hasattr(entry, "__float__") for entry in array.flat):
        array = np.array([float(entry) for entry in array.flat]).reshape(array.shape)
    if array.dtype.kind not in REAL_KINDS:
        raise TypeError(f"`{name}` must hold real numbers, not {array.dtype}")
    array = array.astype(np.float64, copy=False)
    # Naming `np.ma` imports it.
    if hasattr(value, "mask") and isinstance(value, np.ma.MaskedArray):
        return np.where(value.mask, np.nan, array)
    return array


def vectors(name: str, value: ArrayLike, length: int) -> Array:
    """With a last axis of this length. A number stands for a vector of one."""
    array = np.atleast_1d(numbers(name, value))
    if array.shape[-1] != length:
        raise ValueError(f"`{name}` has the shape {np.shape(value)}, but its last axis must have {length} value(s)")
    return array


def vector(name: str, value: ArrayLike, length: int) -> Array:
    array = vectors(name, value, length)
    if array.ndim != 1:
        raise ValueError(f"`{name}` has the shape {array.shape}, but must be one vector of {length} value(s)")
    return array


def finite(name: str, array: Array) -> Array:
    if not np.isfinite(array).all():
        raise ValueError(f"`{name}` must be finite")
    return array


def flat(name: str, value: ArrayLike) -> list[float]:
    """A finite number, or a vector of them of any length."""
    array = finite(name, np.atleast_1d(numbers(name, value)))
    if array.ndim != 1:
        raise ValueError(f"`{name}` has the shape {array.shape}, but must be a number or one vector")
    entries: list[float] = array.tolist()
    return entries


def number(name: str, value: ArrayLike) -> float:
    return float(finite(name, vector(name, value, 1))[0])


def positive(name: str, value: float) -> float:
    if not 0 < value < math.inf:
        raise ValueError(f"`{name}` must be finite, and more than zero")
    return float(value)


def times(name: str, value: ArrayLike) -> list[float]:
    entries = flat(name, value)
    if not entries or entries != sorted(entries):
        raise ValueError(f"`{name}` must have at least one time, and must not fall")
    return entries


def table(name: str, value: ArrayLike, count: int, length: int) -> Array:
    """With one row for each time. A single column may come without its axis."""
    array = numbers(name, value)
    if array.shape != (count, length) and (array.shape, length) != ((count,), 1):
        raise ValueError(f"`{name}` has the shape {array.shape}, but must have {(count, length)}: a row for each time")
    return array.reshape(count, length)


def rows(name: str, value: ArrayLike, count: int, length: int) -> list[list[float]]:
    """A finite `table`."""
    entries: list[list[float]] = finite(name, table(name, value, count, length)).tolist()
    return entries


def broadcast(
    given: Sequence[tuple[str, ArrayLike | None, int | None]], width: int
) -> tuple[tuple[int, ...], list[Array], Array]:
    """The leading axes of a batch, each argument's entries, and room for `width` results of each call.

    An argument is a name, a value, and the length of its last axis unless it is a number. One that all calls share
    is not repeated.
    """
    arrays = {}
    for at, (name, value, length) in enumerate(given):
        if value is not None or name == "q":
            known: ArrayLike = np.asarray(None) if value is None else value
            arrays[at] = numbers(name, known)[..., None] if length is None else vectors(name, known, length)
    leading = {array.shape[:-1] for array in arrays.values()} - {()}
    try:
        axes = np.broadcast_shapes(*leading) if len(leading) != 1 else leading.pop()
    except ValueError:
        shapes = ", ".join(f"`{given[at][0]}` has {array.shape[:-1]}" for at, array in arrays.items())
        raise ValueError(f"the leading axes do not broadcast: {shapes}") from None

    entries = []
    for at, (_, _, length) in enumerate(given):
        array = arrays[at] if at in arrays else np.zeros(1 if length is None else length)
        if array.size != array.shape[-1] and array.shape[:-1] != axes:
            array = np.broadcast_to(array, (*axes, array.shape[-1]))
        entries.append(array.ravel() if array.flags.aligned else array.flatten())
    return axes, entries, np.empty(math.prod(axes) * width)


def split(entries: Array, axes: list[int], shapes: list[list[int]]) -> Array | list[Array]:
    """The one result of a batch, or a list of several. Each call's are side by side, with matrices by columns."""
    table = entries.reshape(*axes, sum(map(math.prod, shapes)))
    results = []
    start = 0
    for shape in shapes:
        end = start + math.prod(shape)
        result = table[..., start:end].reshape(*axes, *reversed(shape))
        results.append(result.swapaxes(-1, -2) if len(shape) == 2 else result)
        start = end
    return results[0] if len(results) == 1 else results
