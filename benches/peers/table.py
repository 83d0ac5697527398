#!/usr/bin/env python3
"""Reads the harness's JSON lines, and prints each cell's best peer beside `lagrange` as a Markdown table.

Usage: table.py LIBRARY.so [CHART.svg]"""

import ctypes
import json
import statistics
import sys

OURS = "lagrange"
Cell = tuple[str, str]


def draw(ratios: dict[Cell, float], path: str) -> None:
    import matplotlib.pyplot as plt

    models, functions = (list(dict.fromkeys(names)) for names in zip(*ratios, strict=True))
    plt.rcParams["svg.fonttype"] = "none"
    figure, axes = plt.subplots(figsize=(8, 3), layout="constrained")
    for at, function in enumerate(functions):
        places = [column + 0.2 * at - 0.3 for column in range(len(models))]
        axes.bar(places, [ratios[model, function] for model in models], 0.2, label=function)
    axes.axhline(1, color="black", linewidth=0.8)
    axes.set_xticks(range(len(models)), models)
    axes.set_ylabel("times as fast as the best peer")
    axes.spines[["top", "right"]].set_visible(False)
    figure.legend(loc="outside right upper", frameon=False)
    figure.savefig(path, metadata={"Date": None})


def main() -> None:
    cells: dict[Cell, dict[str, float]] = {}
    for line in sys.stdin:
        result = json.loads(line)
        if not result.get("ok", True):
            sys.exit(f"{result['peer']} is wrong for {result['model']} {result['function']}")
        cells.setdefault((result["model"], result["function"]), {})[result["peer"]] = result["ns_min"]
    library = ctypes.CDLL(sys.argv[1])
    library.multiply_add_ns.restype = ctypes.c_double
    multiply_add = min(library.multiply_add_ns() for _ in range(2000))

    print("| model | function | best peer | its ns | our ns | ratio | of the limit |")
    print("| --- | --- | --- | ---: | ---: | ---: | ---: |")
    ratios: dict[Cell, float] = {}
    for (model, function), times in cells.items():
        if ours := times.pop(OURS, None):
            peer = min(times, key=lambda name: times[name])
            ratio = ratios[model, function] = times[peer] / ours
            limit = ctypes.c_size_t.in_dll(library, f"{model}_{function}_instructions").value * multiply_add
            print(f"| {model} | {function} | {peer} | {times[peer]:.1f} | {ours:.1f} | {ratio:.2f} | {limit / ours:.0%} |")
    print(f"\nGeometric mean over {len(ratios)} cells: {statistics.geometric_mean(ratios.values()):.2f}")
    print(f"One multiply-add at the limit: {multiply_add:.3f} ns")
    if len(sys.argv) > 2:
        draw(ratios, sys.argv[2])


if __name__ == "__main__":
    main()
