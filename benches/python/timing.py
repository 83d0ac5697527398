"""Times sides that take turns, so that other load on the machine falls on all alike."""

import timeit
from collections.abc import Callable, Mapping

Side = tuple[Callable[[], object], int]


def least_times(sides: Mapping[str, Side], rounds: int) -> dict[str, float]:
    """Seconds for one call of each side, which is called its number of times in each round."""
    times = dict.fromkeys(sides, float("inf"))
    for _ in range(rounds):
        for name, (call, number) in sides.items():
            times[name] = min(times[name], timeit.timeit(call, number=number) / number)
    return times
