#!/usr/bin/env python3
"""Times lagrange against the best of Pinocchio, CasADi, SymPy, wrenfold and MuJoCo, and prints the manual's tables.

It needs Linux, Rust, gcc and micromamba, and takes clang-22 (or CLANG) too if that is there. The first run installs and
builds the peers into target/peers (or PEERS_WORK), which takes about 25 minutes.
"""

import argparse
import platform

from harness import workspace
from harness.models import FREEDOMS, FUNCTIONS


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", nargs="*", help=f"any of {', '.join(FREEDOMS)} [default: all]")
    parser.add_argument("--chart", metavar="FILE.svg", help="also draw the ratios")
    arguments = parser.parse_args()
    if unknown := set(arguments.models) - set(FREEDOMS):
        parser.error(f"there is no model {', '.join(unknown)}")
    workspace.enter()

    from harness import ours, peers, tables

    models = arguments.models or list(FREEDOMS)
    kernels = {model: peers.build(model) for model in models}
    files = [ours.write(model) for model in models]
    builds = [build for build in ours.BUILDS if build != "avx2" or platform.machine() == "x86_64"]
    libraries = {build: ours.build(build, files) for build in builds}
    cells = [tables.measure(model, function, kernels[model], libraries) for model in models for function in FUNCTIONS]
    tables.print_calls(cells)
    tables.print_forward_dynamics(cells, kernels, libraries["native"])
    if arguments.chart:
        tables.draw(cells, arguments.chart)


if __name__ == "__main__":
    main()
