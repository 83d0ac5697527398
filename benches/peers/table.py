#!/usr/bin/env python3
"""Reads the harness's JSON lines, and prints each cell's best peer beside `lagrange` as a Markdown table."""

import json
import statistics
import sys

OURS = "lagrange"


def main() -> None:
    cells: dict[tuple[str, str], dict[str, float]] = {}
    for line in sys.stdin:
        result = json.loads(line)
        if not result.get("ok", True):
            sys.exit(f"{result['peer']} is wrong for {result['model']} {result['function']}")
        cells.setdefault((result["model"], result["function"]), {})[result["peer"]] = result["ns_min"]
    print("| model | function | best peer | its ns | our ns | ratio |\n| --- | --- | --- | ---: | ---: | ---: |")
    ratios: list[float] = []
    for (model, function), times in cells.items():
        if ours := times.pop(OURS, None):
            peer = min(times, key=lambda name: times[name])
            ratios.append(times[peer] / ours)
            print(f"| {model} | {function} | {peer} | {times[peer]:.1f} | {ours:.1f} | {ratios[-1]:.2f} |")
    print(f"\nGeometric mean over {len(ratios)} cells: {statistics.geometric_mean(ratios):.2f}")


if __name__ == "__main__":
    main()
