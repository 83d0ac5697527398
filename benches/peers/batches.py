#!/usr/bin/env python3
"""Times forward dynamics in batches, in dependent calls and with no flags, in turns with the harness's peers.

Usage: batches.py HARNESS_FOLDER NATIVE.so PLAIN.so MODEL...

NATIVE is built for this processor with the feature `dependent`, and PLAIN with no flags and the feature `batch`."""

import ctypes
import json
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

import numpy as np

STATES, ROUNDS = 256, 60


def build_timer(folder: str) -> ctypes.CDLL:
    source = Path(__file__).with_name("timer.c")
    subprocess.run(["cc", "-O2", "-shared", "-fPIC", source, "-o", f"{folder}/timer.so"], check=True)
    timer = ctypes.CDLL(f"{folder}/timer.so")
    timer.measure.restype = ctypes.c_double
    return timer


def compare(timer: ctypes.CDLL, model: str) -> float:
    harness, native, plain = Path(sys.argv[1]), ctypes.CDLL(sys.argv[2]), ctypes.CDLL(sys.argv[3])
    n = ctypes.c_size_t.in_dll(native, f"{model}_velocities").value
    x = np.random.default_rng(1).uniform(-1, 1, (STATES, 3 * n)) * np.repeat([np.pi, 2, 5], n)
    y = np.zeros((STATES, n))
    given, results = (ctypes.c_void_p(array.ctypes.data) for array in (x, y))

    def single(library: ctypes.CDLL, symbol: str) -> Callable[[], float]:
        def once() -> float:
            return float(timer.measure(library[symbol], given, ctypes.c_long(STATES), ctypes.c_long(3 * n), results))

        # As in the harness, the branch predictor gets the time to learn the states.
        return lambda: min(once() for _ in range(30))

    def whole(library: ctypes.CDLL, symbol: str) -> Callable[[], float]:
        function = library[symbol]
        function.restype = ctypes.c_double
        return lambda: float(function(given, results))

    peers: list[Callable[[], float]] = []
    for entry in json.loads((harness / f"{model}.kernels").read_text()):
        if entry["function"] == "fd" and entry["best"]:
            library = ctypes.CDLL(str(harness / entry["library"]))
            if "load" in entry:
                library.load(bytes(harness / entry["load"]))
            peers.append(single(library, entry.get("symbol", "kernel")))
    batch = whole(plain, f"{model}_batch_ns")
    peers[0]()
    theirs = y[0].copy()
    batch()
    if not np.abs(y[-1] - theirs).max() < 1e-6 * np.abs(theirs).max():
        sys.exit(f"{model}: the batch disagrees with the peer")

    sides = [single(native, f"{model}_fd"), single(plain, f"{model}_fd"), whole(native, f"{model}_dependent_ns"), batch]
    times = np.array([[side() for side in sides + peers] for _ in range(ROUNDS)]).min(axis=0)
    best = times[len(sides) :].min()
    print(f"| {model} |", *(f"{time:.1f} |" for time in [best, *times[: len(sides)]]), f"{best / times[3]:.1f} |")
    return float(best / times[3])


def main() -> None:
    print("| model | best peer | ours | with no flags | dependent | in a batch, with no flags | peer ÷ batch |")
    print("| --- | ---: | ---: | ---: | ---: | ---: | ---: |")
    with tempfile.TemporaryDirectory() as folder:
        timer = build_timer(folder)
        ratios = [compare(timer, model) for model in sys.argv[4:]]
    print(f"\nGeometric mean: {statistics.geometric_mean(ratios):.1f}")


if __name__ == "__main__":
    main()
