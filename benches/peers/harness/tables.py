"""Times the cells, and prints them as the manual's tables."""

import ctypes
import sys
from dataclasses import dataclass
from pathlib import Path
from statistics import geometric_mean

import numpy as np

from . import timing
from .models import FREEDOMS, FUNCTIONS, ROBOTS
from .timing import Kernel, Side

# For the choice of a cell's fastest peers, of which so many go on to the rounds that count.
HEATS, FINALISTS, ROUNDS = 30, 3, 600
WITHOUT_FLAGS = ("fd", "id", "mass")


@dataclass
class Cell:
    model: str
    function: str
    peer: str
    peers_time: float
    # By the kind of our build or call.
    times: dict[str, float]

    def ratio(self, kind: str) -> float:
        return self.peers_time / self.times[kind]


def sweep(model: str, library: Path, kind: str, reference: timing.Array | None) -> Side:
    """A function of ours that times itself over all states."""
    call = ctypes.CDLL(str(library))[f"{model}_{kind}_ns"]
    call.restype = ctypes.c_double
    x, y = timing.states(model), np.zeros((timing.STATES, FREEDOMS[model]))
    call(x.ctypes, y.ctypes)
    if reference is not None and not timing.agree(y, reference):
        sys.exit(f"the {kind} of {model} is wrong")
    return lambda: float(call(x.ctypes, y.ctypes))


def measure(model: str, function: str, kernels: list[Kernel], libraries: dict[str, Path]) -> Cell:
    peers = [kernel for kernel in kernels if kernel.function == function]
    builds = ["native", "plain"] if function in WITHOUT_FLAGS else ["native"]
    ours = {build: Kernel("lagrange", function, libraries[build], f"{model}_{function}") for build in builds}
    reference = timing.values(model, peers[0])
    for kernel in [*peers, *ours.values()]:
        if not timing.agree(timing.values(model, kernel), reference):
            sys.exit(f"{kernel} disagrees with {peers[0]}")

    heats = timing.least([timing.side(model, peer) for peer in peers], HEATS)
    finalists = [peers[at] for at in np.argsort(heats)[:FINALISTS]]
    sides = {build: timing.side(model, kernel) for build, kernel in ours.items()}
    if function == "fd":
        sides["dependent"] = sweep(model, libraries["native"], "dependent", None)
        sides["batch"] = sweep(model, libraries["plain"], "batch", reference)
        if "avx2" in libraries:
            sides["avx2"] = sweep(model, libraries["avx2"], "batch", reference)
    times = timing.least([*sides.values(), *(timing.side(model, peer) for peer in finalists)], ROUNDS)
    best, peer = min(zip(times[len(sides) :], (peer.peer for peer in finalists), strict=True))
    return Cell(model, function, peer, best, dict(zip(sides, times, strict=False)))


def row(*entries: object) -> None:
    print("|", " | ".join(f"{entry:.1f}" if isinstance(entry, float) else str(entry) for entry in entries), "|")


def print_calls(cells: list[Cell]) -> None:
    row("model", "function", "best peer", "its ns", "our ns", "ratio", "with no flags")
    row(*["---"] * 3, *["---:"] * 4)
    for cell in cells:
        ratios = (f"{cell.ratio(kind):.2f}" if kind in cell.times else "" for kind in ("native", "plain"))
        row(cell.model, cell.function, cell.peer, cell.peers_time, cell.times["native"], *ratios)
    print(f"\nGeometric mean over {len(cells)} cells: {geometric_mean(cell.ratio('native') for cell in cells):.2f}")
    for kind in ("plain", "batch", "avx2"):
        if ratios_of_robots := [cell.ratio(kind) for cell in cells if cell.model in ROBOTS and kind in cell.times]:
            print(f"Of the robots, {kind}: {geometric_mean(ratios_of_robots):.2f}")


def print_forward_dynamics(cells: list[Cell], kernels: dict[str, list[Kernel]], library: Path) -> None:
    print()
    row("model", "dependent, ns", "batch, ns", "ratio", "AVX2 batch, ns", "ratio", "operations", "fewest of a peer")
    row("---", *["---:"] * 7)
    for cell in (cell for cell in cells if cell.function == "fd"):
        batches = [
            (cell.times[kind], cell.ratio(kind)) if kind in cell.times else ("", "") for kind in ("batch", "avx2")
        ]
        ours = ctypes.c_size_t.in_dll(ctypes.CDLL(str(library)), f"{cell.model}_operations").value
        fewest = min(peer.operations for peer in kernels[cell.model] if peer.function == "fd" and peer.operations)
        row(cell.model, cell.times["dependent"], *batches[0], *batches[1], ours, fewest)


def draw(cells: list[Cell], path: str) -> None:
    import matplotlib.pyplot as plt

    models = list(dict.fromkeys(cell.model for cell in cells))
    width = 1 / (len(FUNCTIONS) + 1)
    plt.rcParams["svg.fonttype"] = "none"
    figure, axes = plt.subplots(figsize=(8, 3), layout="constrained")
    for at, function in enumerate(FUNCTIONS):
        places = np.arange(len(models)) + width * (at - (len(FUNCTIONS) - 1) / 2)
        axes.bar(places, [cell.ratio("native") for cell in cells if cell.function == function], width, label=function)
    axes.axhline(1, color="black", linewidth=0.8)
    axes.set_xticks(range(len(models)), models)
    axes.set_ylabel("times as fast as the best peer")
    axes.spines[["top", "right"]].set_visible(False)
    figure.legend(loc="outside right upper", frameon=False)
    figure.savefig(path, metadata={"Date": None})
